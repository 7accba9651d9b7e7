/*-------------------------------------------------------------------------
 *
 * retype.c
 *	  Carrying a constraint on fasthash through ALTER COLUMN TYPE.
 *
 * That command, like SET EXPRESSION, prints each constraint on the column and
 * parses it again where no hook can fill in the method.  An index's definition
 * does name its method, so we have the server rebuild the index, and restore the
 * constraint ourselves:
 *
 * 1. Before the command, the dependencies are reversed.  The index then depends
 * on the columns, and the constraint on the index.  The constraint stays in
 * force, and event triggers see it.
 *
 * 2. The server drops the index, and with it the constraint.  If that is to drop
 * one of its columns rather than to rebuild it, we are done.
 *
 * 3. The moment that the index has been created again, so is the constraint:
 * before the build, the partitions' indexes and the foreign keys to it.
 *
 * The server does the rest as for any index.  It keeps the file if it can, and
 * restores the comment, the replica identity and the foreign keys.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/index.h"
#include "catalog/indexing.h"
#include "catalog/partition.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "commands/comment.h"
#include "compat/compat.h"
#include "ddl/alter.h"
#include "ddl/constraint.h"
#include "ddl/retype.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

/* A constraint to create again with its index, which has the same name. */
typedef struct FxSavedConstraint
{
	FormData_pg_constraint form;
	char	   *comment;		/* or NULL */
	SubTransactionId subxact;
} FxSavedConstraint;

/* In TopTransactionContext, and empty between commands. */
static List *saved_constraints;

/* Note a constraint and its comment for step 3. */
static void
save_constraint(const FormData_pg_constraint *form)
{
	char	   *comment = GetComment(form->oid, ConstraintRelationId, 0);
	MemoryContext outer = MemoryContextSwitchTo(TopTransactionContext);
	FxSavedConstraint *saved = palloc(sizeof(FxSavedConstraint));

	saved->form = *form;
	saved->comment = comment != NULL ? pstrdup(comment) : NULL;
	saved->subxact = GetCurrentSubTransactionId();
	saved_constraints = lappend(saved_constraints, saved);
	MemoryContextSwitchTo(outer);
}

/*
 * Make a constraint a part of its index, which depends on the columns in its
 * stead.  Those of partitions need no change, as they are dropped with it.
 *
 * The table is locked.  Leaves the index locked exclusively.
 */
static void
reverse_dependencies(const FormData_pg_constraint *form)
{
	Relation	relation = index_open(form->conindid, AccessExclusiveLock);
	ObjectAddress index = {RelationRelationId, form->conindid, 0};
	ObjectAddress constraint = {ConstraintRelationId, form->oid, 0};

	deleteDependencyRecordsForClass(RelationRelationId, form->conindid, ConstraintRelationId, DEPENDENCY_INTERNAL);
	deleteDependencyRecordsForClass(ConstraintRelationId, form->oid, RelationRelationId, DEPENDENCY_AUTO);

	recordDependencyOn(&constraint, &index, DEPENDENCY_INTERNAL);
	for (int i = 0; i < IndexRelationGetNumberOfAttributes(relation); i++)
	{
		ObjectAddress column = {RelationRelationId, form->conrelid, relation->rd_index->indkey.values[i]};

		recordDependencyOn(&index, &column, DEPENDENCY_AUTO);
	}
	index_close(relation, NoLock);
	CommandCounterIncrement();
}

/* Take step 1 for a locked table, which is root, the command's own, or inherits from it. */
static void
prepare_table(const AlterTableStmt *command, Oid root, Oid tableid)
{
	Relation	table = relation_open(tableid, NoLock);
	List	   *indexes = RelationGetIndexList(table);
	ListCell   *cell;

	relation_close(table, NoLock);
	foreach(cell, indexes)
	{
		Oid			index = lfirst_oid(cell);
		const FormData_pg_constraint *form = fx_is_fasthash(index) ? fx_key_constraint(index) : NULL;

		/* A partition's index goes with its parent. */
		if (form == NULL || get_rel_relispartition(index) || !fx_command_rebuilds(command, index))
			continue;
		if (tableid == root && fx_command_has_step(command, AT_DropConstraint, NameStr(form->conname)))
			continue;

		save_constraint(form);
		reverse_dependencies(form);
	}
}

/*
 * Take step 1 for the constraints on fasthash whose columns command changes.
 * Locks the tables as the command will.
 */
void
fx_save_constraints(AlterTableStmt *command)
{
	Oid			root;
	ListCell   *cell;

	if (!FX_CORE_KNOWS_UNIQUE_METHODS ||
		(!fx_command_has_step(command, AT_AlterColumnType, NULL) &&
		 !fx_command_has_step(command, AT_SetExpression, NULL)))
		return;
	root = fx_lock_altered_table(command);
	if (!OidIsValid(root))
		return;

	if (command->relation->inh)
	{
		foreach(cell, find_all_inheritors(root, AccessExclusiveLock, NULL))
			prepare_table(command, root, lfirst_oid(cell));
	}

	/*
	 * With ONLY, partitions keep their own indexes, and the new parent could
	 * attach one that has no constraint.  Let that command fail instead.
	 */
	else if (get_rel_relkind(root) != RELKIND_PARTITIONED_TABLE)
		prepare_table(command, root, root);
}

/* Step 2: a constraint is being dropped for good, and so must not come back. */
void
fx_forget_constraint(Oid constraint)
{
	ListCell   *cell;

	foreach(cell, saved_constraints)
	{
		const FxSavedConstraint *saved = lfirst(cell);

		/*
		 * What an event trigger does in a subtransaction could be rolled
		 * back.
		 */
		if (saved->form.oid == constraint && saved->subxact == GetCurrentSubTransactionId())
			saved_constraints = foreach_delete_current(saved_constraints, cell);
	}
}

/* Create a saved constraint on a new index, as ADD CONSTRAINT ... USING INDEX does. */
static void
create_constraint(Relation index, const FxSavedConstraint *saved)
{
	const FormData_pg_constraint *form = &saved->form;
	Relation	table = relation_open(form->conrelid, NoLock);
	uint16		flags = INDEX_CONSTR_CREATE_UPDATE_INDEX | INDEX_CONSTR_CREATE_REMOVE_OLD_DEPS;
	ObjectAddress constraint;

	if (form->contype == CONSTRAINT_PRIMARY)
		flags |= INDEX_CONSTR_CREATE_MARK_AS_PRIMARY;
	if (form->condeferrable)
		flags |= INDEX_CONSTR_CREATE_DEFERRABLE;
	if (form->condeferred)
		flags |= INDEX_CONSTR_CREATE_INIT_DEFERRED;

	constraint = index_constraint_create(table, RelationGetRelid(index), InvalidOid, BuildIndexInfo(index),
										 NameStr(form->conname), form->contype, flags,
										 allowSystemTableMods, true);
	CreateComments(constraint.objectId, ConstraintRelationId, 0, saved->comment);
	relation_close(table, NoLock);
}

/*
 * A partition's new index is a copy of its parent, constraint and all.  But the
 * server, which set out to make a mere index, has left that constraint on its own.
 * Make it what the server makes under a parent constraint.
 */
static void
link_to_parent(Oid index)
{
	const FormData_pg_constraint *own = fx_key_constraint(index);
	const FormData_pg_constraint *parent = fx_key_constraint(get_partition_parent(index, false));
	Relation	catalog;
	HeapTuple	tuple;

	if (own == NULL || parent == NULL || OidIsValid(own->conparentid))
		return;

	catalog = table_open(ConstraintRelationId, RowExclusiveLock);
	tuple = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(own->oid));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for constraint %u", own->oid);
	((Form_pg_constraint) GETSTRUCT(tuple))->connoinherit = false;
	CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
	table_close(catalog, RowExclusiveLock);
	CommandCounterIncrement();

	ConstraintSetParentConstraint(own->oid, parent->oid, own->conrelid);
}

/*
 * Step 3: give a fasthash index that has just been created the constraint that
 * was saved for it, if any.  The index and its table are locked.
 */
void
fx_restore_constraint(Relation index)
{
	ListCell   *cell;

	if (index->rd_rel->relispartition)
		link_to_parent(RelationGetRelid(index));

	foreach(cell, saved_constraints)
	{
		const FxSavedConstraint *saved = lfirst(cell);

		if (saved->form.conrelid == index->rd_index->indrelid &&
			strcmp(NameStr(saved->form.conname), RelationGetRelationName(index)) == 0)
		{
			create_constraint(index, saved);
			saved_constraints = foreach_delete_current(saved_constraints, cell);
		}
	}
}

/* Another extension's hook may have skipped the command.  Step 1 must not commit then. */
void
fx_check_constraints_restored(void)
{
	if (saved_constraints != NIL)
		elog(ERROR, "ALTER TABLE did not rebuild the index of constraint \"%s\"",
			 NameStr(((FxSavedConstraint *) linitial(saved_constraints))->form.conname));
}

/* Called when a subtransaction aborts, or with TopSubTransactionId the transaction. */
void
fx_forget_saved_constraints(SubTransactionId subxact)
{
	while (saved_constraints != NIL && ((FxSavedConstraint *) llast(saved_constraints))->subxact >= subxact)
		saved_constraints = list_delete_last(saved_constraints);
}
