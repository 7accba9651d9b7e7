/*-------------------------------------------------------------------------
 *
 * order.h
 *	  Comparing index tuples without building a scan key.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_ORDER_H
#define FB_ORDER_H

#include "access/nbtree.h"
#include "utils/rel.h"
#include "utils/uuid.h"

/* How the values of a column compare. */
typedef enum FbKind
{
	FB_BY_FUNCTION = 0,			/* right for every operator class */
	FB_INT16,
	FB_INT32,
	FB_INT64,
	FB_UUID,
} FbKind;

typedef struct FbOrder
{
	uint8		kinds[INDEX_MAX_KEYS];	/* an FbKind for each key column */
} FbOrder;

extern void fb_order_init(FbOrder *order, Relation index);
extern bool fb_order_runs_queries(Relation index);
extern bool fb_nulls_can_conflict(Relation index, IndexTuple tuple);
extern int	fb_compare_columns(Relation index, const FbOrder *order,
							   IndexTuple a, IndexTuple b, int first,
							   int ncolumns);

/* Where the first value lies in a tuple without nulls. */
#define FB_DATA_OFFSET		MAXALIGN(sizeof(IndexTupleData))

/* The bytes of a page that items can take. */
#define FB_USABLE_SPACE \
	(BLCKSZ - SizeOfPageHeaderData - MAXALIGN(sizeof(BTPageOpaqueData)))

#define FB_THREE_WAY(a, b)	(((a) > (b)) - ((a) < (b)))

static inline Datum
fb_attribute(Relation index, IndexTuple tuple, int column, bool *isnull)
{
	return index_getattr(tuple, column + 1, RelationGetDescr(index), isnull);
}

static inline IndexTuple
fb_page_tuple(Page page, OffsetNumber offset)
{
	return (IndexTuple) PageGetItem(page, PageGetItemId(page, offset));
}

static inline int
fb_compare_uuids(const char *a, const char *b)
{
	int			result = memcmp(a, b, UUID_LEN);

	return FB_THREE_WAY(result, 0);
}

static inline int
fb_compare_tids(const ItemPointerData *a, const ItemPointerData *b)
{
	uint64		x = (uint64) ItemPointerGetBlockNumberNoCheck(a) << 16 | a->ip_posid;
	uint64		y = (uint64) ItemPointerGetBlockNumberNoCheck(b) << 16 | b->ip_posid;

	return FB_THREE_WAY(x, y);
}

/*
 * Return -1, 0 or 1 as the first ncolumns columns of a come before, with or
 * after those of b in the index.  Both tuples must have that many.
 */
static pg_attribute_always_inline int
fb_compare_keys(Relation index, const FbOrder *order, IndexTuple a,
				IndexTuple b, int ncolumns)
{
	const char *x = (char *) a + FB_DATA_OFFSET;
	const char *y = (char *) b + FB_DATA_OFFSET;
	FbKind		kind = order->kinds[0];
	int			result;

	if (kind == FB_BY_FUNCTION || IndexTupleHasNulls(a) || IndexTupleHasNulls(b))
		return fb_compare_columns(index, order, a, b, 0, ncolumns);

	if (kind == FB_INT64)
		result = FB_THREE_WAY(*(const int64 *) x, *(const int64 *) y);
	else if (kind == FB_INT32)
		result = FB_THREE_WAY(*(const int32 *) x, *(const int32 *) y);
	else if (kind == FB_INT16)
		result = FB_THREE_WAY(*(const int16 *) x, *(const int16 *) y);
	else
		result = fb_compare_uuids(x, y);

	if (result != 0)
		return (index->rd_indoption[0] & INDOPTION_DESC) ? -result : result;
	return ncolumns > 1 ? fb_compare_columns(index, order, a, b, 1, ncolumns) : 0;
}

/*
 * Compare a new tuple with a leaf's entry.  Zero means that they clash: the
 * keys are equal and must be unique, or the TID lies within a posting list.
 */
static pg_attribute_always_inline int
fb_compare_with_entry(Relation index, const FbOrder *order, IndexTuple tuple,
					  IndexTuple entry, bool unique)
{
	int			result = fb_compare_keys(index, order, tuple, entry,
										 IndexRelationGetNumberOfKeyAttributes(index));

	if (result != 0 || unique)
		return result;
	if (fb_compare_tids(&tuple->t_tid, BTreeTupleGetMaxHeapTID(entry)) > 0)
		return 1;
	return fb_compare_tids(&tuple->t_tid, BTreeTupleGetHeapTID(entry)) < 0 ? -1 : 0;
}

/* Compare a tuple's key with as many columns as a high key or a downlink has. */
static pg_attribute_always_inline int
fb_compare_with_pivot(Relation index, const FbOrder *order, IndexTuple tuple,
					  IndexTuple pivot)
{
	return fb_compare_keys(index, order, tuple, pivot,
						   Min((int) BTreeTupleGetNAtts(pivot, index),
							   IndexRelationGetNumberOfKeyAttributes(index)));
}

/*
 * Does a tuple belong to the right of a pivot?  What that lacks, its TID
 * included, counts as lower than any value.  With by_key, the tuple stands for
 * the first that could have its key.
 */
static pg_attribute_always_inline bool
fb_is_past_pivot(Relation index, const FbOrder *order, IndexTuple tuple,
				 IndexTuple pivot, bool by_key)
{
	int			result = fb_compare_with_pivot(index, order, tuple, pivot);
	ItemPointer tid;

	if (result != 0)
		return result > 0;
	tid = BTreeTupleGetHeapTID(pivot);
	return tid == NULL || (!by_key && fb_compare_tids(&tuple->t_tid, tid) > 0);
}

/* The bytes of a leaf's entry that hold its values, the header included. */
static inline Size
fb_key_size(IndexTuple entry)
{
	return BTreeTupleIsPosting(entry) ? BTreeTupleGetPostingOffset(entry) :
		IndexTupleSize(entry);
}

/* Do two entries hold the same values, byte for byte? */
static inline bool
fb_keys_are_identical(IndexTuple a, IndexTuple b)
{
	Size		size = fb_key_size(a);

	if (size != fb_key_size(b) || ((a->t_info ^ b->t_info) & INDEX_NULL_MASK) != 0)
		return false;
	for (Size done = sizeof(IndexTupleData); done < size; done += MAXIMUM_ALIGNOF)
	{
		if (memcmp((char *) a + done, (char *) b + done, MAXIMUM_ALIGNOF) != 0)
			return false;
	}
	return true;
}

#endif							/* FB_ORDER_H */
