/*-------------------------------------------------------------------------
 *
 * index.h
 *	  An open fasthash index: its pages, buckets, growth and searches.
 *
 * src/README.md gives the locking rules that these functions rely on.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_INDEX_H
#define FH_INDEX_H

#include "hash/address.h"
#include "hash/entry.h"
#include "hash/search.h"
#include "shared/activity.h"
#include "shared/state.h"
#include "shared/wal.h"

/* A backend credits the metapage with this many entries at a time. */
#define FH_CREDIT				128

/* A hash gets a posting tree from this many entries, and loses it at this. */
#define FH_POST_ENTRIES			(FH_CAPACITY / 2)
#define FH_DISSOLVE_ENTRIES		(FH_CAPACITY / 8)

/* Stands for the depth of a posting root, which no link tells. */
#define FH_ANY_DEPTH			PG_UINT32_MAX

/* How full the fullest bucket may get, in percent of a page. */
#define FH_DEFAULT_FILLFACTOR	95

typedef struct FhOptions
{
	int32		vl_len_;
	int			fillfactor;
} FhOptions;

/* What a backend remembers about an index. */
typedef struct FhState
{
	FxState		base;
	bool		ready;			/* the rest is filled in */
	int64		uncredited;		/* entries not counted, plus a random phase */
	uint32		search_group;	/* where to start looking for a free page */
	FhMeta		meta;			/* possibly stale */
} FhState;

/* One operation's handle on an index. */
typedef struct FhIndex
{
	Relation	rel;
	FhState    *state;
	Relation	heap;			/* NULL if dead entries are not to be shed */
	bool		updating;		/* entries are new versions of existing rows */
	BufferAccessStrategy strategy;
} FhIndex;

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

/* Some of one hash's TIDs: all that it has between low and high. */
typedef struct FhMatches
{
	FhTid	   *tids;
	int			count;
	int			allocated;
	FhTid		low;
	FhTid		high;

	/* While these are unchanged, the entries are the same ones. */
	uint32		bucket;
	uint32		generation;

	MemoryContext context;
	FhTid		few[8];
} FhMatches;

/* Raise index_corrupted, naming the block. */
#define fh_corrupt(index, block, ...) \
	do { \
		fh_report_corruption((index)->rel, block, __VA_ARGS__); \
		pg_unreachable(); \
	} while (0)

/* page.c */
extern void fh_report_corruption(Relation rel, BlockNumber block,
								 const char *detail,...) pg_attribute_printf(3, 4);
extern void fh_init_page(Page page, FhPageKind kind, uint32 owner, uint32 depth);
extern void fh_init_bitmap(Page page, const FhMeta *meta, uint32 group);
extern Buffer fh_read_page(FhIndex *index, BlockNumber block);
extern void fh_check_page(FhIndex *index, Buffer buffer, FhPageKind kind,
						  uint32 owner, uint32 depth);
extern Buffer fh_follow_link(FhIndex *index, BlockNumber from, BlockNumber block,
							 FhPageKind kind, uint32 owner, uint32 depth,
							 int mode);
extern Buffer fh_lock_bitmap(FhIndex *index, uint32 group, int mode);
extern Buffer fh_lock_unused(FhIndex *index, BlockNumber block, int mode);
extern Buffer fh_lock_bucket(FhIndex *index, uint32 hash, int mode);
extern Buffer fh_next_in_chain(FhIndex *index, Buffer bucket, Buffer current,
							   int mode);
extern void fh_begin_change(FxWal *wal, FhIndex *index, Buffer bucket);
extern void fh_enter_change(FxWal *wal);

/* recent.c */
extern Buffer fh_read_bucket_page(FhIndex *index, BlockNumber block, bool search);

/* meta.c */
extern void fh_open(FhIndex *index, Relation rel, Relation heap);
extern Buffer fh_lock_meta(FhIndex *index, int mode);
extern Buffer fh_try_lock_meta(FhIndex *index);
extern BlockNumber fh_check_length(FhIndex *index);
extern bool fh_block_is_slot(const FhMeta *meta, BlockNumber block);
extern void fh_refresh_meta(FhIndex *index);
extern void fh_log_meta_counts(FhIndex *index, FxWalBlock *block);
extern void fh_store_meta_counts(FhIndex *index, Buffer buffer);

/* overflow.c */
extern BlockNumber fh_claim_page(FhIndex *index, Page contents);
extern void fh_free_page(FhIndex *index, Buffer buffer);
extern void fh_copy_bitmap(FhIndex *index, uint32 group, Page copy);
extern bool fh_page_is_claimed(FhIndex *index, BlockNumber block);

/* extend.c */
extern void fh_add_batch(FhIndex *index, Buffer metabuf);
extern void fh_add_step(FhIndex *index, uint32 slot);
extern void fh_reserve_block(FhIndex *index, Buffer buffer);

/* bucket.c */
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

/* counter.c */
extern uint32 fh_buckets_for(Relation rel, double entries);
extern void fh_credit(FhIndex *index, bool bulk);
extern void fh_grow_before(FhIndex *index, int64 incoming);
extern void fh_grow_after(FhIndex *index, int64 added);

/* split.c */
extern bool fh_split(FhIndex *index, int64 incoming, bool wait);

/* shed.c */
extern int	fh_doom_dead(FhIndex *index, BlockNumber block, FhEntry *entries,
						 int count);
extern int	fh_shed_bucket(FhIndex *index, FhBucket *bucket);

/* lookup.c */
extern void fh_matches_init(FhMatches *matches);
extern void fh_matches_release(FhMatches *matches);
extern void fh_matches_enlarge(FhMatches *matches);
extern BlockNumber fh_find_root(FhIndex *index, Buffer bucket, uint32 hash);
extern void fh_find(FhIndex *index, Buffer bucket, uint32 hash, FhTid from,
					bool forward, bool skip_marked, FhMatches *matches);
extern void fh_mark_dead(FhIndex *index, Buffer bucket, uint32 hash,
						 const FhTid *tids, int count);

/* append.c */
extern int	fh_append(FhIndex *index, Buffer bucket, const FhEntry *entries,
					  int count);

static inline void
fh_matches_add(FhMatches *matches, FhTid tid)
{
	if (unlikely(matches->count == matches->allocated))
		fh_matches_enlarge(matches);
	matches->tids[matches->count++] = tid;
}

/* Has a locked bucket kept every entry that it had when matches was read? */
static inline bool
fh_matches_are_current(const FhMatches *matches, Buffer bucket)
{
	const FhPageHead *head = fh_head(BufferGetPage(bucket));

	return head->owner == matches->bucket && head->generation == matches->generation;
}

/* The number of pages that a chain of count entries takes. */
static inline int
fh_chain_pages(int count)
{
	return Max((count + FH_CAPACITY - 1) / FH_CAPACITY, 1);
}

/* Note entries added to bucket chains, or removed from them. */
static inline void
fh_count_entries(FhIndex *index, int64 change)
{
	index->state->uncredited += change;
}

/* Pass whole credits on, and grow the index.  No page may be locked. */
static inline void
fh_settle(FhIndex *index, bool bulk)
{
	if (unlikely((uint64) index->state->uncredited >= FH_CREDIT))
		fh_credit(index, bulk);
}

/* The page number under which SERIALIZABLE locks a hash. */
static inline BlockNumber
fh_predicate_page(uint32 hash)
{
	return hash >> 1;
}

#endif							/* FH_INDEX_H */
