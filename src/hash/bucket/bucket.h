/*-------------------------------------------------------------------------
 *
 * bucket.h
 *	  Reading a whole bucket into memory, and writing it back.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_BUCKET_H
#define FH_BUCKET_H

#include "hash/storage/read.h"

/*
 * A rewrite is worth doing again only if it leaves room for one entry in this
 * many listed ones.  That bounds what an insert pays for packing.
 */
#define FH_LISTED_PER_FREE	128

/* Fewer new entries than this are never worth a rewrite of their own. */
#define FH_MIN_MERGE		64

/* A copy of a locked bucket's chain. */
typedef struct FhBucket
{
	Buffer		buffer;			/* its first page */
	uint32		number;
	FhEntry    *entries;
	int			nentries;
	int			max_entries;
	int			nsorted;		/* so many of the first are in order */
	bool		pack;			/* store it with lists */

	/* The pages, as last read or written. */
	int			nlisted;
	int			nfree;			/* plain entries that they have room for */
	BlockNumber *overflow;
	int			noverflow;
	int			max_overflow;
} FhBucket;

extern void fh_close_gaps(FxWalBlock *block, const uint16 *gaps, int count);
extern void fh_bucket_load(FhIndex *index, Buffer buffer, FhBucket *bucket);
extern void fh_bucket_add_page(FhIndex *index, Buffer buffer, FhBucket *bucket);
extern void fh_bucket_reserve(FhBucket *bucket, int more);
extern void fh_bucket_sort(FhBucket *bucket);
extern bool fh_bucket_choose_packing(FhIndex *index, FhBucket *bucket);
extern void fh_bucket_drop_doomed(FhBucket *bucket);
extern void fh_bucket_remove_doomed(FhIndex *index, FhBucket *bucket);
extern void fh_bucket_store(FhIndex *index, FhBucket *bucket);
extern void fh_bucket_store_in_place(FhIndex *index, FhBucket *bucket);
extern void fh_bucket_shorten(FhIndex *index, FhBucket *bucket);
extern void fh_bucket_free_overflow(FhIndex *index, FhBucket *bucket, int keep);
extern void fh_bucket_release(FhBucket *bucket);

#endif							/* FH_BUCKET_H */
