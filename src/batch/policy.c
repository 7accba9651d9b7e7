/*-------------------------------------------------------------------------
 *
 * policy.c
 *	  Whether a statement may batch its entries for an index.
 *
 * Each function whose name ends in _obstacle returns the first thing that stands in
 * the way.  None of them looks at the executor, so fasthash_batching() can ask them
 * about a statement that is not running.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tableam.h"
#include "batch/batch.h"
#include "batch/policy.h"
#include "batch/triggers.h"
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

static FxObstacle
table_obstacle(Relation heap)
{
	if (has_late_constraint(heap))
		return FX_UNIQUE_LATE_CONSTRAINT;

	/* A subscriber can apply rows before they commit. */
	if (is_published(heap))
		return FX_UNIQUE_PUBLISHED;
	return FX_NO_OBSTACLE;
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
	if (write->index->rd_index->indisunique && (found.to_checking = table_obstacle(write->heap)) == FX_NO_OBSTACLE)
		found.to_checking = write->method->batch_ops->obstacle(write->index, true);
	*known = found;
	return known;
}

/*
 * A speculative row that loses its race dies at once, and VACUUM can give its
 * TID to another.  So we must see every check that can make it lose.
 */
static FxObstacle
upsert_obstacle(const FxFacts *facts)
{
	if (!facts->hooked)
		return FX_UPSERT_UNSEEN;
	if (!facts->has_target)
		return FX_UPSERT_ELSEWHERE;
	if (facts->has_exclusion)
		return FX_UPSERT_WITH_EXCLUSION;
	if (facts->has_core_unique)
		return FX_UPSERT_WITH_CORE_INDEX;
	return FX_NO_OBSTACLE;
}

/*
 * For keys that are to be checked at the flush.  A duplicate must still be one by
 * then, and must fail its statement before anybody acts on its row.
 */
static FxObstacle
check_obstacle(const FxWrite *write, const FxFacts *facts)
{
	if (!fx_batch_unique)
		return FX_UNIQUE;
	if (!facts->hooked)
		return FX_UNIQUE_UNSEEN;
	if (facts->kind == FX_SEVERAL_WRITES)
		return FX_UNIQUE_SEVERAL_WRITES;
	if (facts->removes_rows)
		return FX_UNIQUE_ROWS_REMOVED;
	if (facts->kind == FX_COPY_FROM && fx_has_after_insert_trigger(facts->copy_table))
		return FX_UNIQUE_AFTER_TRIGGER;
	return lasting_obstacles(write)->to_checking;
}

/*
 * Is an updated row's old version sure to be in a valid index under the same key,
 * given that the statement assigns to none of the key's columns?  A rival then
 * meets that entry and waits for us, and the new one needs no check.
 */
static bool
old_entry_guards_key(const FxWrite *write, const FxFacts *facts)
{
	return !facts->has_before_trigger && write->heap->rd_tableam == GetHeapamTableAmRoutine();
}

/* For a unique index.  Says in *check_keys whether its keys have to be checked. */
static FxObstacle
unique_obstacle(const FxWrite *write, const FxFacts *facts, bool *check_keys)
{
	bool		only_new_rows = !facts->unchanged && !facts->updates;

	*check_keys = true;
	if (!write->index->rd_index->indimmediate)
		return FX_DEFERRABLE;

	/*
	 * It may lack the old version, and a rival that took the key would fail
	 * the build.
	 */
	if (facts->unchanged && !write->index->rd_index->indisvalid)
		return FX_UNIQUE_INVALID;

	if (!facts->has_target && (facts->upserts || !only_new_rows))
		return FX_UNIQUE_UNSEEN;
	if (facts->is_arbiter)
		return FX_ARBITER;
	if (only_new_rows)
		return check_obstacle(write, facts);

	if (facts->assigns_key)
		return FX_UNIQUE_KEY_ASSIGNED;

	/* The row that has a new row's key could give it up before the flush. */
	if (facts->has_before_trigger && !facts->unchanged)
		return FX_UNIQUE_BEFORE_TRIGGER;

	*check_keys = !facts->unchanged || !old_entry_guards_key(write, facts);
	return *check_keys ? check_obstacle(write, facts) : FX_NO_OBSTACLE;
}

/*
 * Return what keeps such a statement from batching the index, of which write needs
 * no info and no statement.  If nothing does, *check_keys says whether it has to
 * check the keys at the flush.
 */
FxObstacle
fx_find_obstacle(const FxWrite *write, const FxFacts *facts, bool *check_keys)
{
	FxObstacle	obstacle = FX_NO_OBSTACLE;

	*check_keys = false;
	if (fx_batch_memory == 0)
		return FX_NO_MEMORY;
	if (facts->kind == FX_UNKNOWN_PLAN)
		return FX_UNKNOWN_STATEMENT;

	/* Other sessions look for uncommitted rows in these. */
	if (write->index->rd_index->indisexclusion)
		return FX_EXCLUSION;
	if (lasting_obstacles(write)->to_batching != FX_NO_OBSTACLE)
		return lasting_obstacles(write)->to_batching;

	if (write->index->rd_index->indisunique)
		obstacle = unique_obstacle(write, facts, check_keys);
	if (obstacle == FX_NO_OBSTACLE && facts->upserts && !facts->unchanged)
		obstacle = upsert_obstacle(facts);
	return obstacle;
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

/*
 * Decide for the entries that come with the indexUnchanged hint, or for the others.
 * What this leaves in write lasts as long as its IndexInfo.
 */
FxBatchDecision
fx_decide_batching(FxWrite *write, bool unchanged)
{
	MemoryContext caller = MemoryContextSwitchTo(write->info->ii_Context);
	FxFacts		facts;
	FxObstacle	obstacle;
	bool		check_keys;

	fx_gather_facts(write, unchanged, &facts);
	obstacle = fx_find_obstacle(write, &facts, &check_keys);
	MemoryContextSwitchTo(caller);

	if (obstacle != FX_NO_OBSTACLE)
	{
		fx_explain_refusal(write->index, obstacle);
		return FX_ROW_BY_ROW;
	}
	return check_keys ? FX_BATCH_AND_CHECK : FX_BATCH;
}
