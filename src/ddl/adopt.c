/*-------------------------------------------------------------------------
 *
 * adopt.c
 *	  ADD CONSTRAINT ... USING INDEX, for a fasthash index.
 *
 * The server refuses all but a btree when it analyzes this step, because a dump
 * could not describe any other.  With the option that names the method, it can.
 * So the step is analyzed here, and the server is handed the result to execute.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "base/method.h"
#include "catalog/dependency.h"
#include "catalog/index.h"
#include "commands/defrem.h"
#include "compat/compat.h"
#include "ddl/adopt.h"
#include "ddl/alter.h"
#include "ddl/constraint.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"

/* Would a constraint that names only this column get the same class and collation? */
static bool
column_has_defaults(Relation index, int position)
{
	Oid			type;
	int32		typmod;
	Oid			collation;

	get_atttypetypmodcoll(index->rd_index->indrelid, index->rd_index->indkey.values[position],
						  &type, &typmod, &collation);

	return index->rd_indcollation[position] == collation &&
		get_index_column_opclass(RelationGetRelid(index), position + 1) ==
		GetDefaultOpClass(type, index->rd_rel->relam);
}

/* Return a sentence that says why index cannot back a new constraint of table, or NULL. */
static const char *
find_obstacle(Relation index, Oid table)
{
	if (index->rd_index->indrelid != table)
		return "It belongs to another table.";
	if (index->rd_rel->relkind != RELKIND_INDEX)
		return "It is partitioned.";
	if (OidIsValid(get_index_constraint(RelationGetRelid(index))))
		return "It already backs a constraint.";
	if (!index->rd_index->indisvalid)
		return "It is not valid.";
	if (!index->rd_index->indisunique)
		return "It is not unique.";

	/* RelationGetIndexExpressions() would run the owner's code as our caller. */
	if (!heap_attisnull(index->rd_indextuple, Anum_pg_index_indexprs, NULL))
		return "It contains expressions.";
	if (fx_is_partial(index))
		return "It is partial.";

	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		if (!column_has_defaults(index, i))
			return psprintf("Its column %d does not have the default operator class and collation.", i + 1);
	}
	return NULL;
}

/* Fail if an index has a column twice, which the definition of a constraint cannot. */
static void
check_distinct_columns(Relation index, const Constraint *constraint)
{
	const FormData_pg_index *form = index->rd_index;

	for (int i = 1; i < form->indnkeyatts; i++)
	{
		for (int j = 0; j < i; j++)
		{
			if (form->indkey.values[i] == form->indkey.values[j])
				ereport(ERROR,
						(errcode(ERRCODE_DUPLICATE_COLUMN),
						 errmsg("column \"%s\" appears twice in %s constraint",
								get_attname(form->indrelid, form->indkey.values[i], false),
								constraint->contype == CONSTR_PRIMARY ? "primary key" : "unique")));
		}
	}
}

/* An index that the command drops or rebuilds would be gone when its step comes. */
static bool
command_drops_index(const AlterTableStmt *command, Relation index)
{
	return fx_command_rebuilds(command, RelationGetRelid(index)) ||
		fx_command_drops_column(command, RelationGetRelid(index));
}

static AlterTableCmd *
make_step(AlterTableType kind, void *definition)
{
	AlterTableCmd *step = makeNode(AlterTableCmd);

	step->subtype = kind;
	step->def = definition;
	return step;
}

/* Return the steps that make index back constraint. */
static List *
adoption_steps(Relation index, const Constraint *constraint)
{
	IndexStmt  *adoption = makeNode(IndexStmt);
	List	   *steps = list_make1(make_step(AT_AddIndexConstraint, adoption));

	adoption->indexOid = RelationGetRelid(index);
	adoption->idxname = constraint->conname;
	adoption->accessMethod = FX_KEY_METHOD;
	adoption->unique = adoption->isconstraint = adoption->transformed = true;
	adoption->primary = constraint->contype == CONSTR_PRIMARY;
	adoption->nulls_not_distinct = index->rd_index->indnullsnotdistinct;
	adoption->deferrable = constraint->deferrable;
	adoption->initdeferred = constraint->initdeferred;

	for (int i = 0; adoption->primary && i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		char	   *column = get_attname(index->rd_index->indrelid, index->rd_index->indkey.values[i], false);

		steps = lappend(steps, make_step(AT_AddConstraint, makeNotNullConstraint(makeString(column))));
	}
	return steps;
}

/*
 * Return the steps to execute in place of one, which may be itself.  For a step
 * that names an index, locks the table as the command will.
 */
static List *
analyze_step(AlterTableStmt *command, AlterTableCmd *step)
{
	const Constraint *constraint = (Constraint *) step->def;
	const char *obstacle;
	Oid			table;
	Oid			indexid;
	Relation	index;
	List	   *steps;

	if (step->subtype != AT_AddConstraint || !IsA(constraint, Constraint) || constraint->indexname == NULL)
		return list_make1(step);
	table = fx_lock_altered_table(command);
	indexid = get_relname_relid(constraint->indexname, get_rel_namespace(table));
	if (!fx_is_fasthash(indexid))
		return list_make1(step);
	fx_check_key_support();

	index = index_open(indexid, AccessShareLock);
	obstacle = find_obstacle(index, table);
	if (obstacle == NULL && command_drops_index(command, index))
		obstacle = "The same command changes or drops one of its columns.";
	if (obstacle != NULL)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("cannot create a constraint using index \"%s\"", constraint->indexname),
				 errdetail_internal("%s", obstacle)));
	check_distinct_columns(index, constraint);

	/*
	 * 1.0 may have made it with a class that is the default only for want of
	 * a mirror.
	 */
	fx_check_equality(index, ERROR);

	steps = adoption_steps(index, constraint);
	index_close(index, NoLock);

	fx_set_method_option(indexid);
	CommandCounterIncrement();

	return steps;
}

/* Replace each step of command that adds a constraint using a fasthash index. */
void
fx_adopt_indexes(AlterTableStmt *command)
{
	List	   *steps = NIL;
	ListCell   *cell;

	foreach(cell, command->cmds)
		steps = list_concat(steps, analyze_step(command, lfirst_node(AlterTableCmd, cell)));
	command->cmds = steps;
}

/*
 * Refuse a constraint just created on a fasthash index of another table.  The
 * server looks the table up again after we have chosen the index, and no lock
 * keeps the name from meaning another by then.
 */
void
fx_check_adopted_index(Oid constraint)
{
	Relation	catalog = table_open(ConstraintRelationId, AccessShareLock);
	HeapTuple	tuple = fx_read_latest_row(catalog, ConstraintOidIndexId, constraint);
	const FormData_pg_constraint *form = HeapTupleIsValid(tuple) ? (Form_pg_constraint) GETSTRUCT(tuple) : NULL;

	table_close(catalog, AccessShareLock);

	if (form != NULL && (form->contype == CONSTRAINT_PRIMARY || form->contype == CONSTRAINT_UNIQUE) &&
		fx_is_fasthash(form->conindid) && IndexGetRelation(form->conindid, false) != form->conrelid)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("index \"%s\" does not belong to table \"%s\"",
						get_rel_name(form->conindid), get_rel_name(form->conrelid)),
				 errdetail("Another table has taken that name during the command.")));
}
