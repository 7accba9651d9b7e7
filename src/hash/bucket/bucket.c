/*-------------------------------------------------------------------------
 *
 * bucket.c
 *	  Reading a whole bucket into memory, and writing it back.
 *
 * Everything changes a bucket this way but an append, and VACUUM's work on
 * a bucket of one page.  The new contents replace the old in one record,
 * however long the chain.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/bucket/bucket.h"
#include "hash/storage/link.h"
#include "hash/storage/overflow.h"
#include "hash/storage/page.h"

/* Store entries on a page from position on, as its last ones.  This logs nothing. */
void
fh_put_entries(Page page, int position, const FhEntry *entries, int count)
{
	for (int i = 0; i < count; i++)
	{
		FhBody	   *body = fh_body(page, position + i);

		fh_tags(page)[position + i] = (uint16) entries[i].hash;
		body->hash_high = entries[i].hash >> 16;
		body->tid = entries[i].tid;
	}
	fh_page_set_count(page, position + count);
}

/*
 * Within a record, remove the entries at count positions of a page, given in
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

/*
 * Initialize page as the one at the given depth of a bucket's chain.  entries
 * and count are those of the whole chain, of which the page gets its part.
 */
void
fh_format_chain_page(Page page, uint32 bucket, uint32 depth,
					 const FhEntry *entries, int count, BlockNumber next)
{
	int			before = depth * FH_CAPACITY;

	fh_init_page(page, depth == 0 ? FH_BUCKET : FH_OVERFLOW, bucket, depth);
	fh_head(page)->next = next;
	if (count > before)
		fh_put_entries(page, 0, entries + before, Min(count - before, FH_CAPACITY));

	for (int i = 0; depth == 0 && i < count; i++)
	{
		if (unlikely(fh_is_pointer(&entries[i].tid)))
			fh_head(page)->flags |= FH_HAS_POINTERS;
	}
}

/*
 * Write a chain's overflow pages to newly claimed blocks, and leave its first
 * page in first.  They are unreachable until the caller logs that.  The caller
 * holds exclusively the bucket that owns the entries.
 */
void
fh_write_chain(FhIndex *index, Page first, uint32 bucket,
			   const FhEntry *entries, int count)
{
	BlockNumber next = InvalidBlockNumber;

	for (int depth = fh_chain_pages(count) - 1; depth > 0; depth--)
	{
		fh_format_chain_page(first, bucket, depth, entries, count, next);
		next = fh_claim_page(index, first);
	}
	fh_format_chain_page(first, bucket, 0, entries, count, next);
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

/* Add a locked page's entries to the copy. */
void
fh_bucket_add_page(FhIndex *index, Buffer buffer, FhBucket *bucket)
{
	Page		page = BufferGetPage(buffer);
	int			count = fh_page_count(page);
	FhEntry    *entry;

	fh_bucket_reserve(bucket, count);
	entry = bucket->entries + bucket->nentries;
	bucket->nentries += count;

	for (int i = 0; i < count; i++)
		fh_read_entry(index, buffer, page, i, entry++);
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
	bucket->noverflow = 0;

	for (Buffer page = buffer; BufferIsValid(page);
		 page = fh_next_in_chain(index, buffer, page, BUFFER_LOCK_SHARE))
	{
		if (page != buffer)
			note_overflow_page(bucket, BufferGetBlockNumber(page));
		fh_bucket_add_page(index, page, bucket);
	}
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
			bucket->entries[i] = bucket->entries[--bucket->nentries];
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

/*
 * Replace the entries of an exclusively locked bucket by those of the copy.
 * The bucket stays locked.
 *
 * A short chain that does not grow is rewritten in place, and needs no disk
 * space.  Load the bucket again before storing it a second time.
 */
void
fh_bucket_store(FhIndex *index, FhBucket *bucket)
{
	PGAlignedBlock pages[MAX_GENERIC_XLOG_PAGES];
	int			reused = fh_chain_pages(bucket->nentries) - 1;
	FxWal		wal;

	fx_assert_page_locked(bucket->buffer, BUFFER_LOCK_EXCLUSIVE);
	if (reused > bucket->noverflow || reused >= MAX_GENERIC_XLOG_PAGES)
	{
		reused = 0;
		fh_write_chain(index, pages[0].data, bucket->number,
					   bucket->entries, bucket->nentries);
	}
	else
	{
		for (int i = 0; i <= reused; i++)
			fh_format_chain_page(pages[i].data, bucket->number, i,
								 bucket->entries, bucket->nentries,
								 i < reused ? bucket->overflow[i] : InvalidBlockNumber);
	}

	fh_begin_change(&wal, index, bucket->buffer);
	for (int i = 0; i < reused; i++)
		fx_wal_add(&wal, lock_overflow_page(index, bucket, i));

	fh_enter_change(&wal);
	fh_head(pages[0].data)->generation = fh_head(wal.blocks[0].page)->generation;
	for (int i = 0; i <= reused; i++)
		fx_wal_replace(&wal.blocks[i], pages[i].data);
	fx_wal_finish(&wal);

	for (int i = 1; i <= reused; i++)
		fx_release_page(wal.blocks[i].buffer);
	fh_bucket_free_overflow(index, bucket, reused);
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
