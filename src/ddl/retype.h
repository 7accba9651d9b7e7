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

extern void fx_save_constraints(AlterTableStmt *command);
extern void fx_forget_constraint(Oid constraint);
extern void fx_restore_constraint(Relation index);
extern void fx_check_constraints_restored(void);
extern void fx_forget_saved_constraints(SubTransactionId subxact);

#endif							/* FX_RETYPE_H */
