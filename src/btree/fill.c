/*-------------------------------------------------------------------------
 *
 * fill.c
 *	  Choosing where to split a leaf.
 *
 * Apart from leaving room for the high key, nothing here affects correctness, only
 * the size of the index.  That depends on where later entries go, and the order in
 * which the batch's own arrived is the best guide to that.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "btree/fill.h"
#include "common/hashfn.h"

/* Of a page that is filled from scattered keys, in percent. */
#define MIN_RANDOM_FILL		63

/* Entries that come to this share of a page are sure to be got onto it. */
#define ROOMY_FILL			0.92

/* Go this much past the wanted size to keep a group on one page. */
#define SLACK				(BLCKSZ / 16)

/* Tuples to test for a pattern.  One in eight may break it. */
#define SAMPLES				16
#define MOSTLY(failures, samples)	((failures) * 8 <= (samples))

/* Tuples that are closer than this may arrive in either order. */
#define NEARLY_IN_ORDER		16

/* The cuts that leave a left page which fits, from left to right. */
typedef struct FbCuts
{
	const FbPlan *plan;
	int			columns;		/* that the entries of a group share */
	int			count;
	FbCut		cuts[MaxIndexTuplesPerPage];
	uint16		sizes[MaxIndexTuplesPerPage];	/* bytes before each */
} FbCuts;

/* Estimate what the leaf's entries and all tuples that belong on it take. */
FbDemand
fb_estimate_demand(const FbPlan *plan)
{
	Page		page = BufferGetPage(plan->buffer);
	double		scale = (double) (plan->end - plan->next) / (plan->planned - plan->next);
	int			first = P_FIRSTDATAKEY(BTPageGetOpaque(page));
	Size		saved = 0;
	FbDemand	demand;

	for (int i = 0; plan->deduplicate && i < plan->nadditions; i++)
	{
		const FbAddition *addition = &plan->additions[i];

		if (addition->place > first &&
			fb_keys_are_identical(addition->tuple, fb_page_tuple(page, addition->place - 1)))
			saved += fb_footprint(addition->tuple) - addition->count * sizeof(ItemPointerData);
	}

	demand.plain = (FB_USABLE_SPACE - fb_free_space(page) + plan->size * scale) / FB_USABLE_SPACE;
	demand.deduplicated = demand.plain - saved * scale / FB_USABLE_SPACE;
	return demand;
}

/* Did the tuple at position a arrive before the one at b? */
static inline bool
arrived_before(const FbPlan *plan, uint32 a, uint32 b)
{
	return fb_sorted_tuple(plan->sorted, a) < fb_sorted_tuple(plan->sorted, b);
}

static inline bool
share_columns(const FbPlan *plan, IndexTuple a, IndexTuple b, int columns)
{
	return fb_compare_keys(plan->sorted->index, plan->sorted->order, a, b, columns) == 0;
}

/*
 * Did the planned tuples arrive from one end of their range to the other?  Then
 * the load has passed over it, and is unlikely to come back.
 */
static bool
arrived_in_order(const FbPlan *plan)
{
	uint32		quarter = (plan->planned - plan->next + 3) / 4;
	int			samples = Min(SAMPLES, quarter);
	int			ascending = 0;

	for (int i = 0; i < samples; i++)
	{
		uint32		inset = i * quarter / samples;

		ascending += arrived_before(plan, plan->next + inset, plan->planned - 1 - inset);
	}
	return MOSTLY(Min(ascending, samples - ascending), samples);
}

/*
 * Do the entries with one value in the first column grow at their end, as in an
 * index on a device and a time?  Other writers may be a little ahead of us there.
 */
static bool
groups_grow_at_end(const FbPlan *plan, Page page)
{
	int			last = PageGetMaxOffsetNumber(page);
	int			samples = Min(SAMPLES, plan->nadditions);
	int			failures = 0;

	for (int i = 0; i < samples && MOSTLY(failures, samples); i++)
	{
		const FbAddition *addition = &plan->additions[i * plan->nadditions / samples];
		int			ahead = addition->place + last / 8;
		uint32		behind = addition->first - NEARLY_IN_ORDER;

		if ((ahead <= last || !P_RIGHTMOST(BTPageGetOpaque(page))) &&
			share_columns(plan, addition->tuple, fb_page_tuple(page, ahead <= last ? ahead : P_HIKEY), 1))
			failures++;
		else if (addition->first >= NEARLY_IN_ORDER && !arrived_before(plan, behind, addition->first))
			failures += share_columns(plan, addition->tuple, fb_sorted_tuple(plan->sorted, behind), 1);
	}
	return MOSTLY(failures, samples);
}

/*
 * If the additions are an ascending run at one place of the leaf, return the bytes
 * up to the last of them, or else zero.  As in core, this is for keys of several
 * columns.
 */
static Size
find_end_of_run(const FbPlan *plan, Page page)
{
	int			first = P_FIRSTDATAKEY(BTPageGetOpaque(page));
	int			last = PageGetMaxOffsetNumber(page);
	int			start = plan->additions[0].place;
	int			end = plan->additions[plan->nadditions - 1].place;
	Size		size = plan->size;

	if (IndexRelationGetNumberOfKeyAttributes(plan->sorted->index) == 1 ||
		end - start > last / 16 || !arrived_before(plan, plan->next, plan->planned - 1))
		return 0;

	for (int offset = first; offset < end; offset++)
		size += fb_footprint(fb_page_tuple(page, offset));
	return size;
}

/* Return the bytes of a left page that no more entries are expected for. */
static Size
full_size(const FbPlan *plan, Page page)
{
	int			percent = fb_options(plan->sorted->index)->fillfactor;

	/* Core would cut any but the last leaf in half. */
	if (!P_RIGHTMOST(BTPageGetOpaque(page)))
		percent = Max(percent, 50);
	return FB_USABLE_SPACE * percent / 100;
}

/*
 * Return how many bytes the left page should get, whatever groups it has.
 *
 * Pages that random keys have filled alike would all split at the same time,
 * and leave the index half empty.  So those are filled to different degrees.  With
 * repeated keys core's pages can be fuller, so those get the spread from 50% to
 * 100% whose mean stays the same as the index grows.
 */
static Size
wanted_size(const FbPlan *plan, Page page, FbDemand demand)
{
	int			percent;

	if (demand.deduplicated <= 2 * ROOMY_FILL)
	{
		Size		end_of_run = find_end_of_run(plan, page);

		if (end_of_run > 0)
			return Min(end_of_run, full_size(plan, page));
		return P_RIGHTMOST(BTPageGetOpaque(page)) ? full_size(plan, page) :
			FB_USABLE_SPACE * demand.plain / 2;
	}
	if (arrived_in_order(plan))
		return full_size(plan, page);

	if (plan->planned - plan->next >= 2U * plan->nadditions)
		percent = 100 * 100 / (100 + murmurhash32(plan->next) % 100);
	else
		percent = MIN_RANDOM_FILL + murmurhash32(plan->next) % (100 - MIN_RANDOM_FILL);
	return FB_USABLE_SPACE * percent / 100 * demand.plain / demand.deduplicated;
}

/* The left page's high key is the entry after the cut, with a TID at most. */
static bool
left_fits(Size size, IndexTuple after)
{
	return size + sizeof(ItemIdData) + fb_key_size(after) +
		MAXALIGN(sizeof(ItemPointerData)) <= FB_USABLE_SPACE;
}

/* List the cuts that have an entry on either side.  There is at least one. */
static void
list_cuts(FbCuts *list, const FbPlan *plan, Page page)
{
	OffsetNumber last = PageGetMaxOffsetNumber(page);
	FbCut		cut = {P_FIRSTDATAKEY(BTPageGetOpaque(page))};
	Size		size = 0;
	int			count = 0;

	while ((cut.offset <= last || cut.additions < plan->nadditions) &&
		   size < FB_USABLE_SPACE && count < lengthof(list->cuts))
	{
		const FbAddition *addition = &plan->additions[cut.additions];
		bool		added = cut.additions < plan->nadditions && addition->place <= cut.offset;

		cut.after = added ? addition->tuple : fb_page_tuple(page, cut.offset);
		if (cut.before != NULL && left_fits(size, cut.after))
		{
			list->cuts[count] = cut;
			list->sizes[count++] = size;
		}

		size += fb_footprint(cut.after);
		cut.before = cut.after;
		if (added)
			cut.additions++;
		else
			cut.offset++;
	}

	/* No entry of a sound page is larger than a third of it. */
	if (count == 0)
		elog(ERROR, "could not find a place to split a btree leaf");
	list->plan = plan;
	list->count = count;
}

/* Return the first cut that has size bytes before it, or else the last. */
static int
cut_at(const FbCuts *list, Size size)
{
	int			i = list->count - 1;

	while (i > 0 && list->sizes[i - 1] >= size)
		i--;
	return i;
}

/* Return the nearest cut between two groups from i on, in steps of 1 or -1, or else -1. */
static int
find_boundary(const FbCuts *list, int i, int step)
{
	for (; i >= 0 && i < list->count; i += step)
	{
		const FbCut *cut = &list->cuts[i];

		if (!share_columns(list->plan, cut->before, cut->after, list->columns))
			return i;
	}
	return -1;
}

/*
 * Return how many bytes a left page should get that has only one group.  If the
 * group goes on beyond the leaf, our entries came late, and so will others.  Equal
 * keys go by TID, and loaders fill different table pages, so they need more room.
 */
static Size
size_within_group(const FbCuts *list, Page page, Size wanted)
{
	const FbPlan *plan = list->plan;
	IndexTuple	last = list->cuts[list->count - 1].after;

	if (!share_columns(plan, list->cuts[0].before, last, IndexRelationGetNumberOfKeyAttributes(plan->sorted->index)))
		return full_size(plan, page);
	if (P_RIGHTMOST(BTPageGetOpaque(page)) ||
		fb_compare_with_pivot(plan->sorted->index, plan->sorted->order, last, fb_page_tuple(page, P_HIKEY)) < 0)
		return plan->has_rivals ? FB_USABLE_SPACE * BTREE_DEFAULT_FILLFACTOR / 100 : FB_SINGLE_KEY_SIZE;
	return wanted;
}

/* Has the group before a boundary got a row since the next began?  Then more may follow. */
static bool
is_growing_end(const FbCut *cut)
{
	return fb_compare_tids(BTreeTupleGetMaxHeapTID(cut->before), BTreeTupleGetHeapTID(cut->after)) > 0;
}

/*
 * Choose where to cut a locked leaf that cannot take its additions.
 *
 * Equal keys are a group that grows only at its end, and so may be the entries
 * with one first column.  What a cut leaves of a group on the left page never
 * grows again.  So a group is cut only if it fills that page, or has ceased to grow.
 */
FbCut
fb_choose_cut(const FbPlan *plan, FbDemand demand)
{
	Page		page = BufferGetPage(plan->buffer);
	Size		wanted = wanted_size(plan, page, demand);
	int			nkeys = IndexRelationGetNumberOfKeyAttributes(plan->sorted->index);
	FbCuts	   *list = palloc(sizeof(FbCuts));
	int			best;
	int			below;
	int			above;

	list_cuts(list, plan, page);
	list->columns = nkeys > 1 && groups_grow_at_end(plan, page) ? 1 : nkeys;
	best = cut_at(list, wanted);
	below = find_boundary(list, best - 1, -1);
	above = find_boundary(list, best, 1);

	if (below < 0 && above < 0)
		return list->cuts[cut_at(list, size_within_group(list, page, wanted))];

	if (above >= 0 && list->sizes[above] > wanted + SLACK && !is_growing_end(&list->cuts[above]))
		above = -1;
	if (below >= 0 && is_growing_end(&list->cuts[below]) &&
		(above < 0 || list->sizes[below] + list->sizes[above] > 2 * wanted))
		return list->cuts[below];
	return list->cuts[above >= 0 ? above : best];
}
