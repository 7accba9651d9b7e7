/*-------------------------------------------------------------------------
 *
 * index.h
 *	  An open fasthash index, and what a backend remembers about it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_INDEX_H
#define FH_INDEX_H

#include "base/activity.h"
#include "base/locks.h"
#include "base/state.h"
#include "base/wal.h"
#include "hash/format/address.h"
#include "hash/format/entry.h"
#include "hash/format/search.h"

/* Defined in hash/handler.c. */
extern const FxMethod fh_method;

/* A backend credits the metapage with this many entries at a time. */
#define FH_CREDIT				128

/* How full the fullest bucket may get, in percent of a page. */
#define FH_DEFAULT_FILLFACTOR	95

/* The order in which pages are locked; see src/README.md. */
typedef enum FhLockRank
{
	FH_RANK_BUFFER = 1,			/* one buffer page */
	FH_RANK_BUCKET,				/* one bucket's first page */
	FH_RANK_OWNED,				/* its other pages; the slot that either
								 * splits into */
	FH_RANK_META,
	FH_RANK_BITMAP,				/* one of them */
	FH_RANK_UNUSED				/* one page that is free, or may be */
} FhLockRank;

static inline FhLockRank
fh_level_rank(FhLevel level)
{
	return level == FH_BUCKET_LEVEL ? FH_RANK_BUCKET : FH_RANK_BUFFER;
}

typedef struct FhOptions
{
	int32		vl_len_;
	int			fillfactor;
	int			method;			/* unused: only dumps need this option */
	bool		write_buffer;	/* takes effect at the next build */
} FhOptions;

/* What a backend remembers about an index. */
typedef struct FhState
{
	FxState		base;
	bool		ready;			/* the rest is filled in */
	int64		uncredited;		/* entries not counted, plus a random phase */
	uint32		search_group;	/* where to start looking for a free page */
	uint64		shape_checked_at;	/* for fx_check_row_shape() */
	FhMeta		meta;			/* as the page was at some time; never scratch */
} FhState;

/* One operation's handle on an index. */
typedef struct FhIndex
{
	Relation	rel;
	FhState    *state;
	Relation	heap;			/* NULL if dead entries are not to be shed */
	bool		updating;		/* entries are new versions of existing rows */
	BufferAccessStrategy strategy;
	BlockNumber freed;			/* pages freed through this handle */
	bool		has_shed;		/* it has taken dead entries from a bucket */
	bool		has_merged;		/* it has written new entries as lists */
} FhIndex;

/* Note entries added to chains or the buffer, or removed from them. */
static inline void
fh_count_entries(FhIndex *index, int64 change)
{
	index->state->uncredited += change;
}

/* The page number under which SERIALIZABLE locks a hash. */
static inline BlockNumber
fh_predicate_page(uint32 hash)
{
	return hash >> 1;
}

#endif							/* FH_INDEX_H */
