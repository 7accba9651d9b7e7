/*-------------------------------------------------------------------------
 *
 * announce.c
 *	  Finding the pages that new entries will need, without reading them.
 *
 * Nothing here affects correctness: a leaf can have split by the time that its entries
 * arrive.  But a block that a downlink has led to exists, as an index that we have
 * locked does not shrink.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/announce.h"
#include "btree/announce.h"
#include "btree/form.h"
#include "btree/search.h"
#include "btree/state.h"
#include "btree/write.h"

/* Tuples to pass over when there is no way down to their leaf. */
#define SKIPPED_TUPLES		64

/* Pages of the table to announce for one leaf: for its keys' checks, and for a pass of deletion. */
#define MAX_CHECKED_PAGES	32
#define MAX_DELETION_PAGES	6

/* Is the tuple at a position to the right of a pivot, which can be NULL for none? */
static inline bool
is_past(const FbSorted *sorted, uint32 position, IndexTuple pivot)
{
	IndexTuple	tuple = fb_sorted_tuple(sorted, position);

	return pivot != NULL &&
		fb_is_past_pivot(sorted->index, sorted->order, tuple, pivot, fb_is_checked(sorted, tuple));
}

static IndexTuple
high_key(Page page)
{
	return P_RIGHTMOST(BTPageGetOpaque(page)) ? NULL : fb_page_tuple(page, P_HIKEY);
}

/* Return the position after those, from the given one on, that are not past a pivot. */
static uint32
skip_to_pivot(const FbSorted *sorted, uint32 position, IndexTuple pivot)
{
	if (pivot == NULL)
		return sorted->count;
	do
		position++;
	while (position < sorted->count && !is_past(sorted, position, pivot));
	return position;
}

/*
 * The announce_page of FxBatchOps.  A parent is read once for all its leaves, and
 * copied, since no page may be locked while a read starts.
 */
bool
fb_announce_leaf(const FbSorted *sorted, FbParent *parent, uint32 *position)
{
	Relation	index = sorted->index;
	IndexTuple	tuple = fb_sorted_tuple(sorted, *position);
	bool		by_key = fb_is_checked(sorted, tuple);
	Page		page = parent->copy;
	OffsetNumber downlink;

	if (!parent->valid || is_past(sorted, *position, high_key(page)))
	{
		Buffer		buffer = fb_try_descent(index, sorted->order, tuple, by_key, 1);

		parent->valid = BufferIsValid(buffer);
		if (!parent->valid)
		{
			*position += Min(SKIPPED_TUPLES, sorted->count - *position);
			return false;
		}
		memcpy(page, BufferGetPage(buffer), BLCKSZ);
		_bt_relbuf(index, buffer);
	}

	downlink = fb_choose_downlink(index, sorted->order, tuple, by_key, page);
	*position = skip_to_pivot(sorted, *position, downlink < PageGetMaxOffsetNumber(page) ?
							  fb_page_tuple(page, downlink + 1) : high_key(page));
	return fx_announce(index, BTreeTupleGetDownLink(fb_page_tuple(page, downlink)));
}

/* List rows of a leaf that have the keys of the tuples from first to end, and return their number. */
static int
list_rivals(const FbSorted *sorted, uint32 first, uint32 end, Page page, ItemPointer tids)
{
	int			count = 0;

	for (uint32 position = first; position < Min(end, first + MaxIndexTuplesPerPage); position++)
	{
		IndexTuple	tuple = fb_sorted_tuple(sorted, position);
		OffsetNumber offset = fb_find_key(sorted->index, sorted->order, tuple, page);

		if (offset <= PageGetMaxOffsetNumber(page) &&
			fb_compare_with_entry(sorted->index, sorted->order, tuple, fb_page_tuple(page, offset), true) == 0)
			tids[count++] = *BTreeTupleGetHeapTID(fb_page_tuple(page, offset));
	}
	return count;
}

/* List rows of a leaf that are marked as dead or, with versions, have later ones.  Returns their number. */
static int
list_deletable(Page page, bool versions, ItemPointer tids)
{
	int			last = Min(PageGetMaxOffsetNumber(page), MaxIndexTuplesPerPage);
	int			count = 0;

	for (int offset = P_FIRSTDATAKEY(BTPageGetOpaque(page)); offset <= last; offset++)
	{
		IndexTuple	entry = fb_page_tuple(page, offset);

		if (ItemIdIsDead(PageGetItemId(page, offset)) ||
			(versions && (BTreeTupleIsPosting(entry) ||
						  (offset < last && fb_keys_are_identical(entry, fb_page_tuple(page, offset + 1))))))
			tids[count++] = *BTreeTupleGetHeapTID(entry);
	}
	return count;
}

/* The announce_rows of FxBatchOps.  Deletion starts with the lowest pages of the table. */
void
fb_announce_rows(const FbSorted *sorted, Relation heap, bool updates, uint32 *position)
{
	uint32		first = *position;
	IndexTuple	tuple = fb_sorted_tuple(sorted, first);
	Buffer		buffer = fb_try_descent(sorted->index, sorted->order, tuple, fb_is_checked(sorted, tuple), 0);
	ItemPointerData rivals[MaxIndexTuplesPerPage];
	ItemPointerData deletable[MaxIndexTuplesPerPage];
	int			nrivals = 0;
	int			ndeletable = 0;
	Page		page;

	if (!BufferIsValid(buffer))
	{
		*position += Min(SKIPPED_TUPLES, sorted->count - first);
		return;
	}

	page = BufferGetPage(buffer);
	*position = skip_to_pivot(sorted, first, high_key(page));
	if (sorted->unique && !sorted->guarded)
		nrivals = list_rivals(sorted, first, *position, page, rivals);
	if ((*position - first) * fb_footprint(tuple) > fb_free_space(page))
		ndeletable = list_deletable(page, updates || sorted->unique, deletable);
	_bt_relbuf(sorted->index, buffer);

	(void) fx_announce_rows(heap, rivals, nrivals, MAX_CHECKED_PAGES);
	(void) fx_announce_rows(heap, deletable, ndeletable, MAX_DELETION_PAGES);
}

/* The announce_key of FxBatchOps.  Memory is left to the current context. */
void
fb_announce_key(Relation index, Datum *values, bool *isnull)
{
	const FbOrder *order = &fb_ready_state(index)->order;
	FbSmallTuple small;
	bool		by_key = index->rd_index->indisunique;
	IndexTuple	tuple;
	Buffer		buffer;

	if (!fb_values_are_short(index, values, isnull))
		return;

	/* A new row mostly has the highest TID of its key. */
	tuple = fb_form_tuple(index, values, isnull, &small);
	ItemPointerSet(&tuple->t_tid, MaxBlockNumber, FirstOffsetNumber);
	buffer = fb_try_descent(index, order, tuple, by_key, 1);
	if (BufferIsValid(buffer))
	{
		Page		page = BufferGetPage(buffer);
		IndexTuple	downlink = fb_page_tuple(page, fb_choose_downlink(index, order, tuple, by_key, page));
		BlockNumber leaf = BTreeTupleGetDownLink(downlink);

		_bt_relbuf(index, buffer);
		(void) fx_announce(index, leaf);
	}
	else
		fx_postpone_timing();
}
