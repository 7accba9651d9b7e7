/*-------------------------------------------------------------------------
 *
 * merge.c
 *	  Merging many new entries into a bucket's lists.
 *
 * A batch can bring a bucket several times as many entries as fit there in plain
 * form.  To append them, and pack the bucket whenever it is full, would write each
 * of them again and again.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/bucket/merge.h"
#include "hash/bucket/posting_insert.h"
#include "hash/bucket/shed.h"
#include "hash/format/sort.h"
#include "hash/storage/link.h"

/*
 * Is a chain too full for count entries to be appended, and short enough for one
 * record?  And are they enough to pay for its rewrite?
 */
static bool
chain_needs_merge(FhIndex *index, Buffer bucket, int count)
{
	int			npages = 0;
	int			nfree = 0;
	int			nlisted = 0;

	for (Buffer buffer = bucket; BufferIsValid(buffer);
		 buffer = fh_next_in_chain(index, bucket, buffer, BUFFER_LOCK_SHARE))
	{
		nfree += fh_free_count(BufferGetPage(buffer));
		nlisted += fh_head(BufferGetPage(buffer))->nlisted;
		npages++;
	}
	return count > nfree && count >= nlisted / FH_LISTED_PER_FREE && npages <= MAX_GENERIC_XLOG_PAGES;
}

/*
 * Add all of count sorted entries to their exclusively locked bucket by rewriting
 * it, or return false if they are better appended.  None of their hashes may have
 * a posting tree, though some may get one.
 *
 * The entries appear in one record, after which nothing can fail.  The bucket
 * stays locked.
 */
bool
fh_merge_into_chain(FhIndex *index, Buffer buffer, const FhEntry *entries, int count)
{
	FhBucket	bucket = {0};
	int			before;

	if (!fh_is_packed(&index->state->meta) || !chain_needs_merge(index, buffer, count) ||
		!(fh_page_has_lists(BufferGetPage(buffer)) || fh_worth_packing(entries, count)))
		return false;

	fh_bucket_load(index, buffer, &bucket);
	fh_shed_bucket(index, &bucket);
	before = bucket.nentries;

	fh_bucket_sort(&bucket);
	fh_bucket_reserve(&bucket, count);
	fh_merge_entries(bucket.entries, before, entries, count);
	bucket.nsorted = bucket.nentries += count;
	bucket.pack = true;
	fh_plant_trees(index, &bucket);
	fh_bucket_store_in_place(index, &bucket);

	fh_count_entries(index, bucket.nentries - before);
	index->has_merged = true;
	fh_bucket_release(&bucket);
	return true;
}
