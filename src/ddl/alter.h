/*-------------------------------------------------------------------------
 *
 * alter.h
 *	  What an ALTER TABLE is about to do.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_ALTER_H
#define FX_ALTER_H

#include "nodes/parsenodes.h"

extern Oid	fx_lock_altered_table(AlterTableStmt *command);
extern bool fx_command_has_step(const AlterTableStmt *command, AlterTableType kind, const char *name);
extern Oid	fx_column_type_after(const AlterTableStmt *command, Oid table, const char *column);
extern bool fx_command_rebuilds(const AlterTableStmt *command, Oid index);
extern bool fx_command_drops_column(const AlterTableStmt *command, Oid index);

#endif							/* FX_ALTER_H */
