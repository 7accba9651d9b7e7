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

/* Return the method of a relation, which need not exist or be locked, if it is one of ours. */
const FxMethod *
fx_method_of_oid(Oid relation)
{
	Oid			am = GetSysCacheOid1(RELOID, Anum_pg_class_relam, ObjectIdGetDatum(relation));

	return am >= FirstNormalObjectId ? fx_method_named(get_am_name(am)) : NULL;
}

/* Is this relation, which need not exist or be locked, a fasthash index? */
bool
fx_is_fasthash(Oid relation)
{
	const FxMethod *method = fx_method_of_oid(relation);

	return method != NULL && strcmp(method->name, FX_KEY_METHOD) == 0;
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

/* Return the option that names fasthash as the method of a constraint. */
DefElem *
fx_make_method_option(void)
{
	return makeDefElem(METHOD_OPTION, (Node *) makeString(FX_KEY_METHOD), -1);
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
	step->def = (Node *) list_make1(fx_make_method_option());
	command->objtype = OBJECT_INDEX;
	command->relation = makeRangeVar(get_namespace_name(get_rel_namespace(index)), get_rel_name(index), -1);
	command->cmds = list_make1(step);

	EventTriggerAlterTableStart((Node *) command);
	AlterTableInternal(index, command->cmds, false);
	EventTriggerAlterTableEnd();
}

/*
 * Return a copy of an object's row, with what the current command has done to
 * it, or NULL.  The catalog's first column is the OID, on which it has oid_index.
 */
HeapTuple
fx_read_latest_row(Relation catalog, Oid oid_index, Oid object)
{
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(object));
	scan = systable_beginscan(catalog, oid_index, true, SnapshotSelf, 1, &key);
	tuple = heap_copytuple(systable_getnext(scan));
	systable_endscan(scan);

	return tuple;
}

/* Read a relation's options, with what the current command has done to them. */
static List *
latest_options(Oid relation)
{
	Relation	catalog = table_open(RelationRelationId, AccessShareLock);
	HeapTuple	tuple = fx_read_latest_row(catalog, ClassOidIndexId, relation);
	bool		isnull = true;
	Datum		array = tuple == NULL ? (Datum) 0 :
	heap_getattr(tuple, Anum_pg_class_reloptions, RelationGetDescr(catalog), &isnull);

	table_close(catalog, AccessShareLock);

	return isnull ? NIL : untransformRelOptions(array);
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
