/*-------------------------------------------------------------------------
 *
 * append.c
 *	  Adding entries to a locked bucket.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "base/fault.h"
#include "hash/bucket/append.h"
#include "hash/bucket/merge.h"
#include "hash/bucket/posting_insert.h"
#include "hash/bucket/shed.h"
#include "hash/storage/link.h"
#include "hash/storage/overflow.h"
#include "hash/storage/page.h"
#include "storage/predicate.h"

/* A chain with less room than this, after making what room it can, grows. */
#define MIN_ROOM	16

/*
 * Add an empty page to the end of a loaded chain.  The caller holds the bucket
 * exclusively, and keeps it.  The copy in bucket does not get the new page.
 */
static void
extend_chain(FhIndex *index, const FhBucket *bucket)
{
	Buffer		last = bucket->buffer;
	PGAlignedBlock page;
	BlockNumber added;
	FxWal		wal;
	FxWalBlock *block;

	fh_init_page(page.data, FH_OVERFLOW, bucket->number, bucket->noverflow + 1);
	added = fh_claim_page(index, page.data);

	if (bucket->noverflow > 0)
		last = fh_follow_link(index, BufferGetBlockNumber(bucket->buffer),
							  bucket->overflow[bucket->noverflow - 1], FH_OVERFLOW,
							  bucket->number, bucket->noverflow, BUFFER_LOCK_EXCLUSIVE);

	fx_wal_begin(&wal, index->rel);
	block = fx_wal_add(&wal, last);
	fx_wal_enter(&wal);
	fh_head(block->page)->next = added;
	fx_wal_range(block, &fh_head(block->page)->next, sizeof(BlockNumber));
	fx_wal_finish(&wal);

	if (last != bucket->buffer)
		fx_release_page(last);
}

static bool
has_room(const FhBucket *bucket)
{
	return bucket->nfree >= Max(MIN_ROOM, bucket->nlisted / FH_LISTED_PER_FREE);
}

/*
 * Make room in a full chain, by the cheapest means that gives enough: removing
 * dead entries, moving repeated hashes to posting trees, packing, or adding a page.
 * The caller holds the bucket exclusively, and keeps it.
 */
static pg_noinline void
make_room(FhIndex *index, Buffer buffer)
{
	FhBucket	bucket = {0};

	fh_bucket_load(index, buffer, &bucket);
	fh_shed_bucket(index, &bucket);
	if (!has_room(&bucket) && !fh_post_repeated(index, &bucket) && fh_bucket_choose_packing(index, &bucket))
		fh_bucket_store(index, &bucket);
	if (!has_room(&bucket))
		extend_chain(index, &bucket);
	fh_bucket_release(&bucket);
}

/*
 * Add count entries to an exclusively locked page, in one WAL record.  before
 * is the number that it has now.  Unless move is NULL, the same record takes
 * them off the move's buffer page.  The page stays locked.
 */
static pg_attribute_always_inline void
append_to_page(FhIndex *index, Buffer buffer, int before,
			   const FhEntry *entries, int count, FhMove *move)
{
	FxWal		wal;
	FxWalBlock *block = fh_begin_addition(&wal, index, move, buffer);

	fx_wal_enter(&wal);
	if (before + count > fh_page_span(block->page))
	{
		int			span = TYPEALIGN(FH_STRIDE, before + count);

		/* What leaves the hole is zero on a standby, so it must be here. */
		memset(fh_tags(block->page) + before, 0, (span - before) * sizeof(uint16));
		memset(fh_body(block->page, span - 1), 0, (span - before) * sizeof(FhBody));
		fx_wal_bounds(block);
	}
	fh_put_entries(block->page, before, entries, count);
	fx_wal_range(block, fh_tags(block->page) + before, count * sizeof(uint16));
	fx_wal_range(block, fh_body(block->page, before + count - 1), count * sizeof(FhBody));
	if (move)
		fh_move_take(&wal, move, count, fh_entry_marks(block->page), before);
	else
		fh_count_entries(index, count);
	fx_wal_finish(&wal);
}

/*
 * Add as many entries as fit on the chain's first page that has room, and
 * return their number, or 0 if all pages are full.  Many new entries may instead
 * all be merged into the chain's lists.  The caller holds the bucket
 * exclusively, and keeps it.
 */
static pg_attribute_always_inline int
append_to_chain(FhIndex *index, Buffer bucket, const FhEntry *entries, int count, FhMove *move)
{
	if (unlikely(count >= FH_MIN_MERGE) && move == NULL && fh_merge_into_chain(index, bucket, entries, count))
		return count;

	for (Buffer buffer = bucket; BufferIsValid(buffer);
		 buffer = fh_next_in_chain(index, bucket, buffer, BUFFER_LOCK_EXCLUSIVE))
	{
		int			before = fh_page_count(BufferGetPage(buffer));
		int			room = fh_entry_capacity(BufferGetPage(buffer)) - before;

		if (unlikely(room == 0))
			continue;

		count = Min(count, room);
		append_to_page(index, buffer, before, entries, count, move);
		if (buffer != bucket)
			fx_release_page(buffer);
		return count;
	}
	return 0;
}

/*
 * As append_to_chain(), for a bucket in which some hashes have a posting tree.
 * The entries are sorted.  Either the first goes to its tree, with others for
 * the same leaf, or those before the first that has a tree go to the chain.
 */
static int
append_among_trees(FhIndex *index, Buffer bucket, const FhEntry *entries, int count, FhMove *move)
{
	FhTree		tree = {index, bucket, entries[0].hash};
	int			plain = 0;

	while (plain < count &&
		   (tree.root = fh_find_root(index, bucket, entries[plain].hash)) == InvalidBlockNumber)
		plain += fh_count_repeats(entries + plain, count - plain);

	return plain == 0 ? fh_tree_append(&tree, entries, count, move) :
		append_to_chain(index, bucket, entries, plain, move);
}

/*
 * Add some of count sorted entries, at least the first, to the exclusively
 * locked bucket that owns them all.  Returns how many.  They are written in
 * one record, after which nothing can fail.  A buffer page that has room can
 * stand in for the bucket.
 *
 * Call fh_count_and_split() once the bucket is released.
 */
int
fh_append(FhIndex *index, Buffer bucket, const FhEntry *entries, int count)
{
	int			added;

	fx_assert_page_locked(bucket, BUFFER_LOCK_EXCLUSIVE);

	/*
	 * A reader takes its predicate lock before it locks this page.  So either
	 * we see that lock here, or the reader will see our entry.
	 */
	if (IsolationIsSerializable())
	{
		for (int i = 0; i < count; i += fh_count_repeats(entries + i, count - i))
			CheckForSerializableConflictIn(index->rel, NULL,
										   fh_predicate_page(entries[i].hash));
	}

	for (;;)
	{
		if (unlikely(fh_head(BufferGetPage(bucket))->flags & FH_HAS_POINTERS))
			added = append_among_trees(index, bucket, entries, count, NULL);
		else
			added = append_to_chain(index, bucket, entries, count, NULL);
		if (likely(added > 0))
			break;
		make_room(index, bucket);
	}

	fx_count(FX_INSERTS, added);
	return added;
}

/*
 * Carry out a move that has begun.  Its entries are in the index already, so
 * they are not counted or checked for conflicts.  Should making room give the
 * bucket its first tree, the move ends there, as its entries are not sorted.
 * The move's buffer page and bucket stay locked.
 */
void
fh_append_moved(FhIndex *index, FhMove *move)
{
	Buffer		bucket = move->owners.bucket;
	const FhPageHead *head = fh_head(BufferGetPage(bucket));

	while (move->done < move->count && (move->sorted || !(head->flags & FH_HAS_POINTERS)))
	{
		const FhEntry *entries = move->entries + move->done;
		int			count = move->count - move->done;
		int			added = move->sorted ? append_among_trees(index, bucket, entries, count, move) :
		append_to_chain(index, bucket, entries, count, move);

		if (added == 0)
			make_room(index, bucket);
		else
			fx_fault_point("entries-moved");
	}
}
