/*-------------------------------------------------------------------------
 *
 * constraint.c
 *	  Primary keys and unique constraints whose index is a fasthash.
 *
 * The server builds a constraint's index with the method that the statement
 * names, and only the grammar has no place for one.  A dump names none either,
 * but it does list the index's options.  So the method is written as an option,
 * which is copied into the statement here, and which btree would refuse.
 *
 * The index must never lose that option: pg_upgrade would describe it as a
 * btree, and give that the file of the fasthash.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/reloptions.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/dependency.h"
#include "catalog/pg_constraint.h"
#include "commands/defrem.h"
#include "commands/event_trigger.h"
#include "commands/tablecmds.h"
#include "compat/compat.h"
#include "ddl/constraint.h"
#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#define METHOD_OPTION	"method"

#define BTREE_HINT \
	"Leave the constraint a btree, and turn on \"fasthash.accelerate_btree\" to fill it faster."

/* Is this relation, which need not exist, a fasthash index? */
bool
fx_is_fasthash(Oid relation)
{
	HeapTuple	tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
	Oid			am;

	if (!HeapTupleIsValid(tuple))
		return false;
	am = ((Form_pg_class) GETSTRUCT(tuple))->relam;
	ReleaseSysCache(tuple);

	return am >= FirstNormalObjectId && am == get_am_oid(FX_KEY_METHOD, true);
}

/* Read the primary key or unique constraint that index backs.  Returns NULL if there is none. */
Form_pg_constraint
fx_key_constraint(Oid index)
{
	HeapTuple	tuple = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(get_index_constraint(index)));
	Form_pg_constraint form = HeapTupleIsValid(tuple) ? (Form_pg_constraint) GETSTRUCT(tuple) : NULL;

	return form != NULL && form->contype != CONSTRAINT_EXCLUSION ? form : NULL;
}

/* Fail on a server that takes the index of every such constraint for a btree. */
void
fx_check_key_support(void)
{
	if (!FX_CORE_KNOWS_UNIQUE_METHODS)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("access method \"%s\" cannot back a primary key or unique constraint before PostgreSQL 18",
						FX_KEY_METHOD),
				 errhint(BTREE_HINT)));
}

static DefElem *
find_method_option(const List *options)
{
	ListCell   *cell;

	foreach(cell, options)
	{
		DefElem    *option = lfirst_node(DefElem, cell);

		if (option->defnamespace == NULL && strcmp(option->defname, METHOD_OPTION) == 0)
			return option;
	}
	return NULL;
}

/* Return the constraints that an element of CREATE TABLE or a step of ALTER TABLE adds. */
List *
fx_constraints_of(Node *element)
{
	if (IsA(element, Constraint))
		return list_make1(element);
	if (IsA(element, ColumnDef))
		return ((ColumnDef *) element)->constraints;
	if (IsA(element, AlterTableCmd))
	{
		const AlterTableCmd *step = (AlterTableCmd *) element;

		if (step->subtype == AT_AddConstraint || step->subtype == AT_AddColumn)
			return fx_constraints_of(step->def);
	}
	return NIL;
}

static void
choose_method(Constraint *constraint)
{
	DefElem    *option;

	if (constraint->contype != CONSTR_PRIMARY && constraint->contype != CONSTR_UNIQUE)
		return;
	option = find_method_option(constraint->options);
	if (option == NULL)
		return;

	if (pg_strcasecmp(defGetString(option), FX_KEY_METHOD) != 0)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				 errmsg("invalid value for option \"%s\": %s", METHOD_OPTION, defGetString(option)),
				 errdetail("The only valid value is \"%s\".", FX_KEY_METHOD),
				 errhint(BTREE_HINT)));
	fx_check_key_support();

	constraint->access_method = pstrdup(FX_KEY_METHOD);
}

/* Give each constraint of a command the method that its options name. */
void
fx_choose_key_methods(Node *command)
{
	List	   *elements = NIL;
	ListCell   *element;
	ListCell   *constraint;

	if (IsA(command, CreateStmt))
		elements = ((CreateStmt *) command)->tableElts;
	else if (IsA(command, AlterTableStmt))
		elements = ((AlterTableStmt *) command)->cmds;

	foreach(element, elements)
	{
		foreach(constraint, fx_constraints_of(lfirst(element)))
			choose_method(lfirst_node(Constraint, constraint));
	}
}

/*
 * Give the option to a fasthash index that is not partitioned.  This is an ALTER
 * INDEX, whose lock keeps a rival from resetting the option until we commit.
 */
void
fx_set_method_option(Oid index)
{
	AlterTableStmt *command = makeNode(AlterTableStmt);
	AlterTableCmd *step = makeNode(AlterTableCmd);

	step->subtype = AT_SetRelOptions;
	step->def = (Node *) list_make1(makeDefElem(METHOD_OPTION, (Node *) makeString(FX_KEY_METHOD), -1));
	command->objtype = OBJECT_INDEX;
	command->relation = makeRangeVar(get_namespace_name(get_rel_namespace(index)), get_rel_name(index), -1);
	command->cmds = list_make1(step);

	EventTriggerAlterTableStart((Node *) command);
	AlterTableInternal(index, command->cmds, false);
	EventTriggerAlterTableEnd();
}

/* Read a relation's options, with what the current command has done to them. */
static List *
latest_options(Oid relation)
{
	Relation	catalog = table_open(RelationRelationId, AccessShareLock);
	List	   *options = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(relation));
	scan = systable_beginscan(catalog, ClassOidIndexId, true, SnapshotSelf, 1, &key);
	tuple = systable_getnext(scan);
	if (HeapTupleIsValid(tuple))
	{
		bool		isnull;
		Datum		array = heap_getattr(tuple, Anum_pg_class_reloptions,
										 RelationGetDescr(catalog), &isnull);

		if (!isnull)
			options = untransformRelOptions(array);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	return options;
}

/* Refuse a relation just created or altered, if it needs the option and lacks it. */
void
fx_check_method_option(Oid relation)
{
	if (fx_is_fasthash(relation) && fx_key_constraint(relation) != NULL &&
		find_method_option(latest_options(relation)) == NULL)
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				 errmsg("index \"%s\" must have the option \"%s\", because it backs a constraint",
						get_rel_name(relation), METHOD_OPTION),
				 errdetail("Without the option, dumps and pg_upgrade would take the index for a btree."),
				 errhint("To change a constraint's method, replace its index or create the constraint again.")));
}
