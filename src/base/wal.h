/*-------------------------------------------------------------------------
 *
 * wal.h
 *	  Generic WAL records, written from the byte ranges that changed.
 *
 * Every change to a page follows this pattern:
 *
 * 	fx_wal_begin(&wal, index);
 * 	block = fx_wal_add(&wal, buffer);	-- each page, in lock order
 * 	fx_wal_enter(&wal);					-- nothing may fail from here
 * 	... change the page, and list each change with fx_wal_range() ...
 * 	fx_wal_finish(&wal);
 *
 * The caller holds every buffer exclusively throughout, and starts no other
 * record meanwhile.  Redo zeroes the hole between pd_lower and pd_upper, so a
 * byte that leaves the hole must either be zero or be listed.  If it can have
 * held a hint, it must be listed: redo zeroes the hole only after its changes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_WAL_H
#define FX_WAL_H

#include "access/generic_xlog.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

/* A page with more ranges than this is logged as an image. */
#define FX_WAL_MAX_RANGES	128

/* Laid out as redo expects it in front of each run of bytes. */
typedef struct FxWalRange
{
	uint16		offset;
	uint16		length;
} FxWalRange;

typedef struct FxWalBlock
{
	Buffer		buffer;
	Page		page;
	bool		image;			/* log the whole page, not the ranges */
#ifdef USE_ASSERT_CHECKING
	bool		replaced;		/* by fx_wal_replace() */
#endif
	int			nranges;
	FxWalRange	ranges[FX_WAL_MAX_RANGES];
} FxWalBlock;

typedef struct FxWal
{
	bool		logged;
	int			nblocks;
	FxWalBlock	blocks[MAX_GENERIC_XLOG_PAGES];
} FxWal;

extern FxWalBlock *fx_wal_add(FxWal *wal, Buffer buffer);
extern void fx_wal_replace(FxWalBlock *block, const char *contents);
extern void fx_wal_finish(FxWal *wal);
extern void fx_wal_log_conflict(Relation index, Relation heap,
								TransactionId horizon);

/* Start an empty record.  Until fx_wal_enter(), it can simply be abandoned. */
static inline void
fx_wal_begin(FxWal *wal, Relation index)
{
	wal->logged = RelationNeedsWAL(index);
	wal->nblocks = 0;
}

/* Start the critical section that fx_wal_finish() ends. */
static inline void
fx_wal_enter(FxWal *wal)
{
	Assert(wal->nblocks > 0);
	START_CRIT_SECTION();
}

/* Log the page whole, as a new page must be. */
static inline void
fx_wal_image(FxWalBlock *block)
{
	block->image = true;
}

/*
 * Log a range of the page's bytes.  They are read when the record is finished,
 * so this may come before or after the change.
 */
static inline void
fx_wal_range(FxWalBlock *block, const void *start, Size length)
{
	Size		offset = (const char *) start - (const char *) block->page;

	Assert(offset + length <= BLCKSZ);
	if (unlikely(block->nranges == FX_WAL_MAX_RANGES))
		block->image = true;
	else
	{
		block->ranges[block->nranges].offset = offset;
		block->ranges[block->nranges++].length = length;
	}
}

/* Log pd_lower and pd_upper. */
static inline void
fx_wal_bounds(FxWalBlock *block)
{
	fx_wal_range(block, &((PageHeader) block->page)->pd_lower,
				 2 * sizeof(LocationIndex));
}

#endif							/* FX_WAL_H */
