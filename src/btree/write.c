/*-------------------------------------------------------------------------
 *
 * write.c
 *	  Putting entries on a locked leaf, and logging that.
 *
 * One entry is logged with btree's own record, exactly as core would.  Several
 * share a generic record if that is smaller: it saves their headers, but has to
 * carry each line pointer that moves.
 *
 * The caller holds the leaf exclusively, and has made sure that the entries belong
 * there and fit.  After an error, none was written.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/nbtxlog.h"
#include "access/xlog.h"
#include "access/xloginsert.h"
#include "base/activity.h"
#include "base/locks.h"
#include "base/wal.h"
#include "btree/write.h"
#include "compat/compat.h"
#include "storage/predicate.h"

/* What each kind of record takes, apart from tuples and line pointers. */
#define BTREE_RECORD_SIZE	48
#define GENERIC_RECORD_SIZE	64

/*
 * Insert a tuple at place, and log that with btree's own record.  The leaf
 * stays locked.
 */
static inline void
write_entry(Relation index, Buffer buffer, IndexTuple tuple, OffsetNumber place)
{
	Page		page = BufferGetPage(buffer);
	ItemId		item = PageGetItemId(page, place);
	Size		moved = (char *) page + ((PageHeader) page)->pd_lower - (char *) item;

	START_CRIT_SECTION();
	if (moved > 0)
		memmove(item + 1, item, moved);
	fb_store_tuple(page, tuple, item);
	MarkBufferDirty(buffer);

	if (RelationNeedsWAL(index))
	{
		xl_btree_insert record = {.offnum = place};
		XLogRecPtr	lsn;

		XLogBeginInsert();
		XLogRegisterBuffer(0, buffer, REGBUF_STANDARD);
		XLogRegisterBufData(0, (char *) tuple, IndexTupleSize(tuple));
		XLogRegisterData((char *) &record, SizeOfBtreeInsert);
		lsn = XLogInsert(RM_BTREE_ID, XLOG_BTREE_INSERT_LEAF);
		PageSetLSN(page, lsn);
	}
	else
		fx_btree_set_fake_lsn(index, buffer);
	END_CRIT_SECTION();
}

/*
 * Check for a serializable conflict, and insert a tuple at place.  The leaf
 * stays locked.
 */
void
fb_write_entry(Relation index, Buffer buffer, IndexTuple tuple, OffsetNumber place)
{
	CheckForSerializableConflictIn(index, NULL, BufferGetBlockNumber(buffer));
	write_entry(index, buffer, tuple, place);
}

/*
 * Put sorted additions on a page, within a critical section.  This works from
 * the last one down, so that each line pointer moves once.
 */
static void
put_additions(Page page, const FbAddition *additions, int count)
{
	ItemId		items = PageGetItemId(page, FirstOffsetNumber) - 1;
	int			unmoved = PageGetMaxOffsetNumber(page);

	for (int i = count - 1; i >= 0; i--)
	{
		for (; unmoved >= additions[i].place; unmoved--)
			items[unmoved + i + 1] = items[unmoved];
		fb_store_tuple(page, additions[i].tuple, &items[additions[i].place + i]);
	}
}

/* Put sorted additions on the leaf, and log them in one generic record. */
static void
write_together(Relation index, Buffer buffer, const FbAddition *additions, int count)
{
	char	   *page = BufferGetPage(buffer);
	PageHeader	header = (PageHeader) page;
	char	   *changed = (char *) PageGetItemId(page, additions[0].place);
	int			upper = header->pd_upper;
	FxWal		wal;
	FxWalBlock *block;

	fx_wal_begin(&wal, index);
	block = fx_wal_add(&wal, buffer);
	fx_wal_enter(&wal);
	put_additions(page, additions, count);

	fx_wal_bounds(block);
	fx_wal_range(block, changed, page + header->pd_lower - changed);
	fx_wal_range(block, page + header->pd_upper, upper - header->pd_upper);

	/* The check of generic records would trip over btree's unlogged hints. */
	if (unlikely(wal_consistency_checking[RM_GENERIC_ID]))
		fx_wal_image(block);
	fx_wal_finish(&wal);
	if (!wal.logged)
		fx_btree_set_fake_lsn(index, buffer);
	fx_count(FX_LEAF_MERGES, 1);
}

/*
 * Would one generic record be smaller than a btree record for each addition?
 * It always is if it has to carry an image of the page, as it then needs
 * nothing else.
 */
static bool
is_smaller_together(Relation index, Buffer buffer, const FbAddition *additions, int count)
{
	int			moved = PageGetMaxOffsetNumber(BufferGetPage(buffer)) + 1 - additions[0].place;

	return count > 1 &&
		(GENERIC_RECORD_SIZE + (moved + count) * (int) sizeof(ItemIdData) <= count * BTREE_RECORD_SIZE ||
		 !RelationNeedsWAL(index) || XLogCheckBufferNeedsBackup(buffer));
}

/* Put additions, which are in order, on the leaf.  The caller has tested for conflicts. */
void
fb_write_additions(Relation index, Buffer buffer, const FbAddition *additions, int count)
{
	fx_assert_page_locked(buffer, BUFFER_LOCK_EXCLUSIVE);
	if (is_smaller_together(index, buffer, additions, count))
		write_together(index, buffer, additions, count);
	else
	{
		for (int i = 0; i < count; i++)
			write_entry(index, buffer, additions[i].tuple, additions[i].place + i);
	}
}
