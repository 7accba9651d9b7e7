/*-------------------------------------------------------------------------
 *
 * batch.c
 *	  The operations by which the batch layer writes a btree's batch.
 *
 * An entry of the batch is an index tuple.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/activity.h"
#include "base/fault.h"
#include "btree/announce.h"
#include "btree/as_btree.h"
#include "btree/batch.h"
#include "btree/core.h"
#include "btree/merge.h"
#include "btree/search.h"
#include "btree/state.h"
#include "utils/memutils.h"

/* Our part of an FxFlush. */
typedef struct FbFlush
{
	FbMerge		merge;
	FbParent	parent;
} FbFlush;

typedef struct FbLeafCall
{
	FbMerge    *merge;
	uint32	   *position;
	bool		all_written;	/* the result */
} FbLeafCall;

/*
 * Keys are compared under page locks, and starting a query writes all batches.
 * If one of them were this index's, it would wait for itself.
 */
static FxObstacle
obstacle(Relation index, bool check_keys)
{
	return fb_order_runs_queries(index) ? FX_ORDER_RUNS_QUERIES : FX_NO_OBSTACLE;
}

/*
 * Core can fail after it has inserted, when a split does not reach the parent.
 * So a tuple on which it failed is looked up before it is tried again.
 */
static void
look_up_failed_tuple(FxFlush *flush)
{
	FbPending  *pending = &((FbState *) flush->state)->pending;

	if (unlikely(pending->maybe_inserted))
	{
		IndexTuple	tuple = (IndexTuple) (flush->entries->data + pending->failed_tuple);

		if (fb_find_entry(flush->index, tuple) != NULL)
			fx_mark_written(&tuple->t_tid);
		pending->maybe_inserted = false;
	}
}

static void
sort(FxFlush *flush)
{
	FbState    *state = (FbState *) flush->state;
	FxEntries  *entries = flush->entries;
	FbFlush    *ours = palloc(sizeof(FbFlush));
	FbMerge    *merge = &ours->merge;

	look_up_failed_tuple(flush);

	merge->sorted.index = flush->index;
	merge->sorted.order = &state->order;
	merge->sorted.unique = flush->check_keys || flush->guarded;
	merge->sorted.guarded = flush->guarded;
	merge->sorted.tuples = entries->data;
	merge->sorted.items = (FbSortItem *) (entries->data + entries->used);
	fb_sort(&merge->sorted, entries->used);

	merge->heap = flush->heap;
	merge->updates = entries->updates;
	merge->deletion = &state->deletion;
	merge->cache = &state->cache;
	ours->parent.copy = NULL;
	ours->parent.valid = false;
	flush->method_data = ours;
	merge->plan.has_rivals = state->rivals.pages_to_go > 0;
	flush->count = merge->sorted.count;
}

static IndexTuple
tuple_at(const FxFlush *flush, uint32 position)
{
	return fb_sorted_tuple(&((const FbFlush *) flush->method_data)->merge.sorted, position);
}

static ItemPointer
tid_at(const FxFlush *flush, uint32 position)
{
	return &tuple_at(flush, position)->t_tid;
}

static void
merge_leaf(Relation btree, void *arg)
{
	FbLeafCall *call = arg;

	call->merge->sorted.index = btree;
	call->all_written = fb_merge_leaf(call->merge, call->position);
}

static bool
write_page(FxFlush *flush, uint32 *position)
{
	FbLeafCall	call = {&((FbFlush *) flush->method_data)->merge, position};

	fx_fault_point("btree-flush");
	if (fb_must_call_as_btree(flush->index))
		fb_call_as_btree(flush->index, merge_leaf, &call);
	else
		merge_leaf(flush->index, &call);
	call.merge->sorted.index = flush->index;
	return call.all_written;
}

static void
insert_entry(FxFlush *flush, uint32 position)
{
	FbState    *state = (FbState *) flush->state;
	IndexTuple	tuple = tuple_at(flush, position);

	state->pending.failed_tuple = (char *) tuple - flush->entries->data;
	state->pending.maybe_inserted = true;
	fb_insert_by_core(flush->index, flush->heap, &state->cache, tuple,
					  flush->check_keys || flush->guarded ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO,
					  flush->entries->updates);
	fx_fault_point("btree-flush-core");
	state->pending.maybe_inserted = false;
	fx_count(FX_BATCH_CLASHES, 1);
}

static bool
announce_page(FxFlush *flush, uint32 *position)
{
	FbFlush    *ours = flush->method_data;

	if (ours->parent.copy == NULL)
		ours->parent.copy = MemoryContextAlloc(GetMemoryChunkContext(ours), BLCKSZ);
	return fb_announce_leaf(&ours->merge.sorted, &ours->parent, position);
}

static void
announce_rows(FxFlush *flush, uint32 *position)
{
	fb_announce_rows(&((FbFlush *) flush->method_data)->merge.sorted, flush->heap, flush->entries->updates, position);
}

const FxBatchOps fb_batch_ops = {
	.obstacle = obstacle,
	.sort = sort,
	.tid_at = tid_at,
	.write_page = write_page,
	.insert_entry = insert_entry,
	.announce_page = announce_page,
	.announce_rows = announce_rows,
	.announce_key = fb_announce_key,
};
