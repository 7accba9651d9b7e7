/*-------------------------------------------------------------------------
 *
 * wal.c
 *	  Generic WAL records, written from the byte ranges that changed.
 *
 * GenericXLogFinish() copies and compares whole pages to find what changed,
 * which costs more than the rest of an insert.  The records made here have the
 * same layout, so a server replays them without this library.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/xlog.h"
#include "access/xloginsert.h"
#include "base/wal.h"
#include "compat/compat.h"

/* The data of each block of the record being assembled. */
static char deltas[MAX_GENERIC_XLOG_PAGES][BLCKSZ];

#ifdef USE_ASSERT_CHECKING
/* Each page as it was when it joined the record. */
static PGAlignedBlock originals[MAX_GENERIC_XLOG_PAGES];

/* Fill the space between pd_lower and pd_upper. */
static void
fill_hole(char *page, int byte)
{
	PageHeader	header = (PageHeader) page;

	Assert(header->pd_lower <= header->pd_upper && header->pd_upper <= BLCKSZ);
	memset(page + header->pd_lower, byte, header->pd_upper - header->pd_lower);
}

/*
 * Check that redo would arrive at the page we have, starting from a copy
 * whose hole is zeroed, as a standby's is.  A page that is replaced must come
 * out right whatever its hole had.
 */
static void
check_ranges(const FxWalBlock *block, char *replayed)
{
	PageHeader	header = (PageHeader) block->page;

	fill_hole(replayed, block->replaced ? 0xA5 : 0);
	for (int i = 0; i < block->nranges; i++)
		memcpy(replayed + block->ranges[i].offset,
			   block->page + block->ranges[i].offset, block->ranges[i].length);

	Assert(memcmp(replayed, block->page, header->pd_lower) == 0);
	Assert(memcmp(replayed + header->pd_upper, block->page + header->pd_upper,
				  BLCKSZ - header->pd_upper) == 0);
}
#endif

/*
 * Add an exclusively locked, still unchanged page to the record.  Redo locks
 * the pages in the order in which they are added.
 */
FxWalBlock *
fx_wal_add(FxWal *wal, Buffer buffer)
{
	FxWalBlock *block = &wal->blocks[wal->nblocks];

	Assert(wal->nblocks < MAX_GENERIC_XLOG_PAGES);
	block->buffer = buffer;
	block->page = BufferGetPage(buffer);
	block->image = false;
	block->nranges = 0;
#ifdef USE_ASSERT_CHECKING
	block->replaced = false;
	memcpy(originals[wal->nblocks].data, block->page, BLCKSZ);
#endif
	wal->nblocks++;

	return block;
}

/* Add to the block's ranges the 8-byte words in [from, to) in which contents differs. */
static void
add_changed_ranges(FxWalBlock *block, const char *contents, int from, int to)
{
	const int	word = sizeof(uint64);
	int			offset = TYPEALIGN_DOWN(word, from);

	while (offset < to && !block->image)
	{
		int			start = offset;

		while (offset < to &&
			   memcmp(block->page + offset, contents + offset, word) != 0)
			offset += word;
		if (offset > start)
			fx_wal_range(block, block->page + start, offset - start);
		offset += word;
	}
}

/*
 * Add to the block's ranges what redo needs of contents in [from, to).  What has
 * been in the hole is logged whole: without full_page_writes, redo can start
 * from a page that was written with hints there.
 */
static void
add_replaced_ranges(FxWalBlock *block, const char *contents, int from, int to)
{
	const PageHeaderData *before = (const PageHeaderData *) block->page;
	int			hole_from = Min(Max(before->pd_lower, from), to);
	int			hole_to = Min(Max(before->pd_upper, from), to);

	add_changed_ranges(block, contents, from, hole_from);
	if (hole_from < hole_to)
		fx_wal_range(block, block->page + hole_from, hole_to - hole_from);
	add_changed_ranges(block, contents, hole_to, to);
}

/*
 * In the record's critical section, overwrite the page with contents, hole
 * included, and log the ranges that differ.  This is for rare, large changes.
 * Unless the block is logged as an image, the old page's header must be sound.
 */
void
fx_wal_replace(FxWalBlock *block, const char *contents)
{
	const PageHeaderData *after = (const PageHeaderData *) contents;
	const int	keep = offsetof(PageHeaderData, pd_flags);

	Assert(CritSectionCount > 0);
	if (!block->image)
	{
		add_replaced_ranges(block, contents, keep, after->pd_lower);
		add_replaced_ranges(block, contents, after->pd_upper, BLCKSZ);
	}
#ifdef USE_ASSERT_CHECKING
	block->replaced = true;
#endif

	/* The old LSN decides whether a checkpoint calls for an image. */
	memcpy(block->page + keep, contents + keep, BLCKSZ - keep);
}

/*
 * Copy the block's ranges to delta and return their size, or -1 if an image
 * would be smaller.
 */
static inline int
encode_ranges(const FxWalBlock *block, char *delta)
{
	PageHeader	header = (PageHeader) block->page;
	int			limit = BLCKSZ - (header->pd_upper - header->pd_lower);
	int			size = 0;

	for (int i = 0; i < block->nranges; i++)
	{
		const FxWalRange *range = &block->ranges[i];

		if (size + (int) sizeof(FxWalRange) + range->length > limit)
			return -1;
		memcpy(delta + size, range, sizeof(FxWalRange));
		size += sizeof(FxWalRange);
		memcpy(delta + size, block->page + range->offset, range->length);
		size += range->length;
	}

	return size;
}

/*
 * Dirty the pages, log the record and end the critical section.  The buffers
 * stay locked.
 */
void
fx_wal_finish(FxWal *wal)
{
	for (int i = 0; i < wal->nblocks; i++)
	{
#ifdef USE_ASSERT_CHECKING
		if (!wal->blocks[i].image)
			check_ranges(&wal->blocks[i], originals[i].data);
#endif
		MarkBufferDirty(wal->blocks[i].buffer);
	}

	if (wal->logged)
	{
		XLogRecPtr	lsn;

		XLogBeginInsert();
		for (int i = 0; i < wal->nblocks; i++)
		{
			const FxWalBlock *block = &wal->blocks[i];
			int			size = block->image ? -1 : encode_ranges(block, deltas[i]);

			XLogRegisterBuffer(i, block->buffer,
							   REGBUF_STANDARD |
							   (size < 0 ? REGBUF_FORCE_IMAGE : 0));
			if (size > 0)
				XLogRegisterBufData(i, deltas[i], size);
		}
		lsn = XLogInsert(RM_GENERIC_ID, 0);

		for (int i = 0; i < wal->nblocks; i++)
			PageSetLSN(wal->blocks[i].page, lsn);
	}

	END_CRIT_SECTION();
}

/*
 * Have standbys end the snapshots that could still see rows deleted by
 * transactions up to horizon.  Call this before removing their entries.
 *
 * A generic record cannot raise a recovery conflict.  Btree's page reuse
 * record does nothing else, and names no page.
 */
void
fx_wal_log_conflict(Relation index, Relation heap, TransactionId horizon)
{
	xl_btree_reuse_page record;
	FullTransactionId next;
	uint32		age;

	if (!TransactionIdIsNormal(horizon) || !RelationNeedsWAL(index) ||
		!XLogStandbyInfoActive())
		return;

	next = ReadNextFullTransactionId();
	age = XidFromFullTransactionId(next) - horizon;
	fx_fill_conflict_record(&record, index, heap,
							FullTransactionIdFromU64(U64FromFullTransactionId(next) - age));

	XLogBeginInsert();
	XLogRegisterData((char *) &record, SizeOfBtreeReusePage);
	XLogInsert(RM_BTREE_ID, XLOG_BTREE_REUSE_PAGE);
}
