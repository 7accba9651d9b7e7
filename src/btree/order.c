/*-------------------------------------------------------------------------
 *
 * order.c
 *	  What an index's comparison functions allow us to do.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "btree/order.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"

/* The function decides, since a type can have classes with other orders. */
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

void
fb_order_init(FbOrder *order, Relation index)
{
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
		order->kinds[i] = kind_of_function(index_getprocid(index, i + 1, BTORDER_PROC));
}

static bool
is_compiled(Oid function)
{
	HeapTuple	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	Oid			language;

	if (!HeapTupleIsValid(tuple))
		return false;
	language = ((Form_pg_proc) GETSTRUCT(tuple))->prolang;
	ReleaseSysCache(tuple);

	return language == INTERNALlanguageId || language == ClanguageId;
}

/*
 * Could comparing two keys enter the executor?  Arrays, records and ranges
 * count as well, since they pass the comparison on to their elements.
 */
bool
fb_order_runs_queries(Relation index)
{
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		Oid			type = index->rd_opcintype[i];

		if (type == RECORDOID || (IsPolymorphicType(type) && type != ANYENUMOID) ||
			!is_compiled(index_getprocid(index, i + 1, BTORDER_PROC)))
			return true;
	}
	return false;
}
