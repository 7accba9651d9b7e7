/*-------------------------------------------------------------------------
 *
 * search.c
 *	  Descending from the root to a tuple's leaf.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/locks.h"
#include "btree/search.h"
#include "compat/compat.h"

/*
 * Return the leaf where key belongs, locked for reading, or InvalidBuffer if
 * the index has no root yet.
 */
static Buffer
descend(Relation index, BTScanInsert key)
{
	Buffer		buffer;

	fx_assert_no_page_locked();
	(void) fx_btree_search(index, NULL, key, &buffer, BT_READ);
	return buffer;
}

/* Return the leaf where a tuple belongs just now, or P_NONE if there is none. */
BlockNumber
fb_find_leaf(Relation index, IndexTuple tuple)
{
	BTScanInsert key = _bt_mkscankey(index, tuple);
	Buffer		buffer = descend(index, key);
	BlockNumber leaf = P_NONE;

	if (BufferIsValid(buffer))
	{
		leaf = BufferGetBlockNumber(buffer);
		_bt_relbuf(index, buffer);
	}
	pfree(key);

	return leaf;
}

/* Is a locked page as a descent expects to find it, and the one for the tuple? */
static inline bool
is_on_course(Relation index, const FbOrder *order, IndexTuple tuple, bool by_key,
			 Page page, uint32 level)
{
	BTPageOpaque opaque = BTPageGetOpaque(page);

	return opaque->btpo_level == level && (P_ISLEAF(opaque) != 0) == (level == 0) &&
		!P_IGNORE(opaque) && !P_INCOMPLETE_SPLIT(opaque) &&
		(level == 0 || PageGetMaxOffsetNumber(page) >= P_FIRSTDATAKEY(opaque)) &&
		(P_RIGHTMOST(opaque) ||
		 !fb_is_past_pivot(index, order, tuple, fb_page_tuple(page, P_HIKEY), by_key));
}

/* Return the last downlink of an internal page that the tuple is past.  The first has no key. */
OffsetNumber
fb_choose_downlink(Relation index, const FbOrder *order, IndexTuple tuple, bool by_key, Page page)
{
	int			past = P_FIRSTDATAKEY(BTPageGetOpaque(page));
	int			beyond = PageGetMaxOffsetNumber(page) + 1;

	while (beyond - past > 1)
	{
		int			middle = (past + beyond) / 2;

		if (fb_is_past_pivot(index, order, tuple, fb_page_tuple(page, middle), by_key))
			past = middle;
		else
			beyond = middle;
	}
	return past;
}

/*
 * Descend as core does, but with our cheaper comparisons, to the tuple's page on
 * the given level, which is locked in the given mode.  Gives up, with nothing
 * locked, wherever there is more to do than follow a downlink: a page can be split
 * or deleted between our leaving its parent and locking it.  stack can be NULL.
 */
static pg_attribute_always_inline Buffer
descend_directly(Relation index, const FbOrder *order, IndexTuple tuple, bool by_key,
				 uint32 last_level, int mode, BTStack *stack)
{
	Buffer		buffer = fx_btree_root(index);
	uint32		level;

	if (!BufferIsValid(buffer))
		return InvalidBuffer;

	/* The root is locked only for reading, so as a leaf it will not do. */
	level = Max(BTPageGetOpaque(BufferGetPage(buffer))->btpo_level, 1);
	for (; is_on_course(index, order, tuple, by_key, BufferGetPage(buffer), level); level--)
	{
		Page		page = BufferGetPage(buffer);
		OffsetNumber downlink;

		if (level == last_level)
			return buffer;

		downlink = fb_choose_downlink(index, order, tuple, by_key, page);
		if (stack != NULL)
		{
			BTStack		step = palloc(sizeof(BTStackData));

			step->bts_blkno = BufferGetBlockNumber(buffer);
			step->bts_offset = downlink;
			step->bts_parent = *stack;
			*stack = step;
		}
		buffer = _bt_relandgetbuf(index, buffer, BTreeTupleGetDownLink(fb_page_tuple(page, downlink)),
								  level == last_level + 1 ? mode : BT_READ);
	}
	_bt_relbuf(index, buffer);
	return InvalidBuffer;
}

/*
 * Return the page of a level that a tuple belongs on or under, or with by_key the
 * first for its key, locked for reading.  Returns InvalidBuffer if the tree is too
 * low, or is being changed along the way.  No page may be locked.
 */
Buffer
fb_try_descent(Relation index, const FbOrder *order, IndexTuple tuple, bool by_key, uint32 level)
{
	fx_assert_no_page_locked();
	return descend_directly(index, order, tuple, by_key, level, BT_READ, NULL);
}

/*
 * Return the leaf for a tuple, or with by_key the first for its key, locked
 * exclusively and with no incomplete split.  *stack is the way there.  No page
 * may be locked, and memory is left to the current context.
 */
Buffer
fb_lock_leaf(Relation index, Relation heap, const FbOrder *order, IndexTuple tuple,
			 bool by_key, BTStack *stack)
{
	Buffer		buffer;

	fx_assert_no_page_locked();
	*stack = NULL;
	buffer = descend_directly(index, order, tuple, by_key, 0, BT_WRITE, stack);
	if (!BufferIsValid(buffer))
	{
		BTScanInsert key = _bt_mkscankey(index, tuple);

		if (by_key)
			key->scantid = NULL;
		*stack = fx_btree_search(index, heap, key, &buffer, BT_WRITE);
	}
	return buffer;
}

/* Return the first entry of a locked leaf whose key is not below the tuple's, or the offset after the last. */
OffsetNumber
fb_find_key(Relation index, const FbOrder *order, IndexTuple tuple, Page page)
{
	int			low = P_FIRSTDATAKEY(BTPageGetOpaque(page));
	int			high = PageGetMaxOffsetNumber(page) + 1;

	while (low < high)
	{
		int			middle = (low + high) / 2;

		if (fb_compare_with_entry(index, order, tuple, fb_page_tuple(page, middle), true) > 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool
holds_tid(IndexTuple entry, ItemPointer tid)
{
	if (!BTreeTupleIsPosting(entry))
		return ItemPointerEquals(&entry->t_tid, tid);

	for (int i = 0; i < BTreeTupleGetNPosting(entry); i++)
	{
		if (ItemPointerEquals(BTreeTupleGetPostingN(entry, i), tid))
			return true;
	}
	return false;
}

/*
 * Return a copy of the entry that has the tuple's key and TID, or NULL if
 * there is none.  The entry may be a posting list.
 */
IndexTuple
fb_find_entry(Relation index, IndexTuple tuple)
{
	BTInsertStateData search = {0};
	IndexTuple	entry = NULL;

	search.itup = tuple;
	search.itemsz = IndexTupleSize(tuple);
	search.itup_key = _bt_mkscankey(index, tuple);
	search.buf = descend(index, search.itup_key);

	if (BufferIsValid(search.buf))
	{
		Page		page = BufferGetPage(search.buf);
		OffsetNumber offset = _bt_binsrch_insert(index, &search);

		if (offset <= PageGetMaxOffsetNumber(page) &&
			_bt_compare(index, search.itup_key, page, offset) == 0 &&
			holds_tid(fb_page_tuple(page, offset), &tuple->t_tid))
			entry = CopyIndexTuple(fb_page_tuple(page, offset));
		_bt_relbuf(index, search.buf);
	}
	pfree(search.itup_key);

	return entry;
}
