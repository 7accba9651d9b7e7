/*-------------------------------------------------------------------------
 *
 * fill.c
 *	  Choosing how full a split leaves its left page.
 *
 * Nothing here affects correctness, only the size of the index.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "btree/fill.h"
#include "common/hashfn.h"

/* Of a page that is filled from random keys, in percent. */
#define MIN_RANDOM_FILL		63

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

/*
 * If the additions all go to the end of a long group of entries with one value
 * in the first column, return the bytes up to their end, or else zero.  More
 * are likely to follow them there, and none to go before.
 */
static Size
find_growing_end(const FbPlan *plan, Page page)
{
	Relation	index = plan->sorted->index;
	const FbOrder *order = plan->sorted->order;
	const FbAddition *addition = &plan->additions[plan->nadditions - 1];
	int			first = P_FIRSTDATAKEY(BTPageGetOpaque(page));
	int			last = PageGetMaxOffsetNumber(page);
	int			earlier = addition->place - 1 - (last - first) / 4;
	int			after = addition->place <= last ? addition->place : P_HIKEY;
	Size		size = plan->size;

	if (plan->additions[0].place != addition->place || earlier < first ||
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
 * Return how many bytes the left half of a split should get.  ascending says that
 * the batch's keys arrived in order, or nearly so.
 *
 * Pages that random keys have filled alike would all split at the same time,
 * and leave the index half empty.  So those are filled to different degrees.
 */
Size
fb_choose_left_size(const FbPlan *plan, FbDemand demand, bool ascending)
{
	Page		page = BufferGetPage(plan->buffer);
	bool		fits_two = demand.deduplicated <= 2 * FB_ROOMY_FILL;
	bool		one_key = fb_keys_are_identical(plan->additions[0].tuple,
												plan->additions[plan->nadditions - 1].tuple);
	int			percent = one_key ? BTREE_SINGLEVAL_FILLFACTOR : fb_options(plan->sorted->index)->fillfactor;
	Size		full = FB_USABLE_SPACE * percent / 100;
	Size		growing_end = find_growing_end(plan, page);

	if (growing_end > 0)
		return Min(growing_end, full);
	if (fits_two ? ascending && P_RIGHTMOST(BTPageGetOpaque(page)) : ascending || one_key)
		return full;
	if (fits_two)
		return FB_USABLE_SPACE * demand.plain / 2;

	percent = MIN_RANDOM_FILL + murmurhash32(plan->next) % (100 - MIN_RANDOM_FILL);
	return FB_USABLE_SPACE * percent / 100 * demand.plain / demand.deduplicated;
}
