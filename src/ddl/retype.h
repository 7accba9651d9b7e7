/*-------------------------------------------------------------------------
 *
 * retype.h
 *	  Carrying a constraint on fasthash through ALTER COLUMN TYPE.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_RETYPE_H
#define FX_RETYPE_H

#include "nodes/parsenodes.h"
#include "utils/relcache.h"

extern void fx_retype_init(void);
extern void fx_lift_constraints(AlterTableStmt *command);
extern void fx_put_back_constraint(Relation index);

#endif							/* FX_RETYPE_H */
