/*-------------------------------------------------------------------------
 *
 * leaf.c
 *	  Adding an entry to a leaf that was not reached from the root.
 *
 * Nothing is assumed about the page: it alone must prove that an entry belongs
 * there.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "btree/leaf.h"
#include "btree/write.h"

/*
 * Does the page have btree's layout?  A split that failed can leave its new
 * page zeroed.
 */
static inline bool
is_btree_page(Page page)
{
	return !PageIsNew(page) &&
		PageGetSpecialSize(page) == MAXALIGN(sizeof(BTPageOpaqueData));
}

/* Is the page a leaf that has entries, and is neither deleted nor half-dead? */
static bool
is_live_leaf(Page page)
{
	BTPageOpaque opaque;

	if (!is_btree_page(page))
		return false;

	opaque = BTPageGetOpaque(page);
	return P_ISLEAF(opaque) && !P_IGNORE(opaque) &&
		PageGetMaxOffsetNumber(page) >= P_FIRSTDATAKEY(opaque);
}

/*
 * Is an exclusively locked leaf sure to be part of the tree?  A split that
 * fails to read the next page to the right leaves its new page filled in, but
 * with nothing that links to it.
 *
 * Locking the left sibling goes against btree's lock order, so we return false
 * rather than wait for it.  The sibling does not stay locked.
 */
static bool
is_linked(const FbNewEntry *entry, Buffer buffer)
{
	Page		page = BufferGetPage(buffer);
	BTPageOpaque opaque = BTPageGetOpaque(page);
	Buffer		left;
	bool		linked = false;

	if (P_RIGHTMOST(opaque) || P_LEFTMOST(opaque) ||
		(!XLogRecPtrIsInvalid(entry->last_lsn) && PageGetLSN(page) == entry->last_lsn))
		return true;

	left = ReadBuffer(entry->index, opaque->btpo_prev);
	if (_bt_conditionallockbuf(entry->index, left))
	{
		page = BufferGetPage(left);
		linked = is_btree_page(page) &&
			BTPageGetOpaque(page)->btpo_next == BufferGetBlockNumber(buffer);
		_bt_unlockbuf(entry->index, left);
	}
	ReleaseBuffer(left);

	return linked;
}

/*
 * Find the entry's place on a live leaf, by a search that widens from the last
 * entry.  If it fits, *offset is set.
 */
static pg_attribute_always_inline FbVerdict
find_place(const FbNewEntry *entry, Page page, int *offset)
{
	BTPageOpaque opaque = BTPageGetOpaque(page);
	int			first = P_FIRSTDATAKEY(opaque);
	int			last = PageGetMaxOffsetNumber(page);
	int			below = first - 1;
	int			above = last + 1;
	int			probe = last;

	for (int step = 1; above - below > 1; step *= 2)
	{
		int			result;

		if (probe <= below || probe >= above)
			probe = (below + above) / 2;

		result = fb_compare_with_entry(entry->index, entry->order, entry->tuple,
									   fb_page_tuple(page, probe), entry->unique);
		if (result == 0)
			return FB_NOT_OURS;
		if (result > 0)
			below = probe;
		else
			above = probe;
		probe += result * step;
	}

	if (below < first)
		return FB_GO_LEFT;
	if (above > last && !P_RIGHTMOST(opaque) &&
		fb_compare_with_pivot(entry->index, entry->order, entry->tuple, fb_page_tuple(page, P_HIKEY)) >= 0)
		return FB_GO_RIGHT;
	if (fb_footprint(entry->tuple) > fb_free_space(page))
		return FB_FULL;

	*offset = above;
	return FB_FITS;
}

/*
 * Insert the entry if it belongs on this page, which the caller holds
 * exclusively, and fits.  With any verdict but FB_FITS, or an error, the page
 * is unchanged.  It stays locked.
 */
FbVerdict
fb_leaf_insert(const FbNewEntry *entry, Buffer buffer)
{
	Page		page = BufferGetPage(buffer);
	FbVerdict	verdict;
	int			offset;

	if (!is_live_leaf(page))
		return FB_NO_LEAF;
	if (P_INCOMPLETE_SPLIT(BTPageGetOpaque(page)))
		return FB_BUSY;

	verdict = find_place(entry, page, &offset);
	if (verdict != FB_FITS)
		return verdict;
	if (!is_linked(entry, buffer))
		return FB_NOT_OURS;

	fb_write_entry(entry->index, buffer, entry->tuple, offset);
	return FB_FITS;
}

/*
 * After FB_FULL: are the keys of the leaf and of the entry all
 * different?  May say false when finding out would be slow.
 */
bool
fb_leaf_is_distinct(const FbNewEntry *entry, Page page)
{
	int			nkeys = IndexRelationGetNumberOfKeyAttributes(entry->index);
	int			last = PageGetMaxOffsetNumber(page);
	int			place;
	FbNewEntry	strict = *entry;

	strict.unique = true;
	if (entry->order->kinds[0] == FB_BY_FUNCTION ||
		find_place(&strict, page, &place) != FB_FULL)
		return false;

	for (int offset = P_FIRSTDATAKEY(BTPageGetOpaque(page)); offset < last; offset++)
	{
		if (fb_compare_keys(entry->index, entry->order, fb_page_tuple(page, offset),
							fb_page_tuple(page, offset + 1), nkeys) == 0)
			return false;
	}
	return true;
}
