/*-------------------------------------------------------------------------
 *
 * needed_mirrors.c
 *	  Mirroring an operator class at the moment when a command needs it.
 *
 * This is a convenience.  If it misses a class, as it does in a session that has
 * not loaded the library, the check of each new index refuses the command.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "commands/defrem.h"
#include "commands/tablecmds.h"
#include "ddl/alter.h"
#include "ddl/constraint.h"
#include "ddl/needed_mirrors.h"
#include "nodes/nodeFuncs.h"
#include "opclass/mirror.h"
#include "parser/parse_type.h"
#include "parser/parse_utilcmd.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

/* Return the model's default class for type if method lacks it, or InvalidOid. */
static Oid
missing_default(const FxMethod *method, Oid type)
{
	Oid			am = get_index_am_oid(method->name, true);
	Oid			theirs;
	Oid			ours;

	if (!OidIsValid(am) || !OidIsValid(type))
		return InvalidOid;

	theirs = GetDefaultOpClass(type, method->model);
	ours = GetDefaultOpClass(type, am);
	if (OidIsValid(theirs) && OidIsValid(ours) &&
		get_opclass_input_type(theirs) == get_opclass_input_type(ours))
		return InvalidOid;
	return theirs;
}

/* The type of a key of table, or InvalidOid if the command is going to fail. */
static Oid
key_type(Oid table, const IndexElem *key, const char *text)
{
	IndexStmt  *scratch;

	if (key->name != NULL)
		return get_atttype(table, get_attnum(table, key->name));

	scratch = makeNode(IndexStmt);
	scratch->indexParams = list_make1(copyObjectImpl(key));
	scratch = transformIndexStmt(table, scratch, text);
	return exprType(linitial_node(IndexElem, scratch->indexParams)->expr);
}

/*
 * Mirror the class that a key names, and the default class of its type.  Only
 * if the second exists does a dump name the first.
 */
static void
mirror_for_key(const FxMethod *method, const IndexElem *key, Oid type)
{
	Oid			am = get_index_am_oid(method->name, true);

	if (key->opclass != NIL && OidIsValid(am) &&
		!OidIsValid(get_opclass_oid(am, key->opclass, true)))
		fx_mirror_class(method, get_opclass_oid(method->model, key->opclass, true));
	fx_mirror_class(method, missing_default(method, type));
}

static void
mirror_for_index(const IndexStmt *command, const char *text)
{
	const FxMethod *method = fx_method_named(command->accessMethod);
	Oid			table;
	ListCell   *cell;

	if (method == NULL)
		return;

	/* The lock and the check of the command itself, taken a little early. */
	table = RangeVarGetRelidExtended(command->relation,
									 command->concurrent ? ShareUpdateExclusiveLock : ShareLock,
									 0, RangeVarCallbackOwnsRelation, NULL);
	foreach(cell, command->indexParams)
	{
		const IndexElem *key = lfirst_node(IndexElem, cell);

		mirror_for_key(method, key, command->transformed && key->expr ?
					   exprType(key->expr) : key_type(table, key, text));
	}
}

/* Has the table of command, or one that inherits from it, an index of method? */
static bool
has_index_of(AlterTableStmt *command, const FxMethod *method)
{
	Oid			am = get_index_am_oid(method->name, true);
	Oid			root = OidIsValid(am) ? fx_lock_altered_table(command) : InvalidOid;
	List	   *tables = OidIsValid(root) ? find_all_inheritors(root, AccessExclusiveLock, NULL) : NIL;
	ListCell   *cell;
	bool		found = false;

	foreach(cell, tables)
	{
		Relation	table = relation_open(lfirst_oid(cell), NoLock);
		List	   *indexes = RelationGetIndexList(table);

		for (int i = 0; i < list_length(indexes) && !found; i++)
		{
			HeapTuple	tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(list_nth_oid(indexes, i)));

			found = HeapTupleIsValid(tuple) && ((Form_pg_class) GETSTRUCT(tuple))->relam == am;
		}
		relation_close(table, NoLock);
	}
	return found;
}

/* Look a column's type up, and leave it to the command to complain of a modifier. */
static Oid
type_of(const ColumnDef *column)
{
	TypeName	name = *column->typeName;

	name.typmods = NIL;
	return LookupTypeNameOid(NULL, &name, true);
}

/* The types that command gives to columns, by steps of one kind. */
static List *
column_types(const AlterTableStmt *command, AlterTableType kind)
{
	List	   *types = NIL;
	ListCell   *cell;

	foreach(cell, command->cmds)
	{
		const AlterTableCmd *step = lfirst_node(AlterTableCmd, cell);

		if (step->subtype == kind)
			types = lappend_oid(types, type_of(castNode(ColumnDef, step->def)));
	}
	return types;
}

/* ALTER COLUMN TYPE creates the column's indexes again. */
static void
mirror_for_new_types(AlterTableStmt *command)
{
	const FxMethod *method;
	ListCell   *cell;

	if (!fx_command_has_step(command, AT_AlterColumnType, NULL))
		return;

	for (int i = 0; (method = fx_method_at(i)) != NULL; i++)
	{
		if (!has_index_of(command, method))
			continue;
		foreach(cell, column_types(command, AT_AlterColumnType))
			fx_mirror_class(method, missing_default(method, lfirst_oid(cell)));
	}
}

static void
mirror_for_constraint(AlterTableStmt *command, const Constraint *constraint, const char *text)
{
	const FxMethod *method = fx_method_named(constraint->access_method);
	Oid			table = method != NULL ? fx_lock_altered_table(command) : InvalidOid;
	List	   *new_types;
	ListCell   *cell;

	if (!OidIsValid(table))
		return;

	/*
	 * The keys may use columns that the same command has yet to add or
	 * change.
	 */
	new_types = list_concat(column_types(command, AT_AddColumn),
							column_types(command, AT_AlterColumnType));
	foreach(cell, new_types)
		fx_mirror_class(method, missing_default(method, lfirst_oid(cell)));

	foreach(cell, constraint->keys)
		fx_mirror_class(method, missing_default(method, get_atttype(table, get_attnum(table, strVal(lfirst(cell))))));

	foreach(cell, constraint->exclusions)
	{
		const IndexElem *key = linitial_node(IndexElem, lfirst_node(List, cell));

		mirror_for_key(method, key, key->expr && new_types != NIL ?
					   InvalidOid : key_type(table, key, text));
	}
}

static void
mirror_for_alter_table(AlterTableStmt *command, const char *text)
{
	ListCell   *step;
	ListCell   *constraint;

	mirror_for_new_types(command);

	foreach(step, command->cmds)
	{
		foreach(constraint, fx_constraints_of(lfirst(step)))
			mirror_for_constraint(command, lfirst_node(Constraint, constraint), text);
	}
}

/*
 * Create the mirrors that a utility command is about to need.  The command is
 * left as it is, and text, which may be NULL, is its source.
 */
void
fx_mirror_for_command(Node *command, const char *text)
{
	if (IsA(command, IndexStmt))
		mirror_for_index((IndexStmt *) command, text);
	else if (IsA(command, AlterTableStmt))
		mirror_for_alter_table((AlterTableStmt *) command, text);
}
