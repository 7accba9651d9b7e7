/*-------------------------------------------------------------------------
 *
 * bucket.c
 *	  Reading a whole bucket into memory, and writing it back.
 *
 * Everything changes a bucket this way but an append, and VACUUM's work on
 * a bucket of one page.  The new contents replace the old in one record,
 * however long the chain.  Only a removal from a chain with lists goes page by
 * page.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/fault.h"
#include "hash/bucket/bucket.h"
#include "hash/bucket/chain.h"
#include "hash/format/sort.h"
#include "hash/storage/link.h"
#include "hash/storage/overflow.h"
#include "hash/storage/page.h"

/*
 * Within a record, remove the entries at count positions of a page without lists, given in
 * descending order.  The i'th gap is filled by the i'th entry from the end.  As
 * entries change places, this clears all of the page's dead marks.
 */
void
fh_close_gaps(FxWalBlock *block, const uint16 *gaps, int count)
{
	Page		page = block->page;
	uint16	   *tags = fh_tags(page);
	int			left = fh_page_count(page) - count;
	int			padding = TYPEALIGN(FH_STRIDE, left) - left;

	/* A few ranges are needed for other things, and too many make an image. */
	bool		tag_by_tag = 2 * count + 4 <= FX_WAL_MAX_RANGES;

	for (int i = 0; i < count; i++)
	{
		int			last = left + count - 1 - i;

		tags[gaps[i]] = tags[last];
		*fh_body(page, gaps[i]) = *fh_body(page, last);
		if (gaps[i] >= left)
			continue;
		if (tag_by_tag)
			fx_wal_range(block, tags + gaps[i], sizeof(uint16));
		fx_wal_range(block, fh_body(page, gaps[i]), sizeof(FhBody));
	}
	if (!tag_by_tag && gaps[count - 1] < left)
		fx_wal_range(block, tags + gaps[count - 1], (left - gaps[count - 1]) * sizeof(uint16));

	memset(tags + left, 0, (char *) fh_body(page, left - 1) - (char *) (tags + left));
	if (padding > 0)
	{
		fx_wal_range(block, tags + left, padding * sizeof(uint16));
		fx_wal_range(block, fh_body(page, left + padding - 1), padding * sizeof(FhBody));
	}
	fh_page_set_count(page, left);
	fx_wal_bounds(block);
}

/* Enlarge the in-memory copy, if need be, so that more entries fit. */
void
fh_bucket_reserve(FhBucket *bucket, int more)
{
	if (bucket->entries && bucket->nentries + more <= bucket->max_entries)
		return;
	bucket->max_entries = Max(2 * bucket->max_entries, bucket->nentries + more);
	bucket->entries = bucket->entries ?
		repalloc(bucket->entries, bucket->max_entries * sizeof(FhEntry)) :
		palloc(bucket->max_entries * sizeof(FhEntry));
}

static void
note_overflow_page(FhBucket *bucket, BlockNumber block)
{
	if (bucket->noverflow == bucket->max_overflow)
	{
		bucket->max_overflow = Max(2 * bucket->max_overflow, 8);
		bucket->overflow = bucket->overflow ?
			repalloc(bucket->overflow, bucket->max_overflow * sizeof(BlockNumber)) :
			palloc(bucket->max_overflow * sizeof(BlockNumber));
	}
	bucket->overflow[bucket->noverflow++] = block;
}

/* Add a page of the chain to the counts of listed entries and of free places. */
static void
count_page(FhBucket *bucket, Page page)
{
	bucket->nlisted += fh_head(page)->nlisted;
	bucket->nfree += fh_free_count(page);
}

/* Add a locked page's entries to the copy. */
void
fh_bucket_add_page(FhIndex *index, Buffer buffer, FhBucket *bucket)
{
	int			count = fh_total_count(BufferGetPage(buffer));

	fh_bucket_reserve(bucket, count);
	fh_read_entries(index, buffer, bucket->entries + bucket->nentries);
	bucket->nentries += count;
}

/*
 * Copy the entries of a locked bucket's chain, or of a buffer page, in their
 * order.  bucket is either zeroed or holds an earlier copy, whose memory is
 * reused.  Only the first page is locked on return, as on entry.
 */
void
fh_bucket_load(FhIndex *index, Buffer buffer, FhBucket *bucket)
{
	fx_assert_page_locked(buffer, BUFFER_LOCK_SHARE);
	bucket->buffer = buffer;
	bucket->number = fh_head(BufferGetPage(buffer))->owner;
	bucket->nentries = 0;
	bucket->nsorted = fh_head(BufferGetPage(buffer))->nlisted;
	bucket->nlisted = bucket->nfree = bucket->noverflow = 0;

	for (Buffer page = buffer; BufferIsValid(page);
		 page = fh_next_in_chain(index, buffer, page, BUFFER_LOCK_SHARE))
	{
		if (page != buffer)
			note_overflow_page(bucket, BufferGetBlockNumber(page));
		count_page(bucket, BufferGetPage(page));
		fh_bucket_add_page(index, page, bucket);
	}
	bucket->pack = bucket->nlisted > 0;
}

void
fh_bucket_sort(FhBucket *bucket)
{
	fh_finish_sorting(bucket->entries, bucket->nsorted, bucket->nentries);
	bucket->nsorted = bucket->nentries;
}

/*
 * Decide whether the copy of a bucket will be stored with lists, and return
 * that.  One that has lists keeps them.
 */
bool
fh_bucket_choose_packing(FhIndex *index, FhBucket *bucket)
{
	if (!bucket->pack && fh_is_packed(&index->state->meta))
		bucket->pack = fh_worth_packing(bucket->entries, bucket->nentries);
	return bucket->pack;
}

/*
 * Remove the doomed entries from the in-memory copy.  The gaps are filled from
 * the end, so that storing the copy changes the fewest bytes.
 */
void
fh_bucket_drop_doomed(FhBucket *bucket)
{
	for (int i = bucket->nentries - 1; i >= 0; i--)
	{
		if (bucket->entries[i].doomed)
		{
			bucket->entries[i] = bucket->entries[--bucket->nentries];
			bucket->nsorted = Min(bucket->nsorted, i);
		}
	}
}

/* Lock the i'th overflow page exclusively.  The caller holds the bucket likewise. */
static Buffer
lock_overflow_page(FhIndex *index, const FhBucket *bucket, int i)
{
	return fh_follow_link(index, BufferGetBlockNumber(bucket->buffer),
						  bucket->overflow[i], FH_OVERFLOW, bucket->number, i + 1,
						  BUFFER_LOCK_EXCLUSIVE);
}

/*
 * Free all but the first keep of the overflow pages that were loaded.  The
 * caller has unlinked them, and has held the bucket exclusively since.
 */
void
fh_bucket_free_overflow(FhIndex *index, FhBucket *bucket, int keep)
{
	while (bucket->noverflow > keep)
		fh_free_page(index, lock_overflow_page(index, bucket, --bucket->noverflow));
}

/* Lay the copy's entries out on the pages of a chain. */
static void
lay_out(FhBucket *bucket, FhChain *chain)
{
	if (bucket->pack)
		fh_bucket_sort(bucket);
	fh_chain_lay_out(chain, bucket->number, bucket->entries, bucket->nentries, bucket->pack);
}

/*
 * Make chain the contents of an exclusively locked bucket, in one record, after
 * which nothing here can fail.  Its first reused overflow pages are overwritten.
 * The others are unlinked, and are for the caller to free.
 */
static void
switch_chain(FhIndex *index, const FhBucket *bucket, FhChain *chain, int reused)
{
	FxWal		wal;

	fx_assert_page_locked(bucket->buffer, BUFFER_LOCK_EXCLUSIVE);
	fh_chain_claim(index, chain, reused + 1);

	fh_begin_change(&wal, index, bucket->buffer);
	for (int i = 0; i < reused; i++)
	{
		fh_head(fh_chain_page(chain, i))->next = bucket->overflow[i];
		fx_wal_add(&wal, lock_overflow_page(index, bucket, i));
	}

	fh_enter_change(&wal);
	fh_head(fh_chain_page(chain, 0))->generation = fh_head(wal.blocks[0].page)->generation;
	for (int i = 0; i <= reused; i++)
		fx_wal_replace(&wal.blocks[i], fh_chain_page(chain, i));
	fx_wal_finish(&wal);

	for (int i = 1; i <= reused; i++)
		fx_release_page(wal.blocks[i].buffer);
}

/* Switch a bucket to chain, free the pages that it no longer has, and note those that it has. */
static void
store_chain(FhIndex *index, FhBucket *bucket, FhChain *chain)
{
	int			reused = Min(chain->npages - 1, bucket->noverflow);

	if (reused >= MAX_GENERIC_XLOG_PAGES)
		reused = 0;
	switch_chain(index, bucket, chain, reused);
	fh_bucket_free_overflow(index, bucket, reused);

	bucket->nlisted = bucket->nfree = 0;
	for (int depth = 0; depth < chain->npages; depth++)
	{
		count_page(bucket, fh_chain_page(chain, depth));
		if (depth > reused)
			note_overflow_page(bucket, fh_head(fh_chain_page(chain, depth - 1))->next);
	}
}

/*
 * Replace the entries of an exclusively locked bucket by those of the copy.
 * The bucket stays locked.
 *
 * A short chain that does not grow is rewritten in place, and needs no disk
 * space.
 */
void
fh_bucket_store(FhIndex *index, FhBucket *bucket)
{
	FhChain		chain = {0};

	lay_out(bucket, &chain);
	store_chain(index, bucket, &chain);
	fh_chain_release(&chain);
}

/*
 * The same for a chain that one record can hold.  It keeps all of its pages, so
 * that nothing can fail once the entries are written.  The copy can then only be
 * released.
 */
void
fh_bucket_store_in_place(FhIndex *index, FhBucket *bucket)
{
	FhChain		chain = {0};

	Assert(bucket->noverflow < MAX_GENERIC_XLOG_PAGES);
	lay_out(bucket, &chain);
	while (chain.npages <= bucket->noverflow)
		fh_chain_add_page(&chain, bucket->number);
	switch_chain(index, bucket, &chain, bucket->noverflow);
	fh_chain_release(&chain);
}

/* As fh_bucket_store(), but only if that makes the chain shorter. */
void
fh_bucket_shorten(FhIndex *index, FhBucket *bucket)
{
	FhChain		chain = {0};

	if (bucket->noverflow == 0)
		return;
	lay_out(bucket, &chain);
	if (chain.npages <= bucket->noverflow)
		store_chain(index, bucket, &chain);
	fh_chain_release(&chain);
}

/* Rewrite an exclusively locked page of a chain without the doomed among its entries.  It stays locked. */
static void
remove_from_page(FhIndex *index, Buffer first, Buffer buffer, const FhEntry *entries)
{
	PGAlignedBlock copy;
	FxWal		wal;
	FxWalBlock *block;

	fh_copy_without_doomed(copy.data, BufferGetPage(buffer), entries);
	fh_begin_change(&wal, index, first);
	block = buffer == first ? &wal.blocks[0] : fx_wal_add(&wal, buffer);

	fh_enter_change(&wal);
	fh_head(copy.data)->generation = fh_head(block->page)->generation;
	fx_wal_replace(block, copy.data);
	fx_wal_finish(&wal);
	fx_fault_point("lists-thinned");
}

/* fh_bucket_remove_doomed(), page by page. */
static void
remove_from_each_page(FhIndex *index, FhBucket *bucket)
{
	const FhEntry *entries = bucket->entries;

	bucket->nentries = bucket->nlisted = bucket->nfree = 0;
	for (int depth = 0; depth <= bucket->noverflow; depth++)
	{
		Buffer		buffer = depth == 0 ? bucket->buffer : lock_overflow_page(index, bucket, depth - 1);
		int			count = fh_total_count(BufferGetPage(buffer));
		int			spared = 0;

		while (spared < count && !entries[spared].doomed)
			spared++;
		if (spared < count)
			remove_from_page(index, bucket->buffer, buffer, entries);
		count_page(bucket, BufferGetPage(buffer));
		if (depth > 0)
			fx_release_page(buffer);

		for (; count > 0; count--, entries++)
		{
			if (!entries->doomed)
				bucket->entries[bucket->nentries++] = *entries;
		}
	}
	bucket->nsorted = fh_head(BufferGetPage(bucket->buffer))->nlisted;
}

/*
 * Remove the doomed entries from an exclusively locked bucket and from its copy,
 * which is otherwise as it was loaded.  The chain never gets longer, and the
 * bucket stays locked.
 */
void
fh_bucket_remove_doomed(FhIndex *index, FhBucket *bucket)
{
	if (bucket->nlisted > 0)
		remove_from_each_page(index, bucket);
	else
	{
		fh_bucket_drop_doomed(bucket);
		fh_bucket_store(index, bucket);
	}
}

/* Free the copy's memory.  The bucket stays locked. */
void
fh_bucket_release(FhBucket *bucket)
{
	if (bucket->entries)
		pfree(bucket->entries);
	if (bucket->overflow)
		pfree(bucket->overflow);
}
