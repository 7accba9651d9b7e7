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

#define ST_SORT				sort_descending
#define ST_ELEMENT_TYPE		uint16
#define ST_COMPARE(a, b)	((int) *(b) - (int) *(a))
#define ST_SCOPE			static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Compare the entries at two positions of a page, by hash and then TID. */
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
 * Count a full page's entries by bucket number modulo TALLIES.  Stores each
 * entry's remainder in tally_of, and returns the most frequent one.
 */
static uint16
tally_buckets(Page page, uint32 nbuckets, uint16 *tally_of)
{
	uint16		tallies[TALLIES] = {0};
	const FhBody *body = fh_body(page, 0);
	int			best = 0;

	for (int i = 0; i < FH_CAPACITY; i++, body--)
	{
		tally_of[i] = fh_bucket_of(nbuckets, (uint32) body->hash_high << 16 | fh_tags(page)[i]) % TALLIES;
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
 * List, in descending order, the positions of the entries for the bucket that
 * has most of a full page's, and return their number.  Those of a few other
 * buckets may be among them.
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
 * Reduce a move to about HASHES_AMONG_TREES hashes, if it may have more.  A
 * hash keeps all of its entries or none, so that its tree gets its TIDs in
 * order, and its leaves stay full.
 */
static void
limit_hashes(FhMove *move, const uint16 *tags)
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
 * Choose at least one entry to move off a full buffer page, and lock their
 * bucket exclusively.  The caller holds the buffer page exclusively, and no
 * other page.  Both stay locked.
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
		limit_hashes(move, fh_tags(page));
		sort_by_entry(move->positions, move->count, page);
	}
	for (int i = 0; i < move->count; i++)
		fh_read_plain(index, buffer_page, page, move->positions[i], 1, &move->entries[i]);
}

/*
 * Add the pages of a move to a new WAL record, and return the block of target,
 * the page that receives the entries.  Redo locks the pages as a reader does,
 * and so needs the bucket's first page even if that does not change.
 */
FxWalBlock *
fh_move_add_pages(FxWal *wal, const FhMove *move, Buffer target)
{
	fx_wal_add(wal, move->owners.buffer_page);
	if (target != move->owners.bucket)
		fx_wal_add(wal, move->owners.bucket);
	return fx_wal_add(wal, target);
}

/* Note that a page's entry has changed position, in case it is yet to be moved. */
static void
update_position(FhMove *move, int from, int to)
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
 * In the critical section of a move's record, take the next count entries off
 * the buffer page.  The caller has added them from position on to a page whose
 * dead marks are at marks.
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
		sort_descending(gaps, count);
	memcpy(kept, fh_entry_marks(page), sizeof(kept));
	for (int i = 0; i < count; i++, last--)
	{
		fh_clear_bit(kept, gaps[i]);
		if (fh_bit(kept, last))
			fh_set_bit(kept, gaps[i]);
		fh_clear_bit(kept, last);
		if (move->sorted)
			update_position(move, last, gaps[i]);
	}

	fh_close_gaps(&wal->blocks[0], gaps, count);
	memcpy(fh_entry_marks(page), kept, sizeof(kept));
	fx_count(FX_ENTRIES_MOVED, count);
}
