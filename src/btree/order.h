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
extern int	fb_compare_columns(Relation index, const FbOrder *order,
							   IndexTuple a, IndexTuple b, int first,
							   int ncolumns);

/* Where the first value lies in a tuple without nulls. */
#define FB_DATA_OFFSET		MAXALIGN(sizeof(IndexTupleData))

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

#endif							/* FB_ORDER_H */
