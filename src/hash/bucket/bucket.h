/*-------------------------------------------------------------------------
 *
 * bucket.h
 *	  Reading a whole bucket into memory, and writing it back.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_BUCKET_H
#define FH_BUCKET_H

#include "hash/storage/page.h"

/* A copy of a locked bucket's chain. */
typedef struct FhBucket
{
	Buffer		buffer;			/* its first page */
	uint32		number;
	FhEntry    *entries;
	int			nentries;
	int			max_entries;
	BlockNumber *overflow;
	int			noverflow;
	int			max_overflow;
} FhBucket;

extern void fh_put_entries(Page page, int position, const FhEntry *entries,
						   int count);
extern void fh_close_gaps(FxWalBlock *block, const uint16 *gaps, int count);
extern void fh_format_chain_page(Page page, uint32 bucket, uint32 depth,
								 const FhEntry *entries, int count,
								 BlockNumber next);
extern void fh_write_chain(FhIndex *index, Page first, uint32 bucket,
						   const FhEntry *entries, int count);
extern void fh_bucket_load(FhIndex *index, Buffer buffer, FhBucket *bucket);
extern void fh_bucket_add_page(FhIndex *index, Buffer buffer, FhBucket *bucket);
extern void fh_bucket_reserve(FhBucket *bucket, int more);
extern void fh_bucket_drop_doomed(FhBucket *bucket);
extern void fh_bucket_store(FhIndex *index, FhBucket *bucket);
extern void fh_bucket_free_overflow(FhIndex *index, FhBucket *bucket, int keep);
extern void fh_bucket_release(FhBucket *bucket);

/* Copy and check an entry of page, which is that of a locked buffer. */
static inline void
fh_read_entry(FhIndex *index, Buffer buffer, Page page, int position, FhEntry *entry)
{
	entry->hash = fh_hash_at(page, position);
	entry->tid = fh_body(page, position)->tid;
	entry->marked = fh_bit(fh_entry_marks(page), position);
	entry->doomed = false;

	if (unlikely((uint16) entry->hash == 0 ||
				 !(fh_is_row(fh_tid_pack(&entry->tid)) ||
				   (fh_is_pointer(&entry->tid) && fh_head(page)->kind != FH_BUFFER))))
		fh_corrupt(index, BufferGetBlockNumber(buffer), "Entry %d is malformed.", position);
}

/* The number of pages that a chain of count entries takes. */
static inline int
fh_chain_pages(int count)
{
	return Max((count + FH_CAPACITY - 1) / FH_CAPACITY, 1);
}

#endif							/* FH_BUCKET_H */
