/*-------------------------------------------------------------------------
 *
 * leaf.c
 *	  Adding entries to a leaf that was not reached from the root.
 *
 * Nothing is assumed about the page: it alone must prove that an entry belongs
 * there.  This is the only place where fastbtree changes a page itself.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "btree/leaf.h"
#include "shared/wal.h"
#include "storage/predicate.h"

/*
 * A generic record carries each line pointer that moves, which core's record
 * does not.  We accept this many for one entry, and for each further entry as
 * many as weigh the same as the record header that it saves.
 */
#define MAX_SHIFT			48
#define SHIFT_PER_ENTRY		12

/* A split that failed can leave its new page zeroed. */
static inline bool
is_btree_page(Page page)
{
	return !PageIsNew(page) &&
		PageGetSpecialSize(page) == MAXALIGN(sizeof(BTPageOpaqueData));
}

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
 * Is an exclusively locked leaf sure to be part of the tree?  A split that fails
 * to read the next page to the right leaves its new page filled in, but with
 * nothing that links to it.  We go against the lock order, so we do not wait.
 */
static bool
is_linked(const FbRun *run, Buffer buffer)
{
	Page		page = BufferGetPage(buffer);
	BTPageOpaque opaque = BTPageGetOpaque(page);
	Buffer		left;
	bool		linked = false;

	if (P_RIGHTMOST(opaque) || P_LEFTMOST(opaque) ||
		(!XLogRecPtrIsInvalid(run->last_lsn) && PageGetLSN(page) == run->last_lsn))
		return true;

	left = ReadBuffer(run->index, opaque->btpo_prev);
	if (_bt_conditionallockbuf(run->index, left))
	{
		page = BufferGetPage(left);
		linked = is_btree_page(page) &&
			BTPageGetOpaque(page)->btpo_next == BufferGetBlockNumber(buffer);
		_bt_unlockbuf(run->index, left);
	}
	ReleaseBuffer(left);

	return linked;
}

/*
 * Compare a new tuple with a leaf's entry.  Zero means that they clash: the
 * keys are equal and must be unique, or the TID lies within a posting list.
 */
static inline int
compare_with_entry(const FbRun *run, IndexTuple tuple, IndexTuple entry)
{
	int			result;

	result = fb_compare_keys(run->index, run->order, tuple, entry,
							 IndexRelationGetNumberOfKeyAttributes(run->index));
	if (result != 0 || run->unique)
		return result;
	if (ItemPointerCompare(&tuple->t_tid, BTreeTupleGetMaxHeapTID(entry)) > 0)
		return 1;
	return ItemPointerCompare(&tuple->t_tid, BTreeTupleGetHeapTID(entry)) < 0 ? -1 : 0;
}

/* The columns that a high key lacks count as lower than any value. */
static bool
is_below_high_key(const FbRun *run, IndexTuple tuple, Page page)
{
	IndexTuple	high = fb_page_tuple(page, P_HIKEY);

	return fb_compare_keys(run->index, run->order, tuple, high,
						   BTreeTupleGetNAtts(high, run->index)) < 0;
}

/*
 * Find the place for a tuple on a live leaf.  On entry *offset is the entry
 * that it probably follows, from which the search widens.  If it fits, *offset
 * is set to its place.
 */
static pg_attribute_always_inline FbVerdict
find_place(const FbRun *run, IndexTuple tuple, Page page, int *offset)
{
	BTPageOpaque opaque = BTPageGetOpaque(page);
	PageHeader	header = (PageHeader) page;
	int			first = P_FIRSTDATAKEY(opaque);
	int			last = PageGetMaxOffsetNumber(page);
	int			below = first - 1;
	int			above = last + 1;
	int			probe = *offset;

	for (int step = 1; above - below > 1; step *= 2)
	{
		int			result;

		if (probe <= below || probe >= above)
			probe = (below + above) / 2;

		result = compare_with_entry(run, tuple, fb_page_tuple(page, probe));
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
	if (above > last && !P_RIGHTMOST(opaque) && !is_below_high_key(run, tuple, page))
		return FB_GO_RIGHT;
	if (header->pd_lower + sizeof(ItemIdData) + IndexTupleSize(tuple) > header->pd_upper)
		return FB_FULL;

	*offset = above;
	return FB_FITS;
}

/* Put a tuple where find_place() said.  Unlike PageAddItem(), cannot fail. */
static inline void
put_tuple(Page page, IndexTuple tuple, int offset)
{
	PageHeader	header = (PageHeader) page;
	ItemId		item = PageGetItemId(page, offset);
	Size		size = IndexTupleSize(tuple);
	Size		moved = (char *) page + header->pd_lower - (char *) item;

	if (moved > 0)
		memmove(item + 1, item, moved);
	header->pd_lower += sizeof(ItemIdData);
	header->pd_upper -= size;
	ItemIdSetNormal(item, header->pd_upper, size);
	fb_copy_tuple((char *) page + header->pd_upper, tuple, size);
}

/*
 * Put tuples on a private copy of the leaf for as long as they fit, starting
 * with the first at offset.  Returns the lowest offset that changed.
 */
static int
fill_draft(FbRun *run, Page draft, int offset)
{
	IndexTuple	tuple = (IndexTuple) run->tuples;
	int			lowest = offset;

	do
	{
		put_tuple(draft, tuple, offset);
		lowest = Min(lowest, offset);
		run->count++;
		run->written += IndexTupleSize(tuple);
		tuple = (IndexTuple) (run->tuples + run->written);
	} while (run->written < run->size &&
			 find_place(run, tuple, draft, &offset) == FB_FITS);

	return lowest;
}

/*
 * Change the leaf and log it: either make it equal to draft, which differs
 * from the given offset on, or without a draft put the run's one tuple there.
 */
static void
write_leaf(FbRun *run, Buffer buffer, Page draft, int offset)
{
	char	   *page = BufferGetPage(buffer);
	PageHeader	header = (PageHeader) page;
	Size		start = (char *) PageGetItemId(page, offset) - page;
	FxWal		wal;
	FxWalBlock *block;

	CheckForSerializableConflictIn(run->index, NULL, BufferGetBlockNumber(buffer));

	fx_wal_begin(&wal, run->index);
	block = fx_wal_add(&wal, buffer);
	fx_wal_enter(&wal);

	if (draft != NULL)
	{
		header->pd_lower = ((PageHeader) draft)->pd_lower;
		header->pd_upper = ((PageHeader) draft)->pd_upper;
		memcpy(page + start, draft + start, header->pd_lower - start);
		memcpy(page + header->pd_upper, draft + header->pd_upper, run->written);
	}
	else
		put_tuple(page, (IndexTuple) run->tuples, offset);

	fx_wal_bounds(block);
	fx_wal_range(block, page + start, header->pd_lower - start);
	fx_wal_range(block, page + header->pd_upper, run->written);

	/* The check of generic records would trip over btree's unlogged hints. */
	if (unlikely(wal_consistency_checking[RM_GENERIC_ID]))
		fx_wal_image(block);
	fx_wal_finish(&wal);
}

/*
 * Insert as many of the run's leading tuples as belong on this page and fit,
 * with one WAL record.  The caller holds the buffer exclusively.
 *
 * Returns FB_FITS, with run->written and run->count set, if there was at least
 * one.  With any other verdict, or an error, the page is unchanged.
 */
FbVerdict
fb_leaf_insert(FbRun *run, Buffer buffer)
{
	Page		page = BufferGetPage(buffer);
	IndexTuple	tuple = (IndexTuple) run->tuples;
	PGAlignedBlock copy;
	Page		draft = NULL;
	FbVerdict	verdict;
	int			last;
	int			offset;

	if (!is_live_leaf(page))
		return FB_NO_LEAF;
	if (P_INCOMPLETE_SPLIT(BTPageGetOpaque(page)))
		return FB_BUSY;

	offset = last = PageGetMaxOffsetNumber(page);
	verdict = find_place(run, tuple, page, &offset);
	if (verdict != FB_FITS)
		return verdict;

	if (IndexTupleSize(tuple) == run->size)
	{
		run->count = 1;
		run->written = run->size;
	}
	else
	{
		run->count = 0;
		run->written = 0;
		draft = memcpy(copy.data, page, BLCKSZ);
		offset = fill_draft(run, draft, offset);
	}

	if (last + 1 - offset > MAX_SHIFT + SHIFT_PER_ENTRY * (run->count - 1) ||
		!is_linked(run, buffer))
		return FB_NOT_OURS;

	write_leaf(run, buffer, draft, offset);
	return FB_FITS;
}

/*
 * After FB_FULL: are the keys of the leaf and of the run's first tuple all
 * different?  May say false when finding out would be slow.
 */
bool
fb_leaf_is_distinct(const FbRun *run, Page page)
{
	int			nkeys = IndexRelationGetNumberOfKeyAttributes(run->index);
	int			last = PageGetMaxOffsetNumber(page);
	int			place = last;
	FbRun		strict = *run;

	strict.unique = true;
	if (run->order->kinds[0] == FB_BY_FUNCTION ||
		find_place(&strict, (IndexTuple) run->tuples, page, &place) != FB_FULL)
		return false;

	for (int offset = P_FIRSTDATAKEY(BTPageGetOpaque(page)); offset < last; offset++)
	{
		if (fb_compare_keys(run->index, run->order, fb_page_tuple(page, offset),
							fb_page_tuple(page, offset + 1), nkeys) == 0)
			return false;
	}
	return true;
}
