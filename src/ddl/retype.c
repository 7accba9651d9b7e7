/*-------------------------------------------------------------------------
 *
 * retype.c
 *	  Carrying a constraint on fasthash through ALTER COLUMN TYPE.
 *
 * That command, like SET EXPRESSION, prints each constraint on the column and
 * parses it again where no hook can fill in the method.  An index's definition
 * does name its method.  So the constraint is lifted off its index before the
 * command, and put back the moment that the index has been created again: before
 * its build, its partitions' indexes and the foreign keys that refer to it.
 *
 * The server does the rest as for any index.  It keeps the file if it can, and
 * restores the comment, the replica identity and the foreign keys.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/index.h"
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

/* A constraint that waits for its index, which has the same name. */
typedef struct FxLifted
{
	FormData_pg_constraint form;
	char	   *comment;		/* or NULL */
	SubTransactionId subxact;
} FxLifted;

/* In TopTransactionContext, and empty between commands. */
static List *lifted;

/* Make an index depend on its columns, as a bare one does, and not on its constraint. */
static void
make_bare(Oid indexid)
{
	Relation	index = index_open(indexid, AccessExclusiveLock);
	ObjectAddress self;
	ObjectAddress column;

	deleteDependencyRecordsForClass(RelationRelationId, indexid, ConstraintRelationId, DEPENDENCY_INTERNAL);
	ObjectAddressSet(self, RelationRelationId, indexid);
	for (int i = 0; i < IndexRelationGetNumberOfAttributes(index); i++)
	{
		ObjectAddressSubSet(column, RelationRelationId, index->rd_index->indrelid,
							index->rd_index->indkey.values[i]);
		recordDependencyOn(&self, &column, DEPENDENCY_AUTO);
	}
	index_close(index, NoLock);
}

static void
remember(const FormData_pg_constraint *form)
{
	char	   *comment = GetComment(form->oid, ConstraintRelationId, 0);
	MemoryContext outer = MemoryContextSwitchTo(TopTransactionContext);
	FxLifted   *entry = palloc(sizeof(FxLifted));

	entry->form = *form;
	entry->comment = comment != NULL ? pstrdup(comment) : NULL;
	entry->subxact = GetCurrentSubTransactionId();
	lifted = lappend(lifted, entry);
	MemoryContextSwitchTo(outer);
}

/* Remove a constraint, and those of its partitions, but leave their indexes. */
static void
lift(const FormData_pg_constraint *form)
{
	ObjectAddress constraint;
	ListCell   *cell;

	remember(form);
	foreach(cell, find_all_inheritors(form->conindid, AccessExclusiveLock, NULL))
		make_bare(lfirst_oid(cell));
	CommandCounterIncrement();

	ObjectAddressSet(constraint, ConstraintRelationId, form->oid);
	performDeletion(&constraint, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
}

/* Lift those constraints of table that command, which is for root, will rebuild. */
static void
lift_from_table(const AlterTableStmt *command, Oid root, Oid tableid)
{
	Relation	table = relation_open(tableid, NoLock);
	List	   *indexes = RelationGetIndexList(table);
	ListCell   *cell;

	relation_close(table, NoLock);
	foreach(cell, indexes)
	{
		Oid			index = lfirst_oid(cell);
		const FormData_pg_constraint *form = fx_is_fasthash(index) ? fx_key_constraint(index) : NULL;

		/*
		 * A partition's index goes with its parent, and what is dropped stays
		 * so.
		 */
		if (form == NULL || get_rel_relispartition(index) || fx_command_drops_column(command, index) ||
			(tableid == root && fx_command_has_step(command, AT_DropConstraint, NameStr(form->conname))))
			continue;
		if (fx_command_rebuilds(command, index))
			lift(form);
	}
}

/* Lift the constraints on fasthash whose indexes command will create again. */
void
fx_lift_constraints(AlterTableStmt *command)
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
			lift_from_table(command, root, lfirst_oid(cell));
	}

	/*
	 * With ONLY, partitions keep their own indexes, and a bare parent could
	 * attach one that has no constraint.  Let that command fail instead.
	 */
	else if (get_rel_relkind(root) != RELKIND_PARTITIONED_TABLE)
		lift_from_table(command, root, root);
}

static void
put_back(Relation index, const FxLifted *entry)
{
	const FormData_pg_constraint *form = &entry->form;
	Relation	table = relation_open(form->conrelid, NoLock);
	bits16		flags = INDEX_CONSTR_CREATE_UPDATE_INDEX | INDEX_CONSTR_CREATE_REMOVE_OLD_DEPS;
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
	CreateComments(constraint.objectId, ConstraintRelationId, 0, entry->comment);
	relation_close(table, NoLock);
}

/*
 * A partition's new index is a copy of its parent, constraint and all.  But the
 * server, which set out to make a bare index, does not link the constraints.
 */
static void
link_to_parent(Oid index)
{
	const FormData_pg_constraint *own = fx_key_constraint(index);
	const FormData_pg_constraint *parent = fx_key_constraint(get_partition_parent(index, false));

	if (own != NULL && parent != NULL && !OidIsValid(own->conparentid))
		ConstraintSetParentConstraint(own->oid, parent->oid, own->conrelid);
}

/* Give a fasthash index that has just been created the constraint that awaits it, if any. */
void
fx_put_back_constraint(Relation index)
{
	ListCell   *cell;

	if (index->rd_rel->relispartition)
		link_to_parent(RelationGetRelid(index));

	foreach(cell, lifted)
	{
		const FxLifted *entry = lfirst(cell);

		if (entry->form.conrelid == index->rd_index->indrelid &&
			strcmp(NameStr(entry->form.conname), RelationGetRelationName(index)) == 0)
		{
			put_back(index, entry);
			lifted = foreach_delete_current(lifted, cell);
		}
	}
}

/* Another extension's hook may have skipped the command.  No constraint is lost for that. */
static void
end_transaction(XactEvent event, void *argument)
{
	if (lifted != NIL && (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE))
		elog(ERROR, "ALTER TABLE did not rebuild the index of constraint \"%s\"",
			 NameStr(((FxLifted *) linitial(lifted))->form.conname));
	lifted = NIL;
}

static void
end_subtransaction(SubXactEvent event, SubTransactionId subxact, SubTransactionId parent, void *argument)
{
	while (event == SUBXACT_EVENT_ABORT_SUB && lifted != NIL &&
		   ((FxLifted *) llast(lifted))->subxact >= subxact)
		lifted = list_delete_last(lifted);
}

void
fx_retype_init(void)
{
	RegisterXactCallback(end_transaction, NULL);
	RegisterSubXactCallback(end_subtransaction, NULL);
}
