/*-------------------------------------------------------------------------
 *
 * adopt.h
 *	  ADD CONSTRAINT ... USING INDEX, for a fasthash index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_ADOPT_H
#define FX_ADOPT_H

#include "nodes/parsenodes.h"

extern void fx_adopt_indexes(AlterTableStmt *command);
extern void fx_check_adopted_index(Oid constraint);

#endif							/* FX_ADOPT_H */
