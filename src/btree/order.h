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
fb_compare_values(Relation index, int column, FbKind kind, Datum a, Datum b)
{
	int32		result;

	switch (kind)
	{
		case FB_INT16:
			return FB_THREE_WAY(DatumGetInt16(a), DatumGetInt16(b));
		case FB_INT32:
			return FB_THREE_WAY(DatumGetInt32(a), DatumGetInt32(b));
		case FB_INT64:
			return FB_THREE_WAY(DatumGetInt64(a), DatumGetInt64(b));
		case FB_UUID:
			result = memcmp(DatumGetPointer(a), DatumGetPointer(b), UUID_LEN);
			break;
		default:
			result = DatumGetInt32(FunctionCall2Coll(index_getprocinfo(index, column + 1, BTORDER_PROC),
													 index->rd_indcollation[column],
													 a, b));
			break;
	}
	return FB_THREE_WAY(result, 0);
}

/*
 * Return -1, 0 or 1 as the first ncolumns columns of a come before, with or
 * after those of b in the index.  Both tuples must have that many.
 */
static inline int
fb_compare_keys(Relation index, const FbOrder *order, IndexTuple a,
				IndexTuple b, int ncolumns)
{
	for (int i = 0; i < ncolumns; i++)
	{
		int16		options = index->rd_indoption[i];
		bool		a_null;
		bool		b_null;
		Datum		a_value = fb_attribute(index, a, i, &a_null);
		Datum		b_value = fb_attribute(index, b, i, &b_null);
		int			result;

		if (unlikely(a_null || b_null))
		{
			if (a_null != b_null)
				return a_null == ((options & INDOPTION_NULLS_FIRST) != 0) ? -1 : 1;
			continue;
		}

		result = fb_compare_values(index, i, order->kinds[i], a_value, b_value);
		if (result != 0)
			return (options & INDOPTION_DESC) ? -result : result;
	}
	return 0;
}

#endif							/* FB_ORDER_H */
