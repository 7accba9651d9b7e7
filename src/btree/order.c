/*-------------------------------------------------------------------------
 *
 * order.c
 *	  Comparing index tuples without building a scan key.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/method.h"
#include "btree/order.h"
#include "utils/fmgroids.h"

/*
 * Say how to compare a column's values inline, if we can.  This goes by the
 * comparison function and not by the type, which can have classes with other
 * orders.
 */
static FbKind
kind_of_function(Oid function)
{
	switch (function)
	{
		case F_BTINT2CMP:
			return FB_INT16;
		case F_BTINT4CMP:
		case F_DATE_CMP:
			return FB_INT32;
		case F_BTINT8CMP:
		case F_TIME_CMP:
		case F_TIMESTAMP_CMP:
		case F_TIMESTAMPTZ_CMP:
			return FB_INT64;
		case F_UUID_CMP:
			return FB_UUID;
		default:
			return FB_BY_FUNCTION;
	}
}

/* Choose how each key column of the index is to be compared. */
void
fb_order_init(FbOrder *order, Relation index)
{
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
		order->kinds[i] = kind_of_function(index_getprocid(index, i + 1, BTORDER_PROC));
}

/* Could comparing two keys enter the executor? */
bool
fb_order_runs_queries(Relation index)
{
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		if (fx_may_run_queries(index->rd_opcintype[i],
							   index_getprocid(index, i + 1, BTORDER_PROC)))
			return true;
	}
	return false;
}

/*
 * Can a tuple that has nulls violate uniqueness?  It can if they are all in
 * INCLUDE columns, or the index is NULLS NOT DISTINCT.
 */
bool
fb_nulls_can_conflict(Relation index, IndexTuple tuple)
{
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		bool		isnull;

		(void) fb_attribute(index, tuple, i, &isnull);
		if (isnull)
			return index->rd_index->indnullsnotdistinct;
	}
	return true;
}

/* Compare two values of a column, neither null, in ascending order: -1, 0 or 1. */
static inline int
compare_values(Relation index, int column, FbKind kind, Datum a, Datum b)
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
			return fb_compare_uuids(DatumGetPointer(a), DatumGetPointer(b));
		default:
			result = DatumGetInt32(FunctionCall2Coll(index_getprocinfo(index, column + 1, BTORDER_PROC),
													 index->rd_indcollation[column],
													 a, b));
			return FB_THREE_WAY(result, 0);
	}
}

/* As fb_compare_keys(), for any tuples, but starting at column first. */
int
fb_compare_columns(Relation index, const FbOrder *order, IndexTuple a,
				   IndexTuple b, int first, int ncolumns)
{
	for (int i = first; i < ncolumns; i++)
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

		result = compare_values(index, i, order->kinds[i], a_value, b_value);
		if (result != 0)
			return (options & INDOPTION_DESC) ? -result : result;
	}
	return 0;
}
