/*-------------------------------------------------------------------------
 *
 * bucket.h
 *	  Reading a whole bucket into memory, and writing it back.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_BUCKET_H
#define FH_BUCKET_H

#include "hash/storage/index.h"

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
extern void fh_format_chain_page(Page page, uint32 bucket, uint32 depth,
								 const FhEntry *entries, int count,
								 BlockNumber next);
extern void fh_write_chain(FhIndex *index, Page first, uint32 bucket,
						   const FhEntry *entries, int count);
extern void fh_bucket_load(FhIndex *index, Buffer buffer, FhBucket *bucket);
extern void fh_bucket_reserve(FhBucket *bucket, int more);
extern void fh_bucket_drop_doomed(FhBucket *bucket);
extern void fh_bucket_store(FhIndex *index, FhBucket *bucket);
extern void fh_bucket_free_overflow(FhIndex *index, FhBucket *bucket, int keep);
extern void fh_bucket_release(FhBucket *bucket);

/* The number of pages that a chain of count entries takes. */
static inline int
fh_chain_pages(int count)
{
	return Max((count + FH_CAPACITY - 1) / FH_CAPACITY, 1);
}

#endif							/* FH_BUCKET_H */
