/*-------------------------------------------------------------------------
 *
 * batch.c
 *	  A statement's batch of index tuples: collecting it, and writing it.
 *
 * While the keys ascend, a batch is kept to about a page: more would save no WAL,
 * and entries that arrive late land on leaves that other writers have already
 * filled.  Once they do not, it grows as far as memory allows, so that each leaf
 * gets many entries at once.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/activity.h"
#include "base/fault.h"
#include "batch/batch.h"
#include "btree/as_btree.h"
#include "btree/batch.h"
#include "btree/core.h"
#include "btree/merge.h"
#include "btree/search.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/memutils.h"

/*
 * Ascending tuples are written when they take this many bytes.  Among other
 * writers, they must fit several times into the tenth of a leaf that their
 * splits leave free.
 */
#define SIZE_ALONE		BLCKSZ
#define SIZE_CONTENDED	(BLCKSZ / 64)

/* Comparing only tuples this far apart lets keys pass that are nearly in order. */
#define SAMPLE_DISTANCE	32

/* So are tuples in any order, if they have each key this often. */
#define FEW_KEYS_REPEATS	8

typedef struct FbFlush
{
	FxBatch    *batch;
	FbState    *state;
	Relation	heap;
	IndexUniqueCheck check;
	FbSorted	sorted;
	MemoryContext scratch;		/* reset after each leaf, and each call of
								 * core */
} FbFlush;

/*
 * Keys are compared under page locks, and starting a query writes all batches.
 * If one of them were this index's, it would wait for itself.
 */
const char *
fb_batch_obstacle(Relation index)
{
	return fb_order_runs_queries(index) ? "Comparing its keys may run queries." : NULL;
}

/*
 * Core can fail after it has inserted, when a split does not reach the parent.
 * So a tuple on which it failed is looked up before it is tried again.
 */
static void
settle_doubt(Relation index, FbPending *pending, char *tuples)
{
	if (unlikely(pending->has_doubt))
	{
		IndexTuple	tuple = (IndexTuple) (tuples + pending->doubt);

		if (fb_find_entry(index, tuple) != NULL)
			fb_mark_written(tuple);
		pending->has_doubt = false;
	}
}

static void
hand_to_core(FbFlush *flush, IndexTuple tuple)
{
	FbPending  *pending = &flush->state->pending;

	CHECK_FOR_INTERRUPTS();
	pending->doubt = (char *) tuple - flush->batch->data;
	pending->has_doubt = true;
	fb_insert_by_core(flush->sorted.index, flush->heap, &flush->state->cache, tuple,
					  flush->check, false);
	fx_fault_point("btree-flush-core");
	pending->has_doubt = false;
	fb_mark_written(tuple);
	MemoryContextReset(flush->scratch);
}

/* Write all that does not clash. */
static void
merge_all(FbFlush *flush, FbMerge *merge)
{
	const FbSorted *sorted = &flush->sorted;

	while (merge->next < sorted->count)
	{
		CHECK_FOR_INTERRUPTS();
		fx_fault_point("btree-flush");

		for (uint32 turns = fb_merge_leaf(merge); turns > 0; turns--)
			hand_to_core(flush, fb_sorted_tuple(sorted, merge->next++));
		MemoryContextReset(flush->scratch);
	}
}

/* Give core what the merge has passed over. */
static void
insert_the_rest(FbFlush *flush)
{
	FbSorted   *sorted = &flush->sorted;

	fb_keep_unwritten(sorted);
	fx_count(FX_BATCH_CLASHES, sorted->count);
	for (uint32 i = 0; i < sorted->count; i++)
		hand_to_core(flush, fb_sorted_tuple(sorted, i));
}

static void
sort_and_merge(Relation index, void *arg)
{
	FbFlush    *flush = arg;
	FxBatch    *batch = flush->batch;
	FbMerge    *merge = palloc(sizeof(FbMerge));
	MemoryContext caller;

	settle_doubt(index, &flush->state->pending, batch->data);

	flush->sorted.index = index;
	flush->sorted.order = &flush->state->order;
	flush->sorted.unique = flush->check != UNIQUE_CHECK_NO;
	flush->sorted.tuples = batch->data;
	flush->sorted.items = (FbSortItem *) (batch->data + batch->used);
	fb_sort(&flush->sorted, batch->used);

	merge->sorted = &flush->sorted;
	merge->heap = flush->heap;
	merge->cache = &flush->state->cache;
	merge->ascending = flush->state->pending.ascending;
	merge->next = 0;
	merge->passed_over = false;

	flush->scratch = AllocSetContextCreate(CurrentMemoryContext, "fastbtree merge",
										   ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(flush->scratch);
	merge_all(flush, merge);
	if (merge->passed_over)
		insert_the_rest(flush);
	MemoryContextSwitchTo(caller);
}

/* The FxBatchWriter.  Each tuple tells whether it is written. */
static void
write_batch(Relation index, Relation heap, FxBatch *batch)
{
	FbFlush		flush = {batch, (FbState *) batch->state, heap, fx_batch_unique_check(batch)};

	if (fb_must_call_as_btree(index))
		fb_call_as_btree(index, sort_and_merge, &flush);
	else
		sort_and_merge(index, &flush);
}

static inline bool
is_in_order(Relation index, const FbState *state, Size earlier, Size later)
{
	char	   *tuples = state->base.batch->data;

	return fb_compare_keys(index, &state->order, (IndexTuple) (tuples + earlier),
						   (IndexTuple) (tuples + later),
						   IndexRelationGetNumberOfKeyAttributes(index)) <= 0;
}

/* Look at the newest tuple of a batch that has ascended so far. */
static inline void
watch_order(Relation index, Relation heap, FbState *state, Size offset)
{
	FxBatch    *batch = state->base.batch;
	FbPending  *pending = &state->pending;

	if (batch->entries % SAMPLE_DISTANCE == 0)
	{
		pending->ascending = is_in_order(index, state, pending->sample, offset);
		pending->sample = offset;
	}
	if (batch->used >= (state->cache.contended_for > 0 ? SIZE_CONTENDED : SIZE_ALONE))
	{
		pending->ascending &= is_in_order(index, state, 0, offset);
		if (pending->ascending)
			fx_batch_drain(batch, index, heap);
	}
}

/*
 * Do a batch's tuples have only a few keys among them?  Each key then grows at
 * one end, as ascending keys do, and is better not kept waiting either.
 */
static bool
has_few_keys(const FxBatch *batch)
{
	bool		seen[1024] = {false};
	Size		keys = 0;

	for (Size offset = 0; offset < batch->used && keys * FEW_KEYS_REPEATS <= batch->entries;)
	{
		char	   *tuple = batch->data + offset;
		Size		size = IndexTupleSize((IndexTuple) tuple);
		uint32		hash = hash_bytes((unsigned char *) tuple + FB_DATA_OFFSET, size - FB_DATA_OFFSET);

		keys += !seen[hash % lengthof(seen)];
		seen[hash % lengthof(seen)] = true;
		offset += size;
	}
	return keys * FEW_KEYS_REPEATS <= batch->entries;
}

/*
 * Add a tuple to the index's batch, unless there is no memory for that.  This
 * may write batches, so no page may be locked.
 */
bool
fb_batch_add(Relation index, Relation heap, FbState *state, IndexTuple tuple)
{
	Size		size = IndexTupleSize(tuple);
	char	   *room = fx_batch_reserve(index, &state->base, write_batch, size,
										sizeof(FbSortItem));
	Size		offset;

	if (room == NULL)
		return false;
	fb_copy_tuple(room, tuple, size);

	offset = room - state->base.batch->data;
	if (offset == 0)
	{
		state->pending.sample = 0;
		state->pending.ascending = true;
		state->pending.has_doubt = false;
	}
	if (state->pending.ascending)
		watch_order(index, heap, state, offset);
	if (unlikely(offset < SIZE_ALONE && offset + size >= SIZE_ALONE) &&
		!state->pending.ascending && has_few_keys(state->base.batch))
		fx_batch_drain(state->base.batch, index, heap);
	return true;
}
