/*-------------------------------------------------------------------------
 *
 * cache.c
 *	  The insert cache: which leaf to try, and whether to try at all.
 *
 * The cached block is only a guess, which leaf.c checks each time, so nothing
 * here affects correctness.  A wrong guess costs a descent on top of core's.
 * Hits therefore earn the credit that misses spend, and when that runs out the
 * cache pauses, for twice as long each time.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "btree/fastbtree.h"
#include "btree/leaf.h"
#include "shared/activity.h"

#define MAX_CREDIT		32
#define MISS_COST		2
#define MAX_PAUSE		255

/*
 * Another writer is taken to be around for this many hits after its last
 * trace, which is to outlast its wait for a processor.
 */
#define COMPANY_HITS	16384

/* Siblings to try before a descent is the better bet. */
#define MAX_STEPS		2

static inline void
reward(FbState *state, int hits)
{
	fx_count(FX_CACHE_HITS, hits);
	state->company = Max(state->company - hits, 0);
	state->credit += hits;
	if (state->credit >= MAX_CREDIT)
	{
		state->credit = MAX_CREDIT;
		state->pause = 0;
	}
}

/* Core has to insert this tuple, but the next may well be a hit. */
static inline bool
is_good_guess(FbVerdict verdict)
{
	return verdict == FB_FULL || verdict == FB_BUSY;
}

/* Pay for a miss.  Returns false if that starts a pause. */
static bool
penalize(FbState *state)
{
	if (state->credit >= MISS_COST)
	{
		state->credit -= MISS_COST;
		return true;
	}

	state->leaf = P_NONE;
	state->credit = 0;
	state->paused = state->pause;
	state->pause = Min(2 * state->pause + 1, MAX_PAUSE);
	return false;
}

/* Pin the cached leaf, without a buffer table lookup if it has not moved. */
static inline Buffer
pin_leaf(FbState *state, Relation index)
{
	if (!BufferIsValid(state->buffer) ||
		!ReadRecentBuffer(fx_locator(index), MAIN_FORKNUM, state->leaf, state->buffer))
		state->buffer = ReadBuffer(index, state->leaf);
	return state->buffer;
}

/*
 * Offer the run to the cached leaf.  If the verdict points to a sibling, that
 * becomes the cached leaf.
 */
static FbVerdict
try_leaf(FbState *state, FbRun *run)
{
	Buffer		buffer = pin_leaf(state, run->index);
	Page		page = BufferGetPage(buffer);
	LocationIndex expected = state->upper;
	FbVerdict	verdict;

	state->upper = 0;

	/* Writers that queue for one page are slower than writers that descend. */
	if (!_bt_conditionallockbuf(run->index, buffer))
	{
		ReleaseBuffer(buffer);
		state->company = COMPANY_HITS;
		return FB_BUSY;
	}
	if (expected != 0 && expected != ((PageHeader) page)->pd_upper)
		state->company = COMPANY_HITS;

	verdict = fb_leaf_insert(run, buffer);
	if (verdict == FB_FITS)
	{
		state->upper = ((PageHeader) page)->pd_upper;
		state->lsn = PageGetLSN(page);
	}
	else if (verdict == FB_FULL)
		state->distinct = !run->unique && fb_leaf_is_distinct(run, page);
	else if (verdict == FB_GO_LEFT)
		state->leaf = BTPageGetOpaque(page)->btpo_prev;
	else if (verdict == FB_GO_RIGHT)
		state->leaf = BTPageGetOpaque(page)->btpo_next;
	_bt_relbuf(run->index, buffer);

	return verdict;
}

/* Try the cached leaf and, if recent guesses were good, its neighbors. */
static FbVerdict
try_nearby(FbState *state, FbRun *run)
{
	FbVerdict	direction = try_leaf(state, run);
	FbVerdict	verdict = direction;

	if ((direction != FB_GO_LEFT && direction != FB_GO_RIGHT) || state->credit == 0)
		return verdict;

	for (int i = 0; i < MAX_STEPS && verdict == direction && state->leaf != P_NONE; i++)
		verdict = try_leaf(state, run);
	return verdict;
}

/*
 * Insert some leading tuples of the size bytes given, with one WAL record, and
 * return how many bytes they take.  Zero means that the caller must hand the
 * first tuple to core.  After an error, none was inserted.
 *
 * If unique is set, a tuple is inserted only if no entry has its key.
 */
Size
fb_cache_insert(Relation index, FbState *state, char *tuples, Size size,
				bool unique)
{
	FbRun		run = {index, &state->order, tuples, size, unique, state->lsn};
	FbVerdict	verdict;

	if (state->paused > 0)
	{
		state->paused--;
		return 0;
	}

	if (state->leaf != P_NONE)
	{
		verdict = try_nearby(state, &run);
		if (likely(verdict == FB_FITS))
		{
			reward(state, run.count);
			return run.written;
		}
		if (is_good_guess(verdict) || !penalize(state) || verdict == FB_NOT_OURS)
			return 0;
	}

	state->upper = 0;
	state->leaf = fb_find_leaf(index, (IndexTuple) tuples);
	if (state->leaf == P_NONE)
		return 0;

	verdict = try_leaf(state, &run);
	if (verdict == FB_FITS)
	{
		fx_count(FX_CACHE_MISSES, 1);
		reward(state, run.count - 1);
		return run.written;
	}
	if (!is_good_guess(verdict))
		(void) penalize(state);
	return 0;
}
