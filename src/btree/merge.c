/*-------------------------------------------------------------------------
 *
 * merge.c
 *	  Merging a sorted batch into the leaves, one at a time.
 *
 * A leaf is reached from the root, and gets its share of the batch under one lock.
 * A tuple that clashes with an entry is passed over, and left for core.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/activity.h"
#include "base/fault.h"
#include "base/locks.h"
#include "btree/merge.h"
#include "btree/search.h"
#include "btree/split.h"
#include "common/hashfn.h"
#include "compat/compat.h"

/* Seven posting lists of this size fill a page. */
#define MAX_POSTING_SIZE	MAXALIGN_DOWN(FB_USABLE_SPACE * 96 / 700)

/* For no more tuples than this, core chooses the better split. */
#define FEW_TUPLES			2

/* Of a page that is filled from random keys, in percent. */
#define MIN_RANDOM_FILL		63

/* Entries that come to this share of a page are sure to be got onto it. */
#define ROOMY_FILL			0.92

/* Tuples to pass over under one lock, which holds interrupts off. */
#define MAX_CLASHES			1024

#define PREFETCH_DISTANCE	8

/* In pages. */
typedef struct FbDemand
{
	double		plain;
	double		deduplicated;	/* once additions have joined equal entries */
} FbDemand;

/* The macros for these insist on btree's OID. */
static inline const BTOptions *
options_of(Relation index)
{
	static const BTOptions defaults = {.fillfactor = BTREE_DEFAULT_FILLFACTOR,.deduplicate_items = true};

	return index->rd_options ? (const BTOptions *) index->rd_options : &defaults;
}

/*
 * Lock the leaf for the next tuple.  A key that must be unique leads to the
 * first leaf that could hold it, which is where all of its writers meet.
 */
static void
lock_leaf(FbMerge *merge)
{
	const FbSorted *sorted = merge->sorted;
	IndexTuple	tuple = fb_sorted_tuple(sorted, merge->next);
	bool		heapkeyspace;

	_bt_metaversion(sorted->index, &heapkeyspace, &merge->deduplicate);
	merge->deduplicate &= options_of(sorted->index)->deduplicate_items;

	merge->buffer = fb_lock_leaf(sorted->index, merge->heap, sorted->order, tuple,
								 fb_is_checked(sorted, tuple), &merge->stack);
	fx_note_locked(merge->buffer, BUFFER_LOCK_EXCLUSIVE, FB_LEAF_RANK);
}

/*
 * Return the position after the last tuple that belongs on the locked leaf.  The
 * next tuple is known to.
 *
 * The step doubles while the probes stay on the leaf, but never exceeds half of
 * the range that is left.  So it cannot wrap, and each probe narrows the range.
 */
static uint32
find_end(const FbMerge *merge, Page page)
{
	const FbSorted *sorted = merge->sorted;
	uint32		inside = merge->next;
	uint32		outside = sorted->count;
	uint32		step = 1;

	if (P_RIGHTMOST(BTPageGetOpaque(page)))
		return outside;

	while (outside - inside > 1)
	{
		uint32		probe;

		step = Min(step, (outside - inside) / 2);
		probe = inside + step;
		Assert(probe > inside && probe < outside);
		if (!fb_is_past_pivot(sorted->index, sorted->order, fb_sorted_tuple(sorted, probe),
							  fb_page_tuple(page, P_HIKEY), false))
		{
			inside = probe;
			step *= 2;
		}
		else
			outside = probe;
	}
	return outside;
}

/*
 * Move *place on to the entry that a tuple goes before, which is expected about
 * step entries on.  Returns false if the tuple clashes with an entry.
 */
static pg_attribute_always_inline bool
find_place(const FbSorted *sorted, IndexTuple tuple, bool checked, Page page, int last,
		   int step, int *place)
{
	int			above = last + 1;

	while (*place < above)
	{
		int			probe = *place + Min(step - 1, (above - *place) / 2);
		int			result = fb_compare_with_entry(sorted->index, sorted->order, tuple,
												   fb_page_tuple(page, probe), checked);

		if (result == 0)
			return false;
		if (result < 0)
			above = probe;
		else
		{
			*place = probe + 1;
			step *= 2;
		}
	}
	return true;
}

/*
 * A key that must be unique is not on the leaf, and would go to place.  Could it
 * be anywhere else: earlier in the batch, or on the leaves that follow?
 */
static bool
may_be_elsewhere(const FbSorted *sorted, uint32 position, Page page, int place)
{
	IndexTuple	tuple = fb_sorted_tuple(sorted, position);

	if (position > 0 &&
		fb_compare_keys(sorted->index, sorted->order, tuple, fb_sorted_tuple(sorted, position - 1),
						IndexRelationGetNumberOfKeyAttributes(sorted->index)) == 0)
		return true;
	return place > PageGetMaxOffsetNumber(page) && !P_RIGHTMOST(BTPageGetOpaque(page)) &&
		fb_compare_with_pivot(sorted->index, sorted->order, tuple, fb_page_tuple(page, P_HIKEY)) >= 0;
}

/*
 * Count the tuples from position on that can form one entry before place: they
 * have one key, and no entry of the leaf has a TID between theirs.
 */
static int
count_repeats(const FbMerge *merge, uint32 position, Page page, int place)
{
	const FbSorted *sorted = merge->sorted;
	IndexTuple	first = fb_sorted_tuple(sorted, position);
	int			room = ((int) MAX_POSTING_SIZE - (int) IndexTupleSize(first)) /
	(int) sizeof(ItemPointerData);
	IndexTuple	bound = NULL;
	int			count = 1;

	for (; count < room && position + count < merge->end; count++)
	{
		IndexTuple	tuple = fb_sorted_tuple(sorted, position + count);

		if (!fb_keys_are_identical(first, tuple))
			break;
		if (count == 1 && place <= PageGetMaxOffsetNumber(page) &&
			fb_compare_keys(sorted->index, sorted->order, first, fb_page_tuple(page, place),
							IndexRelationGetNumberOfKeyAttributes(sorted->index)) == 0)
			bound = fb_page_tuple(page, place);
		if (bound && fb_compare_tids(&tuple->t_tid, BTreeTupleGetHeapTID(bound)) >= 0)
			break;
	}
	return count;
}

static IndexTuple
form_posting_list(const FbSorted *sorted, uint32 position, int count)
{
	ItemPointerData tids[MAX_POSTING_SIZE / sizeof(ItemPointerData)];

	for (int i = 0; i < count; i++)
		tids[i] = fb_sorted_tuple(sorted, position + i)->t_tid;
	return _bt_form_posting(fb_sorted_tuple(sorted, position), tids, count);
}

/* May the tuple start a posting list?  In a unique index only nulls repeat. */
static inline bool
may_repeat(const FbMerge *merge, IndexTuple tuple)
{
	Relation	index = merge->sorted->index;

	return merge->deduplicate &&
		(!index->rd_index->indisunique ||
		 (IndexTupleHasNulls(tuple) && !fb_nulls_can_conflict(index, tuple)));
}

/* Work out the additions, until the share ends or they exceed a page. */
static void
plan_additions(FbMerge *merge, Page page)
{
	const FbSorted *sorted = merge->sorted;
	int			clashes = 0;
	int			place = P_FIRSTDATAKEY(BTPageGetOpaque(page));
	int			last = PageGetMaxOffsetNumber(page);
	int			step = last / (merge->end - merge->next + 1) + 1;
	uint32		position = merge->next;
	FbAddition *addition = merge->additions;
	Size		size = 0;

	while (position < merge->end && size <= FB_USABLE_SPACE && clashes < MAX_CLASHES)
	{
		IndexTuple	tuple = fb_sorted_tuple(sorted, position);
		bool		checked = fb_is_checked(sorted, tuple);

		if (position + PREFETCH_DISTANCE < sorted->count)
			fx_prefetch(fb_sorted_tuple(sorted, position + PREFETCH_DISTANCE));

		if (!find_place(sorted, tuple, checked, page, last, step, &place) ||
			(checked && may_be_elsewhere(sorted, position, page, place)))
		{
			merge->passed_over = true;
			clashes++;
			position++;
			continue;
		}

		addition->first = position;
		addition->place = place;
		addition->count = may_repeat(merge, tuple) ?
			count_repeats(merge, position, page, place) : 1;
		addition->tuple = addition->count == 1 ? tuple :
			form_posting_list(sorted, position, addition->count);
		size += fb_footprint(addition->tuple);
		position += addition++->count;
	}

	merge->planned = position;
	merge->size = size;
	merge->nadditions = addition - merge->additions;
}

/* Write the first count additions, and go on from the one after them. */
static void
write_additions(FbMerge *merge, int count)
{
	int			written = 0;

	if (count > 0)
		fb_write_additions(merge->sorted->index, merge->buffer, merge->additions, count);

	/* Nothing can fail between the record and the marks. */
	for (int i = 0; i < count; i++)
	{
		for (int j = 0; j < merge->additions[i].count; j++, written++)
			fb_mark_written(fb_sorted_tuple(merge->sorted, merge->additions[i].first + j));
	}
	merge->next = count < merge->nadditions ? merge->additions[count].first : merge->planned;
	fb_cache_note_write(merge->cache, merge->buffer, written);
}

static bool
has_dead_entry(Page page)
{
	for (int offset = PageGetMaxOffsetNumber(page); offset >= FirstOffsetNumber; offset--)
	{
		if (ItemIdIsDead(PageGetItemId(page, offset)))
			return true;
	}
	return false;
}

static bool
has_repeated_key(Page page)
{
	int			last = PageGetMaxOffsetNumber(page);

	for (int offset = P_FIRSTDATAKEY(BTPageGetOpaque(page)); offset < last; offset++)
	{
		if (fb_keys_are_identical(fb_page_tuple(page, offset), fb_page_tuple(page, offset + 1)))
			return true;
	}
	return false;
}

/* Estimate what a leaf's entries and its whole share take. */
static FbDemand
estimate_demand(const FbMerge *merge, Page page)
{
	double		scale = (double) (merge->end - merge->next) / (merge->planned - merge->next);
	int			first = P_FIRSTDATAKEY(BTPageGetOpaque(page));
	Size		saved = 0;
	FbDemand	demand;

	for (int i = 0; merge->deduplicate && i < merge->nadditions; i++)
	{
		const FbAddition *addition = &merge->additions[i];

		if (addition->place > first &&
			fb_keys_are_identical(addition->tuple, fb_page_tuple(page, addition->place - 1)))
			saved += fb_footprint(addition->tuple) - addition->count * sizeof(ItemPointerData);
	}

	demand.plain = (FB_USABLE_SPACE - fb_free_space(page) + merge->size * scale) / FB_USABLE_SPACE;
	demand.deduplicated = demand.plain - saved * scale / FB_USABLE_SPACE;
	return demand;
}

/*
 * If the additions all go to the end of a long group of entries with one value
 * in the first column, return the bytes up to their end, or else zero.  More
 * are likely to follow them there, and none to go before.
 */
static Size
find_growing_end(const FbMerge *merge, Page page)
{
	Relation	index = merge->sorted->index;
	const FbOrder *order = merge->sorted->order;
	const FbAddition *addition = &merge->additions[merge->nadditions - 1];
	int			first = P_FIRSTDATAKEY(BTPageGetOpaque(page));
	int			last = PageGetMaxOffsetNumber(page);
	int			earlier = addition->place - 1 - (last - first) / 4;
	int			after = addition->place <= last ? addition->place : P_HIKEY;
	Size		size = merge->size;

	if (merge->additions[0].place != addition->place || earlier < first ||
		fb_compare_keys(index, order, addition->tuple, fb_page_tuple(page, earlier), 1) != 0)
		return 0;
	if ((addition->place <= last || !P_RIGHTMOST(BTPageGetOpaque(page))) &&
		fb_compare_keys(index, order, addition->tuple, fb_page_tuple(page, after), 1) == 0)
		return 0;

	for (int offset = first; offset < addition->place; offset++)
		size += fb_footprint(fb_page_tuple(page, offset));
	return size;
}

/*
 * Return how many bytes the left half of a split should get.
 *
 * Pages that random keys have filled alike would all split at the same time,
 * and leave the index half empty.  So those are filled to different degrees.
 */
static Size
choose_left_size(const FbMerge *merge, Page page, FbDemand demand)
{
	bool		fits_two = demand.deduplicated <= 2 * ROOMY_FILL;
	bool		one_key = fb_keys_are_identical(merge->additions[0].tuple,
												merge->additions[merge->nadditions - 1].tuple);
	int			percent = one_key ? BTREE_SINGLEVAL_FILLFACTOR : options_of(merge->sorted->index)->fillfactor;
	Size		full = FB_USABLE_SPACE * percent / 100;
	Size		growing_end = find_growing_end(merge, page);

	if (growing_end > 0)
		return Min(growing_end, full);
	if (fits_two ? merge->ascending && P_RIGHTMOST(BTPageGetOpaque(page)) : merge->ascending || one_key)
		return full;
	if (fits_two)
		return FB_USABLE_SPACE * demand.plain / 2;

	percent = MIN_RANDOM_FILL + murmurhash32(merge->next) % (100 - MIN_RANDOM_FILL);
	return FB_USABLE_SPACE * percent / 100 * demand.plain / demand.deduplicated;
}

/* Split the leaf, give the left half its additions, and release it. */
static void
split_leaf(FbMerge *merge, Page page, FbDemand demand)
{
	Relation	index = merge->sorted->index;
	bool		was_rightmost = P_RIGHTMOST(BTPageGetOpaque(page));
	FbCut		cut = fb_choose_cut(page, merge->additions, merge->nadditions,
									choose_left_size(merge, page, demand));

	fb_split(index, merge->heap, merge->buffer, &cut);
	fx_fault_point("btree-split");

	/* A first high key has moved every entry up. */
	for (int i = 0; was_rightmost && i < cut.additions; i++)
		merge->additions[i].place++;
	write_additions(merge, cut.additions);
	fx_fault_point("btree-split-filled");

	/* Core asserts that a leaf without a known parent is not its cached one. */
	if (merge->stack == NULL)
		RelationSetTargetBlock(index, InvalidBlockNumber);
	fx_note_unlocked(merge->buffer);
	fx_btree_finish_split(index, merge->heap, merge->buffer, merge->stack);
}

/*
 * Write the additions that fit, and release the leaf.  Returns the number of
 * tuples in the one that does not, if any.
 */
static uint32
fill_leaf(FbMerge *merge, Page page)
{
	Size		room = fb_free_space(page);
	int			count = merge->size <= room ? merge->nadditions : 0;

	for (; count < merge->nadditions && fb_footprint(merge->additions[count].tuple) <= room; count++)
		room -= fb_footprint(merge->additions[count].tuple);
	write_additions(merge, count);
	fx_note_unlocked(merge->buffer);
	_bt_relbuf(merge->sorted->index, merge->buffer);

	return count < merge->nadditions ? merge->additions[count].count : 0;
}

/*
 * Write some tuples from merge->next on, and advance that.  Returns how many
 * tuples, from the new merge->next on, the caller must hand to core before it
 * calls again: core can make room by deleting entries.
 *
 * No page may be locked.  Memory is left to the current context.
 */
uint32
fb_merge_leaf(FbMerge *merge)
{
	Page		page;
	FbDemand	demand;

	lock_leaf(merge);
	page = BufferGetPage(merge->buffer);
	fb_cache_note_visit(merge->cache, merge->buffer);
	merge->end = find_end(merge, page);
	plan_additions(merge, page);

	if (merge->size <= fb_free_space(page) || merge->end - merge->next <= FEW_TUPLES ||
		has_dead_entry(page))
		return fill_leaf(merge, page);

	fb_check_items(merge->sorted->index, merge->buffer);
	if (merge->deduplicate && has_repeated_key(page))
	{
		fx_btree_deduplicate(merge->sorted->index, merge->heap, merge->buffer,
							 fb_sorted_tuple(merge->sorted, merge->next));
		plan_additions(merge, page);
		if (merge->size <= fb_free_space(page))
			return fill_leaf(merge, page);
	}

	/* Deduplicating what fits now may well make room for the rest next time. */
	demand = estimate_demand(merge, page);
	if (demand.deduplicated <= ROOMY_FILL &&
		fb_footprint(merge->additions[0].tuple) <= fb_free_space(page))
		(void) fill_leaf(merge, page);
	else
		split_leaf(merge, page, demand);
	return 0;
}
