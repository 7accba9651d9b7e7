/*-------------------------------------------------------------------------
 *
 * collect.c
 *	  Collecting a batch of index tuples, and ending it early where that is better.
 *
 * A batch grows as far as memory allows, so that each leaf gets many entries at
 * once.  While the keys ascend, it is kept to about a page: more would save no WAL.
 *
 * Where an index grows at an end, splits leave full pages behind.  Entries that
 * come too late for those, because another session has gone ahead, split them
 * again and leave them half empty for good.  So beside other loaders, a batch is
 * kept to a few entries for each such end.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "btree/collect.h"
#include "btree/fill.h"
#include "btree/sort.h"
#include "btree/write.h"
#include "utils/memutils.h"

/* Random keys rise this many times in a row once in 40,320. */
#define RISING_TUPLES	8

/* Comparing only tuples this far apart lets keys pass that are nearly in order. */
#define SAMPLE_DISTANCE	32

/* Each table page that others fill counts for so many of ours, up to a limit. */
#define RIVAL_WEIGHT	16
#define MAX_RIVAL_PAGES	256

/* Batches are surveyed at these numbers of tuples, and the powers of two between. */
#define FIRST_SURVEY	16
#define LAST_SURVEY		65536

/* A survey's result holds for this many times the tuples that it saw. */
#define SURVEY_LIFETIME	64

/* Tuples that lie together, on average, at a growing end.  Random keys have 3. */
#define MIN_RUN			6

/*
 * So many bytes may wait for one end among other writers.  They must fit several
 * times into the tenth of a leaf that a split leaves free.
 */
#define SIZE_PER_END	(BLCKSZ / 64)

static inline bool
is_in_order(Relation index, const FbState *state, Size earlier, Size later)
{
	char	   *tuples = state->base.pending->data;

	return fb_compare_keys(index, &state->order, (IndexTuple) (tuples + earlier),
						   (IndexTuple) (tuples + later),
						   IndexRelationGetNumberOfKeyAttributes(index)) <= 0;
}

/* Has each tuple of a batch a higher key than the one before it? */
static bool
rises_throughout(Relation index, const FbState *state)
{
	const FxEntries *batch = state->base.pending;

	for (Size offset = 0, next; (next = offset + IndexTupleSize((IndexTuple) (batch->data + offset))) < batch->used; offset = next)
	{
		if (is_in_order(index, state, next, offset))
			return false;
	}
	return true;
}

/*
 * Look at the newest tuple of a batch that has ascended so far.  Beside other
 * loaders, is_due() limits its size.
 */
static inline void
watch_order(Relation index, FbState *state, Size offset)
{
	FxEntries  *batch = state->base.pending;
	FbPending  *pending = &state->pending;

	if (batch->count % SAMPLE_DISTANCE == 0)
	{
		pending->ascending = is_in_order(index, state, pending->sample, offset);
		pending->sample = offset;
	}

	/*
	 * A flush for the method's sake also ends the waiting, so it takes better
	 * evidence.
	 */
	if (batch->waits && batch->count == RISING_TUPLES && rises_throughout(index, state))
		fx_flush(&state->base, FX_FLUSH_METHOD);
	else if (batch->used >= (state->cache.contended_for > 0 && !batch->waits ? SIZE_PER_END : BLCKSZ) &&
			 batch->count > 1 && state->rivals.pages_to_go == 0)
	{
		pending->ascending &= is_in_order(index, state, 0, offset);
		if (pending->ascending)
			fx_flush(&state->base, FX_FLUSH_METHOD);
	}
}

/* If our rows go on in a fresh table page, others have filled those that they skip. */
static inline void
watch_table(FbRivals *rivals, ItemPointer tid)
{
	BlockNumber block = ItemPointerGetBlockNumberNoCheck(tid);

	if (unlikely(block > rivals->last_block))
	{
		int64		skipped = tid->ip_posid == FirstOffsetNumber ? block - rivals->last_block - 1 : 0;

		rivals->pages_to_go = Min(Max(rivals->pages_to_go - 1, 0) + skipped * RIVAL_WEIGHT, MAX_RIVAL_PAGES);
		rivals->last_block = block;
	}
}

/*
 * Return at how many ends the batch makes its index grow, or 0 if its keys are
 * scattered.  In the order of the index, each end is a run of tuples from the
 * batch's newer half.  Where runs differ in length, the long ones count.
 */
static uint32
count_ends(Relation index, const FbState *state)
{
	FxEntries  *batch = state->base.pending;
	FbSorted	sorted = {.index = index,.order = &state->order,.tuples = batch->data};
	IndexTuple	middle = (IndexTuple) (batch->data + MAXALIGN(batch->used / 2));
	MemoryContext context = AllocSetContextCreate(CurrentMemoryContext, "fasthash survey",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	uint64		wide_repeats = 0;
	uint64		newer = 0;
	uint64		run = 0;
	uint64		squares = 0;	/* of the runs' lengths */

	sorted.items = (FbSortItem *) (batch->data + batch->used);
	fb_sort(&sorted, batch->used);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);

	for (uint32 i = 0; i < sorted.count; i++)
	{
		IndexTuple	tuple = fb_sorted_tuple(&sorted, i);

		wide_repeats += i > 0 && IndexTupleSize(tuple) > SIZE_PER_END &&
			fb_keys_are_identical(tuple, fb_sorted_tuple(&sorted, i - 1));
		if (tuple < middle)
			run = 0;
		else
		{
			squares += 2 * run++ + 1;
			newer++;
		}
	}

	/* A TID that comes too late for its posting list costs a copy of the key. */
	if (wide_repeats * 4 > sorted.count)
		return 1;
	return squares > MIN_RUN * newer ? newer * newer / squares : 0;
}

/* Among other loaders, has the batch as much as may wait for its growing ends? */
static bool
is_due(Relation index, FbState *state)
{
	FxEntries  *batch = state->base.pending;
	FbRivals   *rivals = &state->rivals;

	if (--rivals->entries_to_go <= 0)
	{
		rivals->ends = 0;
		rivals->next_survey = FIRST_SURVEY;
	}

	if (rivals->ends == 0 && batch->count >= rivals->next_survey && batch->count <= LAST_SURVEY)
	{
		rivals->ends = count_ends(index, state);
		rivals->next_survey = 2 * batch->count;
		rivals->entries_to_go = SURVEY_LIFETIME * batch->count;
	}
	return rivals->ends > 0 &&
		batch->used >= (Size) rivals->ends * SIZE_PER_END * Min(100 - fb_options(index)->fillfactor, 10) / 10;
}

/*
 * Add a tuple to the index's batch, unless there is no memory for that.  This
 * may write batches, so no page may be locked.
 */
bool
fb_batch_add(FxWriter *writer, FbState *state, IndexTuple tuple, bool unchanged)
{
	Size		size = IndexTupleSize(tuple);
	char	   *room;
	Size		offset;

	/* Pages that were skipped between batches may have been our own. */
	if (unlikely(state->base.pending == NULL))
		state->rivals.last_block = ItemPointerGetBlockNumber(&tuple->t_tid);
	watch_table(&state->rivals, &tuple->t_tid);

	room = fx_writer_reserve(writer, &tuple->t_tid, unchanged, size, sizeof(FbSortItem));
	if (room == NULL)
		return false;
	fb_copy_tuple(room, tuple, size);

	offset = room - state->base.pending->data;
	if (offset == 0)
	{
		state->pending.sample = 0;
		state->pending.ascending = true;
		state->pending.maybe_inserted = false;
	}
	if (state->pending.ascending)
		watch_order(writer->write.index, state, offset);
	if (unlikely(state->rivals.pages_to_go > 0) && is_due(writer->write.index, state))
		fx_flush(&state->base, FX_FLUSH_METHOD);
	return true;
}
