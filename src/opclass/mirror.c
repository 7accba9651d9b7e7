/*-------------------------------------------------------------------------
 *
 * mirror.c
 *	  Mirroring an operator class at the moment when a command needs it.
 *
 * This is a convenience.  What it misses, as it does everything in a database
 * that is still at 1.0, is refused by the check of each new index.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "base/method.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_proc.h"
#include "commands/defrem.h"
#include "commands/extension.h"
#include "commands/tablecmds.h"
#include "compat/compat.h"
#include "ddl/alter.h"
#include "ddl/constraint.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "opclass/mirror.h"
#include "parser/parse_type.h"
#include "parser/parse_utilcmd.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

/* The function of the extension's script that does the work. */
#define MIRROR_FUNCTION	"fasthash_mirror_family"

/* Find that function, and no namesake that somebody else has created. */
static bool
find_mirror_function(Oid *schema, Oid *owner)
{
	CatCList   *namesakes = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(MIRROR_FUNCTION));
	Oid			extension = get_extension_oid("fasthash", true);
	bool		found = false;

	for (int i = 0; i < namesakes->n_members && !found && OidIsValid(extension); i++)
	{
		const FormData_pg_proc *function = (Form_pg_proc) GETSTRUCT(&namesakes->members[i]->tuple);

		found = getExtensionOfObject(ProcedureRelationId, function->oid) == extension;
		*schema = function->pronamespace;
		*owner = function->proowner;
	}
	ReleaseSysCacheList(namesakes);

	return found;
}

/*
 * Run a query as user, and return whether it gave a row.  What it creates does
 * not join an extension whose script happens to be running.  Nor does it fire
 * ordinary event triggers, which would get user's rights and our search path.
 */
static bool
run_as(Oid user, const char *query)
{
	bool		was_creating = creating_extension;
	int			settings = NewGUCNestLevel();
	Oid			saved_user;
	int			saved_security;
	bool		any;

	GetUserIdAndSecContext(&saved_user, &saved_security);
	SetUserIdAndSecContext(user, saved_security | SECURITY_LOCAL_USERID_CHANGE |
						   SECURITY_RESTRICTED_OPERATION);
	RestrictSearchPath();
	set_config_option("session_replication_role", "replica", PGC_SUSET, PGC_S_SESSION,
					  GUC_ACTION_SAVE, true, 0, false);
	SPI_connect();

	creating_extension = false;
	PG_TRY();
	{
		if (SPI_execute(query, false, 0) != SPI_OK_SELECT)
			elog(ERROR, "could not execute \"%s\"", query);
	}
	PG_FINALLY();
	{
		creating_extension = was_creating;
	}
	PG_END_TRY();
	any = SPI_processed > 0;

	SPI_finish();
	AtEOXact_GUC(false, settings);
	SetUserIdAndSecContext(saved_user, saved_security);

	return any;
}

/* Nobody asked for this mirror, so it must not stand in the way of its model's DROP. */
static void
tie_to_model(Oid model, Oid am)
{
	HeapTuple	tuple = SearchSysCacheCopy1(OPFAMILYOID, ObjectIdGetDatum(model));
	Form_pg_opfamily form;
	ObjectAddress ours;
	ObjectAddress theirs;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for operator family %u", model);
	form = (Form_pg_opfamily) GETSTRUCT(tuple);

	ObjectAddressSet(theirs, OperatorFamilyRelationId, model);
	ObjectAddressSet(ours, OperatorFamilyRelationId,
					 GetSysCacheOid3(OPFAMILYAMNAMENSP, Anum_pg_opfamily_oid, ObjectIdGetDatum(am),
									 NameGetDatum(&form->opfname),
									 ObjectIdGetDatum(form->opfnamespace)));
	if (OidIsValid(ours.objectId))
		recordDependencyOn(&ours, &theirs, DEPENDENCY_AUTO);
}

/*
 * Mirror the family of class, if there is one.  Any user may cause this: only
 * a superuser can have made the model, and anybody can use it.
 */
static void
mirror_class(const FxMethod *method, Oid class)
{
	Oid			schema = InvalidOid;
	Oid			owner = InvalidOid;
	Oid			model;

	if (!OidIsValid(class) || !find_mirror_function(&schema, &owner))
		return;
	model = get_opclass_family(class);

	/*
	 * Two sessions, such as those of a parallel restore, can miss the same
	 * class.  The second waits here for the first, and finds nothing to add.
	 */
	LockDatabaseObject(OperatorFamilyRelationId, model, 0, ShareUpdateExclusiveLock);

	if (run_as(owner, psprintf("SELECT FROM %s(%u::oid, %s::name, false) WHERE kind = 'family'",
							   quote_qualified_identifier(get_namespace_name(schema), MIRROR_FUNCTION),
							   model, quote_literal_cstr(method->name))))
		tie_to_model(model, get_index_am_oid(method->name, false));
	CommandCounterIncrement();
}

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
 * Mirror the class that a key names, and the default class of its type.  The
 * second is what marks the first as a choice, in a dump too.
 */
static void
mirror_for_key(const FxMethod *method, const IndexElem *key, Oid type)
{
	Oid			am = get_index_am_oid(method->name, true);

	if (key->opclass != NIL && OidIsValid(am) &&
		!OidIsValid(get_opclass_oid(am, key->opclass, true)))
		mirror_class(method, get_opclass_oid(method->model, key->opclass, true));
	mirror_class(method, missing_default(method, type));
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
			mirror_class(method, missing_default(method, lfirst_oid(cell)));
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
		mirror_class(method, missing_default(method, lfirst_oid(cell)));

	foreach(cell, constraint->keys)
		mirror_class(method, missing_default(method, get_atttype(table, get_attnum(table, strVal(lfirst(cell))))));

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
	/* pg_upgrade keeps an index's file, so the index has to keep its class. */
	if (IsBinaryUpgrade)
		return;

	if (IsA(command, IndexStmt))
		mirror_for_index((IndexStmt *) command, text);
	else if (IsA(command, AlterTableStmt))
		mirror_for_alter_table((AlterTableStmt *) command, text);
}
