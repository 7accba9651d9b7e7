/*-------------------------------------------------------------------------
 *
 * move.c
 *	  A move of entries from a buffer page to one bucket.
 *
 * This chooses the entries, and takes them off the buffer page.  append.c adds them
 * to the bucket as it does new ones, and each of its records does both.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/bucket/bucket.h"
#include "hash/bucket/move.h"

/* A buffer page has fewer buckets than this, unless its growth lags. */
#define TALLIES				256

/* About the most hashes that go to a bucket with trees, where each may need a page. */
#define HASHES_AMONG_TREES	128

#define ST_SORT				sort_falling
#define ST_ELEMENT_TYPE		uint16
#define ST_COMPARE(a, b)	((int) *(b) - (int) *(a))
#define ST_SCOPE			static
#define ST_DEFINE
#include "lib/sort_template.h"

static inline int
compare_at(Page page, int a, int b)
{
	FhEntry		first = {fh_hash_at(page, a), fh_body(page, a)->tid};
	FhEntry		second = {fh_hash_at(page, b), fh_body(page, b)->tid};

	return fh_entry_compare(&first, &second);
}

#define ST_SORT				sort_by_entry
#define ST_ELEMENT_TYPE		uint16
#define ST_COMPARE_ARG_TYPE	char
#define ST_COMPARE(a, b, page)	compare_at(page, *(a), *(b))
#define ST_SCOPE			static
#define ST_DEFINE
#include "lib/sort_template.h"

/*
 * Note in tally_of which tally each entry of a full page counts towards, by its
 * bucket.  Returns the highest tally's number.
 */
static uint16
tally_buckets(Page page, uint32 nbuckets, uint16 *tally_of)
{
	uint16		tallies[TALLIES] = {0};
	int			best = 0;

	for (int i = 0; i < FH_CAPACITY; i++)
	{
		tally_of[i] = fh_bucket_of(nbuckets, fh_hash_at(page, i)) % TALLIES;
		tallies[tally_of[i]]++;
	}
	for (int i = 1; i < TALLIES; i++)
	{
		if (tallies[i] > tallies[best])
			best = i;
	}
	return best;
}

/*
 * List, in falling order, the positions of the bucket that has most of a full
 * page's entries.  Those of a few other buckets may be among them.
 */
static int
list_fullest(Page page, uint32 nbuckets, uint16 *positions)
{
	uint16		tally_of[FH_CAPACITY];
	uint16		best = tally_buckets(page, nbuckets, tally_of);
	int			count = 0;

	for (int base = FH_CAPACITY - FH_STRIDE; base >= 0; base -= FH_STRIDE)
	{
		for (uint32 mask = fh_match(tally_of + base, best); mask != 0;)
		{
			int			bit = pg_leftmost_one_pos32(mask);

			positions[count++] = base + bit;
			mask ^= 1U << bit;
		}
	}
	return count;
}

/*
 * Keep to a share of a move's hashes, if they can be too many.  Each goes whole,
 * so that its tree gets its TIDs in order, and its leaves stay full.
 */
static void
thin_out(FhMove *move, const uint16 *tags)
{
	uint16		mask = pg_nextpower2_32(1 + (move->count - 1) / HASHES_AMONG_TREES) - 1;
	uint16		share = tags[move->positions[0]] & mask;
	int			kept = 0;

	for (int i = 0; i < move->count; i++)
	{
		if ((tags[move->positions[i]] & mask) == share)
			move->positions[kept++] = move->positions[i];
	}
	move->count = kept;
}

/*
 * Choose the entries that a full, exclusively locked buffer page is to give away,
 * at least one, and lock their bucket.  The caller holds no other page.
 */
void
fh_move_begin(FhIndex *index, Buffer buffer_page, FhMove *move)
{
	Page		page = BufferGetPage(buffer_page);
	int			listed = list_fullest(page, index->state->meta.nbuckets, move->positions);
	uint32		hash = fh_hash_at(page, move->positions[0]);
	const FhPageHead *bucket;

	fx_assert_page_locked(buffer_page, BUFFER_LOCK_EXCLUSIVE);
	if (!fh_bucket_owns(fh_head(page)->owner, hash))
		fh_corrupt(index, BufferGetBlockNumber(buffer_page),
				   "Entry %d does not belong on buffer page %u.", move->positions[0], fh_head(page)->owner);

	move->owners.buffer_page = buffer_page;
	move->owners.bucket = fh_lock_bucket(index, hash, BUFFER_LOCK_EXCLUSIVE);
	bucket = fh_head(BufferGetPage(move->owners.bucket));

	/* Only now can the bucket not split. */
	move->count = move->done = 0;
	for (int i = 0; i < listed; i++)
	{
		if (fh_bucket_owns(bucket->owner, fh_hash_at(page, move->positions[i])))
			move->positions[move->count++] = move->positions[i];
	}

	move->sorted = (bucket->flags & FH_HAS_POINTERS) != 0;
	if (move->sorted)
	{
		thin_out(move, fh_tags(page));
		sort_by_entry(move->positions, move->count, page);
	}
	for (int i = 0; i < move->count; i++)
		fh_read_entry(index, buffer_page, page, move->positions[i], &move->entries[i]);
}

/*
 * Give a new record the pages of a move to target, and return target's block.
 * Redo locks them as a reader does, and so needs the bucket's first page even if
 * that does not change.
 */
FxWalBlock *
fh_move_add_pages(FxWal *wal, const FhMove *move, Buffer target)
{
	fx_wal_add(wal, move->owners.buffer_page);
	if (target != move->owners.bucket)
		fx_wal_add(wal, move->owners.bucket);
	return fx_wal_add(wal, target);
}

/* An entry that is yet to move may be the one that has filled a gap. */
static void
follow_entry(FhMove *move, int from, int to)
{
	for (int i = move->done; i < move->count; i++)
	{
		if (move->positions[i] == from)
		{
			move->positions[i] = to;
			return;
		}
	}
}

/*
 * Within that record, take the move's next count entries off the buffer page.
 * They have been added from position on to a page that has the given marks.
 *
 * No entry leaves the index, so no generation advances, and marks stay true.
 */
void
fh_move_take(FxWal *wal, FhMove *move, int count, uint8 *marks, int position)
{
	Page		page = wal->blocks[0].page;
	int			last = fh_page_count(page) - 1;
	uint16	   *gaps = move->positions + move->done;
	uint8		kept[FH_CAPACITY / 8];

	for (int i = 0; i < count; i++)
	{
		if (move->entries[move->done + i].marked)
			fh_set_bit(marks, position + i);
	}
	move->done += count;

	if (move->sorted)
		sort_falling(gaps, count);
	memcpy(kept, fh_entry_marks(page), sizeof(kept));
	for (int i = 0; i < count; i++, last--)
	{
		fh_clear_bit(kept, gaps[i]);
		if (fh_bit(kept, last))
			fh_set_bit(kept, gaps[i]);
		fh_clear_bit(kept, last);
		if (move->sorted)
			follow_entry(move, last, gaps[i]);
	}

	fh_close_gaps(&wal->blocks[0], gaps, count);
	memcpy(fh_entry_marks(page), kept, sizeof(kept));
	fx_count(FX_ENTRIES_MOVED, count);
}
