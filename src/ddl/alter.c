/*-------------------------------------------------------------------------
 *
 * alter.c
 *	  What an ALTER TABLE is about to do.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "commands/tablecmds.h"
#include "compat/compat.h"
#include "ddl/alter.h"
#include "parser/parse_type.h"
#include "utils/lsyscache.h"

/* Lock the table, and check its owner, as command will.  Returns InvalidOid if there is none. */
Oid
fx_lock_altered_table(AlterTableStmt *command)
{
	return AlterTableLookupRelation(command, AlterTableGetLockLevel(command->cmds));
}

/* Has command a step of this kind, for this name or, given NULL, for any? */
bool
fx_command_has_step(const AlterTableStmt *command, AlterTableType kind, const char *name)
{
	ListCell   *cell;

	foreach(cell, command->cmds)
	{
		const AlterTableCmd *step = lfirst_node(AlterTableCmd, cell);

		if (step->subtype == kind && (name == NULL || strcmp(step->name, name) == 0))
			return true;
	}
	return false;
}

/*
 * Return the type that a column of table will have after command, or InvalidOid
 * if there is no such column, or its type is not one of pg_type, as serial is not.
 */
Oid
fx_column_type_after(const AlterTableStmt *command, Oid table, const char *column)
{
	Oid			type = get_atttype(table, get_attnum(table, column));
	ListCell   *cell;

	foreach(cell, command->cmds)
	{
		const AlterTableCmd *step = lfirst_node(AlterTableCmd, cell);
		const ColumnDef *definition = (ColumnDef *) step->def;

		if ((step->subtype == AT_AlterColumnType && strcmp(step->name, column) == 0) ||
			(step->subtype == AT_AddColumn && strcmp(definition->colname, column) == 0 &&
			 !(step->missing_ok && OidIsValid(type))))
		{
			TypeName	name = *definition->typeName;

			/* Leave it to the command to complain of a modifier. */
			name.typmods = NIL;
			type = LookupTypeNameOid(NULL, &name, true);
		}
	}
	return type;
}

/* Has command a step of this kind for a column of an index without expressions? */
static bool
has_step_for_column(const AlterTableStmt *command, AlterTableType kind, Oid indexid)
{
	Relation	index = index_open(indexid, AccessShareLock);
	const FormData_pg_index *form = index->rd_index;
	bool		found = false;

	for (int i = 0; i < form->indnatts && !found; i++)
		found = fx_command_has_step(command, kind, get_attname(form->indrelid, form->indkey.values[i], false));
	index_close(index, NoLock);

	return found;
}

/* Will command create such an index again, from its definition? */
bool
fx_command_rebuilds(const AlterTableStmt *command, Oid index)
{
	return has_step_for_column(command, AT_AlterColumnType, index) ||
		has_step_for_column(command, AT_SetExpression, index);
}

/* Will command drop a column of such an index, and so the index? */
bool
fx_command_drops_column(const AlterTableStmt *command, Oid index)
{
	return has_step_for_column(command, AT_DropColumn, index);
}
