/*-------------------------------------------------------------------------
 *
 * policy.c
 *	  Whether a statement may batch its entries for an index.
 *
 * Each function whose name ends in _obstacle returns what stands in the way, as a
 * sentence for the user, or NULL if nothing does.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tableam.h"
#include "batch/batch.h"
#include "batch/policy.h"
#include "batch/triggers.h"
#include "batch/update.h"
#include "catalog/pg_publication.h"
#include "utils/syscache.h"

bool		fx_batch_unique = false;

/* Has the table a deferrable or an exclusion constraint? */
static bool
has_late_constraint(Relation table)
{
	List	   *indexes = RelationGetIndexList(table);
	ListCell   *cell;
	bool		found = false;

	foreach(cell, indexes)
	{
		HeapTuple	tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(cell)));

		if (HeapTupleIsValid(tuple))
		{
			Form_pg_index form = (Form_pg_index) GETSTRUCT(tuple);

			found |= form->indisexclusion || !form->indimmediate;
			ReleaseSysCache(tuple);
		}
	}
	list_free(indexes);
	return found;
}

static bool
is_published(Relation table)
{
	PublicationDesc description;

	RelationBuildPublicationDesc(table, &description);
	return description.pubactions.pubinsert || description.pubactions.pubupdate;
}

static const char *
table_obstacle(Relation heap)
{
	if (has_late_constraint(heap))
		return "It is unique, and its table has a deferrable or exclusion constraint.";

	/* A subscriber can apply rows before they commit. */
	if (is_published(heap))
		return "It is unique, and its table is published.";
	return NULL;
}

/* Return the obstacles that depend on the catalogs alone.  One-row statements each need them. */
static const FxObstacles *
lasting_obstacles(const FxWrite *write)
{
	FxObstacles *known = &write->state->obstacles;
	FxObstacles found = {fx_invalidations};

	if (known->as_of == found.as_of)
		return known;

	found.to_batching = write->method->batch_ops->obstacle(write->index, false);
	if (write->index->rd_index->indisunique && (found.to_checking = table_obstacle(write->heap)) == NULL)
		found.to_checking = write->method->batch_ops->obstacle(write->index, true);
	*known = found;
	return known;
}

static bool
has_merge_action(const ModifyTable *node, CmdType command)
{
	ListCell   *cell;

	foreach(cell, node->mergeActionLists != NIL ? linitial(node->mergeActionLists) : NIL)
	{
		if (lfirst_node(MergeAction, cell)->commandType == command)
			return true;
	}
	return false;
}

/* Can the statement's one node that writes delete a row? */
static bool
removes_rows(const ModifyTable *node)
{
	return has_merge_action(node, CMD_DELETE);
}

/* Does it update rows? */
static bool
updates_rows(const ModifyTable *node)
{
	return node->operation == CMD_UPDATE || node->onConflictAction == ONCONFLICT_UPDATE ||
		has_merge_action(node, CMD_UPDATE);
}

/* Can it move a row out of the index's partition? */
static bool
moves_rows(const FxWrite *write)
{
	const FxStatement *statement = write->statement;

	return statement->sole_write->operation != CMD_INSERT && statement->sole_write->rootRelation != 0 &&
		fx_update_assigns(fx_statement_target(statement, write->info), statement->estate,
						  fx_partition_columns(write->heap));
}

/*
 * A speculative row that loses its race dies at once, and VACUUM can give its
 * TID to another.  So we must see every check that can make it lose.
 */
static const char *
upsert_obstacle(const FxStatement *statement, const IndexInfo *info)
{
	const ResultRelInfo *target;

	if (!statement->hooked)
		return "The statement has ON CONFLICT, and began before fasthash was loaded.";

	target = fx_statement_target(statement, info);
	if (target == NULL)
		return "The statement has ON CONFLICT, and its table is not one of its targets.";

	for (int i = 0; i < target->ri_NumIndices; i++)
	{
		Relation	other = target->ri_IndexRelationDescs[i];

		if (other->rd_index->indisexclusion)
			return "The statement has ON CONFLICT, and the table an exclusion constraint.";
		if (other->rd_index->indisunique && fx_method_inserting(other) == NULL)
			return "The statement has ON CONFLICT, and the table a unique index that is not accelerated.";
	}
	return NULL;
}

/*
 * For keys that are to be checked at the flush.  A duplicate must still be one by
 * then, and must fail its statement before anybody acts on its row.
 */
static const char *
check_obstacle(const FxWrite *write)
{
	FxStatement *statement = write->statement;

	if (!fx_batch_unique)
		return "It is unique, and fasthash.batch_unique is off.";
	if (!statement->hooked)
		return "It is unique, and the statement began before fasthash was loaded.";
	if (statement->kind == FX_SEVERAL_WRITES)
		return "It is unique, and the statement writes in more than one place.";
	if (statement->kind == FX_SOLE_WRITE && (removes_rows(statement->sole_write) || moves_rows(write)))
		return "It is unique, and the statement can delete rows or move them between partitions.";
	if (statement->kind == FX_COPY_FROM && fx_has_after_insert_trigger(statement->copy->rel))
		return "It is unique, and COPY fires an AFTER trigger.";
	return lasting_obstacles(write)->to_checking;
}

/*
 * Is an updated row's old version sure to be in a valid index under the same key,
 * given that the statement assigns to none of the key's columns?  A rival then
 * meets that entry and waits for us, and the new one needs no check.
 */
static bool
old_entry_guards_key(const FxWrite *write, const ResultRelInfo *target)
{
	return !fx_has_before_update_trigger(target) && write->heap->rd_tableam == GetHeapamTableAmRoutine();
}

/* For a unique index.  Says in *check_keys whether its keys have to be checked. */
static const char *
unique_obstacle(FxWrite *write, bool unchanged, bool *check_keys)
{
	FxStatement *statement = write->statement;
	ResultRelInfo *target;

	*check_keys = true;
	if (!write->index->rd_index->indimmediate)
		return "It belongs to a deferrable constraint.";

	/*
	 * It may lack the old version, and a rival that took the key would fail
	 * the build.
	 */
	if (unchanged && !write->index->rd_index->indisvalid)
		return "It is unique, and not valid yet.";
	if (!unchanged && !statement->upserts &&
		(statement->kind != FX_SOLE_WRITE || !updates_rows(statement->sole_write)))
		return check_obstacle(write);

	if (statement->estate == NULL || (target = fx_statement_target(statement, write->info)) == NULL)
		return "It is unique, and the statement began before fasthash was loaded.";
	if (statement->upserts &&
		(target->ri_onConflictArbiterIndexes == NIL ||
		 list_member_oid(target->ri_onConflictArbiterIndexes, RelationGetRelid(write->index))))
		return "It is an arbiter of ON CONFLICT.";
	if (!unchanged && (statement->kind != FX_SOLE_WRITE || !updates_rows(statement->sole_write)))
		return check_obstacle(write);

	write->key_columns = fx_key_columns(write->info);
	if (fx_update_assigns(target, statement->estate, write->key_columns))
		return "It is unique, and the statement assigns to a column of its key or predicate.";
	if (fx_has_before_update_trigger(target))
	{
		/* The row that has a new row's key could give it up before the flush. */
		if (!unchanged)
			return "It is unique, and the statement inserts rows while a BEFORE trigger can change the keys of others.";
		write->triggered = target;
	}

	*check_keys = !unchanged || !old_entry_guards_key(write, target);
	return *check_keys ? check_obstacle(write) : NULL;
}

static const char *
obstacle(FxWrite *write, bool unchanged, bool *check_keys)
{
	FxStatement *statement = write->statement;
	const char *reason = NULL;

	if (fx_batch_memory == 0)
		return "fasthash.batch_memory is zero.";
	if (statement == NULL || statement->kind == FX_UNKNOWN_PLAN ||
		(statement->kind == FX_COPY_FROM && statement->copy == NULL))
		return "The statement is not of a kind that fasthash knows.";

	/* Other sessions look for uncommitted rows in these. */
	if (write->index->rd_index->indisexclusion)
		return "It belongs to an exclusion constraint.";
	if (write->index->rd_index->indisunique)
		reason = unique_obstacle(write, unchanged, check_keys);

	if (reason == NULL && statement->upserts && !unchanged)
		reason = upsert_obstacle(statement, write->info);
	return reason ? reason : lasting_obstacles(write)->to_batching;
}

/*
 * May the entries of an INSERT that are batched as decided outlive it, given that
 * its own may?  An AFTER trigger must not act on a row whose key is yet to be checked.
 */
bool
fx_decide_waiting(const FxWrite *write, FxBatchDecision decision)
{
	const ResultRelInfo *target = linitial(write->statement->estate->es_opened_result_relations);

	return decision == FX_BATCH ||
		(decision == FX_BATCH_AND_CHECK && !fx_has_after_insert_trigger(target->ri_RelationDesc));
}

void
fx_explain_refusal(Relation index, const char *reason)
{
	ereport(DEBUG1,
			(errmsg_internal("index \"%s\" is not batched", RelationGetRelationName(index)),
			 errdetail_internal("%s", reason)));
}

/*
 * Decide for the entries that come with the indexUnchanged hint, or for the others.
 * What this leaves in write lasts as long as its IndexInfo.
 */
FxBatchDecision
fx_decide_batching(FxWrite *write, bool unchanged)
{
	MemoryContext caller = MemoryContextSwitchTo(write->info->ii_Context);
	bool		check_keys = false;
	const char *reason = obstacle(write, unchanged, &check_keys);

	MemoryContextSwitchTo(caller);
	if (reason != NULL)
	{
		fx_explain_refusal(write->index, reason);
		return FX_ROW_BY_ROW;
	}
	return check_keys ? FX_BATCH_AND_CHECK : FX_BATCH;
}
