/*-------------------------------------------------------------------------
 *
 * cache.c
 *	  The insert cache: which leaf to try, and whether to try at all.
 *
 * The cached block is only a guess, which leaf.c checks each time, so nothing
 * here affects correctness.  A wrong guess costs a descent on top of core's.
 * Hits therefore earn the credit that misses spend, and when that runs out the
 * cache skips some entries, twice as many each time.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/activity.h"
#include "base/locks.h"
#include "btree/cache.h"
#include "btree/leaf.h"
#include "btree/search.h"
#include "compat/compat.h"

#define MAX_CREDIT		32
#define MISS_COST		2
#define MAX_SKIP		255

/*
 * Another writer is taken to be around for this many entries after its last
 * trace, which is to outlast its wait for a processor.
 */
#define CONTENDED_ENTRIES	16384

/* Siblings to try before a descent is the better bet. */
#define MAX_STEPS		2

static inline void
reward(FbCache *cache, int hits)
{
	fx_count(FX_CACHE_HITS, hits);
	cache->contended_for = Max(cache->contended_for - hits, 0);
	cache->credit += hits;
	if (cache->credit >= MAX_CREDIT)
	{
		cache->credit = MAX_CREDIT;
		cache->next_skip = 0;
	}
}

/* Core has to insert this tuple, but the next may well be a hit. */
static inline bool
is_good_guess(FbVerdict verdict)
{
	return verdict == FB_FULL || verdict == FB_BUSY;
}

/* Pay for a miss.  Returns false if that uses up the credit. */
static bool
penalize(FbCache *cache)
{
	if (cache->credit >= MISS_COST)
	{
		cache->credit -= MISS_COST;
		return true;
	}

	cache->leaf = P_NONE;
	cache->credit = 0;
	cache->entries_to_skip = cache->next_skip;
	cache->next_skip = Min(2 * cache->next_skip + 1, MAX_SKIP);
	return false;
}

/* Look at a leaf that we have just locked for traces of another writer. */
void
fb_cache_note_visit(FbCache *cache, Buffer buffer)
{
	if (cache->upper != 0 &&
		(BufferGetBlockNumber(buffer) == cache->leaf ?
		 cache->upper != ((PageHeader) BufferGetPage(buffer))->pd_upper : cache->rightmost))
		cache->contended_for = CONTENDED_ENTRIES;
	cache->upper = 0;
}

static inline void
remember_leaf(FbCache *cache, Page page)
{
	cache->upper = ((PageHeader) page)->pd_upper;
	cache->rightmost = P_RIGHTMOST(BTPageGetOpaque(page));
	cache->lsn = PageGetLSN(page);
}

/* Note that a batch has put entries on a leaf, which is still locked. */
void
fb_cache_note_write(FbCache *cache, Buffer buffer, int entries)
{
	cache->leaf = BufferGetBlockNumber(buffer);
	remember_leaf(cache, BufferGetPage(buffer));
	fx_count(FX_CACHE_HITS, entries);
	cache->contended_for = Max(cache->contended_for - entries, 0);
}

/* Note that the next entry belongs on a locked leaf, which a descent has reached. */
void
fb_cache_note_descent(FbCache *cache, Buffer buffer)
{
	cache->leaf = BufferGetBlockNumber(buffer);
	cache->buffer = buffer;
	cache->lsn = BufferGetLSNAtomic(buffer);
	cache->upper = 0;
	cache->entries_to_skip = 0;
}

/* For an index whose file can have been emptied without our knowing. */
void
fb_cache_forget_leaf(FbCache *cache)
{
	cache->leaf = P_NONE;
	cache->upper = 0;
	cache->lsn = InvalidXLogRecPtr;
	cache->full_of_distinct = false;
}

/* Pin the cached leaf, without a buffer table lookup if it has not moved. */
static inline Buffer
pin_leaf(FbCache *cache, Relation index)
{
	if (!BufferIsValid(cache->buffer) ||
		!ReadRecentBuffer(fx_locator(index), MAIN_FORKNUM, cache->leaf, cache->buffer))
		cache->buffer = ReadBuffer(index, cache->leaf);
	return cache->buffer;
}

/*
 * Try to put the entry on the cached leaf.  If the verdict points to a sibling, that
 * becomes the cached leaf.
 */
static FbVerdict
try_leaf(FbCache *cache, const FbNewEntry *entry)
{
	Buffer		buffer = pin_leaf(cache, entry->index);
	Page		page = BufferGetPage(buffer);
	LocationIndex expected = cache->upper;
	FbVerdict	verdict;

	cache->upper = 0;

	/* Writers that queue for one page are slower than writers that descend. */
	if (!_bt_conditionallockbuf(entry->index, buffer))
	{
		ReleaseBuffer(buffer);
		cache->contended_for = CONTENDED_ENTRIES;
		return FB_BUSY;
	}
	if (expected != 0 && expected != ((PageHeader) page)->pd_upper)
		cache->contended_for = CONTENDED_ENTRIES;

	verdict = fb_leaf_insert(entry, buffer);
	if (verdict == FB_FITS)
		remember_leaf(cache, page);
	else if (verdict == FB_FULL)
		cache->full_of_distinct = !entry->unique && fb_leaf_is_distinct(entry, page);
	else if (verdict == FB_GO_LEFT)
		cache->leaf = BTPageGetOpaque(page)->btpo_prev;
	else if (verdict == FB_GO_RIGHT)
		cache->leaf = BTPageGetOpaque(page)->btpo_next;
	_bt_relbuf(entry->index, buffer);

	return verdict;
}

/* Try the cached leaf and, if recent guesses were good, its neighbors. */
static FbVerdict
try_nearby(FbCache *cache, const FbNewEntry *entry)
{
	FbVerdict	direction = try_leaf(cache, entry);
	FbVerdict	verdict = direction;

	if ((direction != FB_GO_LEFT && direction != FB_GO_RIGHT) || cache->credit == 0)
		return verdict;

	for (int i = 0; i < MAX_STEPS && verdict == direction && cache->leaf != P_NONE; i++)
		verdict = try_leaf(cache, entry);
	return verdict;
}

/*
 * Insert a tuple, or return false if the caller must hand it to core.  If unique
 * is set, it is inserted only if no entry has its key.  No page may be locked.
 */
bool
fb_cache_insert(FbCache *cache, Relation index, const FbOrder *order, IndexTuple tuple,
				bool unique)
{
	FbNewEntry	entry = {index, order, tuple, unique, cache->lsn};
	FbVerdict	verdict;

	fx_assert_no_page_locked();
	if (cache->entries_to_skip > 0)
	{
		cache->entries_to_skip--;
		return false;
	}

	if (cache->leaf != P_NONE)
	{
		verdict = try_nearby(cache, &entry);
		if (likely(verdict == FB_FITS))
		{
			reward(cache, 1);
			return true;
		}
		if (is_good_guess(verdict) || !penalize(cache) || verdict == FB_NOT_OURS)
			return false;
	}

	cache->upper = 0;
	cache->leaf = fb_find_leaf(index, tuple);
	if (cache->leaf == P_NONE)
		return false;

	verdict = try_leaf(cache, &entry);
	if (verdict == FB_FITS)
		fx_count(FX_CACHE_MISSES, 1);
	else if (!is_good_guess(verdict))
		(void) penalize(cache);
	return verdict == FB_FITS;
}
