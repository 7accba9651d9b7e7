/*-------------------------------------------------------------------------
 *
 * chunk.c
 *	  Giving the chunks of a TimescaleDB hypertable its constraints' method.
 *
 * TimescaleDB adds a hypertable's constraint to each chunk by an ALTER TABLE that
 * has the text of pg_get_constraintdef(), and so lacks the option "method".  The
 * chunk would get a btree, in which an upsert does not recognize its arbiter.
 *
 * Under pg_upgrade a chunk's btree must stay one, as it keeps its file.  It does,
 * because the list of hypertables is empty while the schema is restored.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "commands/extension.h"
#include "ddl/alter.h"
#include "ddl/chunk.h"
#include "ddl/constraint.h"
#include "ddl/managed.h"
#include "utils/lsyscache.h"

/* Does a fasthash index back a constraint that is like this one? */
static bool
index_backs(Oid indexid, const Constraint *constraint)
{
	const FormData_pg_constraint *form = fx_is_fasthash(indexid) ? fx_key_constraint(indexid) : NULL;
	List	   *columns = NIL;
	Relation	index;

	if (form == NULL || form->condeferrable != constraint->deferrable ||
		(form->contype == CONSTRAINT_PRIMARY) != (constraint->contype == CONSTR_PRIMARY))
		return false;

	index = index_open(indexid, AccessShareLock);
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
		columns = lappend(columns, makeString(get_attname(form->conrelid, index->rd_index->indkey.values[i], false)));
	index_close(index, AccessShareLock);

	return constraint->including == NIL && equal(columns, constraint->keys);
}

/* Has a table a constraint like this one on fasthash?  Leaves the table locked for reading. */
static bool
has_on_fasthash(Oid tableid, const Constraint *constraint)
{
	Relation	table = relation_open(tableid, AccessShareLock);
	List	   *indexes = RelationGetIndexList(table);
	ListCell   *cell;

	relation_close(table, NoLock);
	foreach(cell, indexes)
	{
		if (index_backs(lfirst_oid(cell), constraint))
			return true;
	}
	return false;
}

/*
 * If command copies a constraint on fasthash from a hypertable to a chunk, give
 * it the option.  May lock its table as the command will.
 */
void
fx_copy_method_to_chunk(AlterTableStmt *command)
{
	AlterTableCmd *step = list_length(command->cmds) == 1 ? linitial(command->cmds) : NULL;
	Constraint *constraint;
	Oid			chunk;
	Oid			hypertable;

	if (step == NULL || step->subtype != AT_AddConstraint || !IsA(step->def, Constraint))
		return;
	constraint = (Constraint *) step->def;
	if ((constraint->contype != CONSTR_PRIMARY && constraint->contype != CONSTR_UNIQUE) ||
		constraint->options != NIL || !OidIsValid(get_extension_oid("timescaledb", true)))
		return;

	chunk = fx_lock_altered_table(command);
	hypertable = fx_hypertable_of_chunk(chunk);

	/* The hypertable may have the same constraint on btree as well. */
	if (OidIsValid(hypertable) && has_on_fasthash(hypertable, constraint) && !has_on_fasthash(chunk, constraint))
		constraint->options = list_make1(fx_make_method_option());
}
