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

#endif							/* FX_ADOPT_H */
