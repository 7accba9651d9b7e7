/*-------------------------------------------------------------------------
 *
 * collect.c
 *	  Collecting a batch of index tuples, and ending it early where that is better.
 *
 * While the keys ascend, a batch is kept to about a page: more would save no WAL,
 * and entries that arrive late land on leaves that other writers have already
 * filled.  Once they do not, it grows as far as memory allows, so that each leaf
 * gets many entries at once.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "btree/collect.h"
#include "btree/sort.h"
#include "btree/write.h"
#include "common/hashfn.h"

/*
 * Ascending tuples are written when they take this many bytes.  Among other
 * writers, they must fit several times into the tenth of a leaf that their
 * splits leave free.
 */
#define SIZE_ALONE		BLCKSZ
#define SIZE_CONTENDED	(BLCKSZ / 64)

/* Random keys rise this many times in a row once in 40,320. */
#define RISING_TUPLES	8

/* Comparing only tuples this far apart lets keys pass that are nearly in order. */
#define SAMPLE_DISTANCE	32

/* So are tuples in any order, if they have each key this often. */
#define FEW_KEYS_REPEATS	8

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

/* Look at the newest tuple of a batch that has ascended so far. */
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
	else if (batch->used >= (state->cache.contended_for > 0 && !batch->waits ? SIZE_CONTENDED : SIZE_ALONE))
	{
		pending->ascending &= is_in_order(index, state, 0, offset);
		if (pending->ascending)
			fx_flush(&state->base, FX_FLUSH_METHOD);
	}
}

/*
 * Do a batch's tuples have only a few keys among them?  Each key then grows at
 * one end, as ascending keys do, and is better not kept waiting either.
 */
static bool
has_few_keys(const FxEntries *batch)
{
	bool		seen[1024] = {false};
	Size		keys = 0;

	for (Size offset = 0; offset < batch->used && keys * FEW_KEYS_REPEATS <= batch->count;)
	{
		char	   *tuple = batch->data + offset;
		Size		size = IndexTupleSize((IndexTuple) tuple);
		uint32		hash = hash_bytes((unsigned char *) tuple + FB_DATA_OFFSET, size - FB_DATA_OFFSET);

		keys += !seen[hash % lengthof(seen)];
		seen[hash % lengthof(seen)] = true;
		offset += size;
	}
	return keys * FEW_KEYS_REPEATS <= batch->count;
}

/*
 * Add a tuple to the index's batch, unless there is no memory for that.  This
 * may write batches, so no page may be locked.
 */
bool
fb_batch_add(FxWriter *writer, FbState *state, IndexTuple tuple, bool unchanged)
{
	Size		size = IndexTupleSize(tuple);
	char	   *room = fx_writer_reserve(writer, &tuple->t_tid, unchanged, size, sizeof(FbSortItem));
	Size		offset;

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
	if (unlikely(offset < SIZE_ALONE && offset + size >= SIZE_ALONE) &&
		!state->pending.ascending && has_few_keys(state->base.pending))
		fx_flush(&state->base, FX_FLUSH_METHOD);
	return true;
}
