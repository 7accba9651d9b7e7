/*-------------------------------------------------------------------------
 *
 * ahead.c
 *	  Reading ahead for a scan that looks up a list of hashes.
 *
 * The buckets are announced first.  Some way behind that, each hash is looked up and its
 * rows are announced; and some way behind that comes the scan itself.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/bucket/announce.h"
#include "hash/scan/ahead.h"

/* A bitmap's rows are not read before it is complete, so there has to be an end. */
#define MAX_BITMAP_PAGES	1024

struct FhScanAhead
{
	FhIndex    *index;
	const uint32 *hashes;		/* ascending */
	int			count;
	Relation	heap;			/* NULL in a bitmap scan */
	int			bitmap_pages;	/* that are left to announce */
	FxLookahead buckets;
	FxLookahead rows;
};

/* An FxAnnouncer. */
static bool
announce_bucket(void *arg, uint64 *position)
{
	FhScanAhead *ahead = arg;
	uint32		hash = ahead->hashes[*position];
	uint32		bucket = fh_bucket_of(ahead->index->state->meta.nbuckets, hash);

	do
		(*position)++;
	while (*position < (uint64) ahead->count && fh_bucket_owns(bucket, ahead->hashes[*position]));
	return fh_announce_owners(ahead->index, hash);
}

/*
 * The server reads ahead for a bitmap by itself.  But before PostgreSQL 18 that is one
 * page by default, and from 18 on no more than its share of shared_buffers lets it pin.
 */
static void
announce_bitmap_rows(FhScanAhead *ahead, uint32 hash)
{
	/* The executor has locked the table. */
	Relation	heap = RelationIdGetRelation(ahead->index->rel->rd_index->indrelid);

	ahead->bitmap_pages -= fh_announce_matches(ahead->index, heap, hash);
	RelationClose(heap);
}

/* An FxAnnouncer.  Each step counts, so that a scan that ends early has not read much in vain. */
static bool
announce_rows(void *arg, uint64 *position)
{
	FhScanAhead *ahead = arg;
	uint32		hash = ahead->hashes[*position];

	fx_look_ahead(&ahead->buckets, (*position)++);
	if (ahead->heap != NULL)
		(void) fh_announce_matches(ahead->index, ahead->heap, hash);
	else if (ahead->bitmap_pages > 0)
		announce_bitmap_rows(ahead, hash);
	return true;
}

/* The hashes must stay as they are until the result, which is allocated in context, is freed. */
FhScanAhead *
fh_scan_ahead_begin(IndexScanDesc desc, FhIndex *index, const uint32 *hashes, int count, MemoryContext context)
{
	FhScanAhead *ahead = MemoryContextAlloc(context, sizeof(FhScanAhead));

	ahead->index = index;
	ahead->hashes = hashes;
	ahead->count = count;
	ahead->heap = desc->heapRelation;
	ahead->bitmap_pages = MAX_BITMAP_PAGES;
	fx_lookahead_init(&ahead->buckets, index->rel, announce_bucket, ahead, count);
	fx_lookahead_init(&ahead->rows, index->rel, announce_rows, ahead, count);
	return ahead;
}

/* Called before the scan looks up the hash at a position.  No page may be locked. */
void
fh_scan_look_ahead(FhScanAhead *ahead, int position)
{
	fx_look_ahead(&ahead->rows, position);
}
