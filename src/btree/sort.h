/*-------------------------------------------------------------------------
 *
 * sort.h
 *	  Putting a batch's index tuples in the order of their index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_SORT_H
#define FB_SORT_H

#include "batch/ops.h"
#include "btree/order.h"

/* A tuple's offset in the low half; the high half is the sort's own. */
typedef uint64 FbSortItem;

/* The tuples of a batch that are still to be written, in order. */
typedef struct FbSorted
{
	Relation	index;
	const FbOrder *order;
	bool		unique;			/* keys are to be checked */
	bool		guarded;		/* but their rows need not be looked up */
	char	   *tuples;			/* end to end, in order of arrival; never
								 * moved */
	FbSortItem *items;
	uint32		count;
} FbSorted;

extern void fb_sort(FbSorted *sorted, Size size);

static inline IndexTuple
fb_sorted_tuple(const FbSorted *sorted, uint32 position)
{
	return (IndexTuple) (sorted->tuples + (uint32) sorted->items[position]);
}

/* Must the tuple's key be the only one of its value? */
static inline bool
fb_is_checked(const FbSorted *sorted, IndexTuple tuple)
{
	return sorted->unique &&
		(!IndexTupleHasNulls(tuple) || fb_nulls_can_conflict(sorted->index, tuple));
}

#endif							/* FB_SORT_H */
