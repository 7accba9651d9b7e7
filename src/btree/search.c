/*-------------------------------------------------------------------------
 *
 * search.c
 *	  Finding one entry from the root, with btree's own descent.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "btree/order.h"
#include "btree/search.h"
#include "shared/compat.h"
#include "shared/locks.h"

/*
 * Return the leaf where key belongs, locked for reading, or InvalidBuffer if
 * the index has no root yet.
 */
static Buffer
descend(Relation index, BTScanInsert key)
{
	Buffer		buffer;

	fx_assert_no_page_locked();
	_bt_freestack(fx_btree_search(index, NULL, key, &buffer, BT_READ));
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
