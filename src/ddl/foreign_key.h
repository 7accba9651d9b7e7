/*-------------------------------------------------------------------------
 *
 * foreign_key.h
 *	  Letting a foreign key find a btree that lies beside an index of ours.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_FOREIGN_KEY_H
#define FX_FOREIGN_KEY_H

#include "nodes/parsenodes.h"

extern void fx_hide_unfit_indexes(AlterTableStmt *command);
extern void fx_unhide_indexes_after(Oid constraint);
extern void fx_check_indexes_unhidden(void);
extern void fx_forget_hidden_indexes(SubTransactionId subxact);

#endif							/* FX_FOREIGN_KEY_H */
