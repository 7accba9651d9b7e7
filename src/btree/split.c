/*-------------------------------------------------------------------------
 *
 * split.c
 *	  Splitting a leaf to make room for many entries.
 *
 * Core splits a leaf for the one entry that does not fit, so sorted entries would
 * leave every page that they pass half empty.  We know what is coming, and cut
 * where that leaves the left page as full as we want it.  Only old entries move,
 * under btree's own record; core then links the new page to its parent.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xloginsert.h"
#include "base/activity.h"
#include "base/locks.h"
#include "btree/split.h"
#include "compat/compat.h"
#include "miscadmin.h"
#include "storage/predicate.h"

static void
report_damage(Relation index, BlockNumber block, const char *detail)
{
	ereport(ERROR,
			(errcode(ERRCODE_INDEX_CORRUPTED),
			 errmsg("index \"%s\" is corrupted at block %u",
					RelationGetRelationName(index), block),
			 errdetail_internal("%s", detail),
			 errhint("REINDEX the index.")));
}

/* Check that a locked leaf's items can be measured and copied. */
void
fb_check_items(Relation index, Buffer buffer)
{
	Page		page = BufferGetPage(buffer);
	PageHeader	header = (PageHeader) page;
	int			last = PageGetMaxOffsetNumber(page);
	int			unclaimed = header->pd_special - header->pd_upper;

	for (int offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId		item = PageGetItemId(page, offset);
		Size		start = ItemIdGetOffset(item);
		Size		size = ItemIdGetLength(item);

		unclaimed -= size;
		if (unlikely(unclaimed < 0 || size < sizeof(IndexTupleData) ||
					 (start | size) % MAXIMUM_ALIGNOF != 0 || start + size > header->pd_special ||
					 IndexTupleSize(fb_page_tuple(page, offset)) != size ||
					 fb_key_size(fb_page_tuple(page, offset)) > size))
			report_damage(index, BufferGetBlockNumber(buffer),
						  psprintf("Item %d has an impossible size or place.", offset));
	}
}

/*
 * Make a leaf of a high key, if any, and another page's entries from first to
 * last.  They are laid out as redo will lay them out.
 */
static void
form_leaf(Page leaf, IndexTuple high, Page from, int first, int last)
{
	ItemId		item = PageGetItemId(leaf, P_HIKEY);

	_bt_pageinit(leaf, BLCKSZ);
	if (high != NULL)
		fb_store_tuple(leaf, high, item++);
	for (int offset = first; offset <= last; offset++)
		fb_store_tuple(leaf, fb_page_tuple(from, offset), item++);
}

/* Lock the page to the right of a locked leaf, or return invalid if it has none. */
static Buffer
lock_sibling(Relation index, Buffer buffer)
{
	BTPageOpaque opaque = BTPageGetOpaque(BufferGetPage(buffer));
	BlockNumber block = BufferGetBlockNumber(buffer);
	Buffer		sibling;

	if (P_RIGHTMOST(opaque))
		return InvalidBuffer;
	if (opaque->btpo_next == block)
		report_damage(index, block, "The page links to itself.");

	sibling = _bt_getbuf(index, opaque->btpo_next, BT_WRITE);
	if (BTPageGetOpaque(BufferGetPage(sibling))->btpo_prev != block)
		report_damage(index, opaque->btpo_next, "The page does not link back to its left sibling.");
	return sibling;
}

/*
 * Link the two halves of the leaf in buffer.
 *
 * A VACUUM that has passed the new block, but not yet the old, would miss the
 * entries that move.  Its cycle ID on the left page makes it follow the link,
 * and go on up to the page that ends the splits of its time.  The ID is read
 * with both pages locked, so a VACUUM that starts later finds them as we leave
 * them.
 */
static void
link_halves(Relation index, Buffer buffer, Buffer added, Buffer sibling, Page left,
			Page right)
{
	const BTPageOpaqueData *old = BTPageGetOpaque(BufferGetPage(buffer));
	BTPageOpaque lower = BTPageGetOpaque(left);
	BTPageOpaque upper = BTPageGetOpaque(right);

	lower->btpo_prev = old->btpo_prev;
	lower->btpo_next = BufferGetBlockNumber(added);
	lower->btpo_flags = BTP_LEAF | BTP_INCOMPLETE_SPLIT;
	upper->btpo_prev = BufferGetBlockNumber(buffer);
	upper->btpo_next = old->btpo_next;
	upper->btpo_flags = BTP_LEAF;

	lower->btpo_cycleid = upper->btpo_cycleid = _bt_vacuum_cycleid(index);
	if (BufferIsValid(sibling) &&
		BTPageGetOpaque(BufferGetPage(sibling))->btpo_cycleid != upper->btpo_cycleid)
		upper->btpo_flags |= BTP_SPLIT_END;
}

/*
 * Log a split as one whose new item went right: redo then keeps the left page's
 * entries below offset, and takes the right page from the record.
 */
static void
log_split(const Buffer *buffers, int nbuffers, OffsetNumber offset, IndexTuple high)
{
	char	   *right = BufferGetPage(buffers[1]);
	PageHeader	header = (PageHeader) right;
	xl_btree_split record = {.level = 0,.firstrightoff = offset,.newitemoff = offset};
	XLogRecPtr	lsn;

	XLogBeginInsert();
	for (int i = 0; i < nbuffers; i++)
		XLogRegisterBuffer(i, buffers[i], i == 1 ? REGBUF_WILL_INIT : REGBUF_STANDARD);
	XLogRegisterBufData(0, (char *) high, IndexTupleSize(high));
	XLogRegisterBufData(1, right + header->pd_upper, header->pd_special - header->pd_upper);
	XLogRegisterData((char *) &record, SizeOfBtreeSplit);
	lsn = XLogInsert(RM_BTREE_ID, XLOG_BTREE_SPLIT_R);

	for (int i = 0; i < nbuffers; i++)
		PageSetLSN(BufferGetPage(buffers[i]), lsn);
}

/* Copy a page but for its LSN, which decides whether a record needs its image. */
static void
overwrite_page(Buffer buffer, const char *contents)
{
	const Size	keep = sizeof(PageXLogRecPtr);

	memcpy(BufferGetPage(buffer) + keep, contents + keep, BLCKSZ - keep);
}

/*
 * Move the entries after the cut from an exclusively locked leaf to a new page.
 * Either page can be left without entries.
 *
 * The leaf stays locked, with its split marked as incomplete.  The caller is to
 * finish it; after an error or a crash, the next writer to come here will.
 */
void
fb_split(Relation index, Relation heap, Buffer buffer, const FbCut *cut)
{
	Page		page = BufferGetPage(buffer);
	BTPageOpaque opaque = BTPageGetOpaque(page);
	IndexTuple	high = _bt_truncate(index, cut->before, cut->after, _bt_mkscankey(index, cut->after));
	PGAlignedBlock left;
	PGAlignedBlock right;
	Buffer		buffers[3] = {buffer};
	int			nbuffers = P_RIGHTMOST(opaque) ? 2 : 3;

	fx_assert_page_locked(buffer, BUFFER_LOCK_EXCLUSIVE);
	Assert(P_ISLEAF(opaque) && !P_IGNORE(opaque) && !P_INCOMPLETE_SPLIT(opaque));

	form_leaf(left.data, high, page, P_FIRSTDATAKEY(opaque), cut->offset - 1);
	form_leaf(right.data, P_RIGHTMOST(opaque) ? NULL : fb_page_tuple(page, P_HIKEY),
			  page, cut->offset, PageGetMaxOffsetNumber(page));

	/*
	 * The new page comes last, so that no error leaves it behind.  That is
	 * against the order of the links, but core takes a used page only if it
	 * need not wait for it.
	 */
	buffers[2] = lock_sibling(index, buffer);
	buffers[1] = fx_btree_allocate(index, heap);
	link_halves(index, buffer, buffers[1], buffers[2], left.data, right.data);

	START_CRIT_SECTION();
	overwrite_page(buffer, left.data);
	overwrite_page(buffers[1], right.data);
	if (BufferIsValid(buffers[2]))
		BTPageGetOpaque(BufferGetPage(buffers[2]))->btpo_prev = BufferGetBlockNumber(buffers[1]);
	for (int i = 0; i < nbuffers; i++)
		MarkBufferDirty(buffers[i]);
	if (RelationNeedsWAL(index))
		log_split(buffers, nbuffers, cut->offset, high);
	else
	{
		for (int i = 0; i < nbuffers; i++)
			fx_btree_set_fake_lsn(index, buffers[i]);
	}
	END_CRIT_SECTION();

	/* Before anybody can write to the new page. */
	PredicateLockPageSplit(index, BufferGetBlockNumber(buffer), BufferGetBlockNumber(buffers[1]));

	for (int i = 1; i < nbuffers; i++)
		_bt_relbuf(index, buffers[i]);
	fx_count(FX_LEAF_SPLITS, 1);
}
