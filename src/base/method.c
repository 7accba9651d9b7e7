/*-------------------------------------------------------------------------
 *
 * method.c
 *	  What the shared code knows about the two index methods.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "base/method.h"
#include "catalog/index.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

static const FxMethod *methods[FX_MAX_METHODS];
static int	nmethods;

/* Add a method to the registry, when the library is loaded. */
void
fx_method_register(const FxMethod *method)
{
	Assert(nmethods < (int) lengthof(methods));
	methods[nmethods++] = method;
}

/* Return the method of one of our indexes, or NULL for any other relation. */
const FxMethod *
fx_method_of(Relation index)
{
	for (int i = 0; i < nmethods && index->rd_indam != NULL; i++)
	{
		if (index->rd_indam->ambuild == methods[i]->build)
			return methods[i];
	}
	return NULL;
}

/* Return the method that gets an index's inserts, or NULL.  An accelerated btree's is fastbtree. */
const FxMethod *
fx_method_inserting(Relation index)
{
	for (int i = 0; i < nmethods; i++)
	{
		if (index->rd_indam->aminsert == methods[i]->insert)
			return methods[i];
	}
	return NULL;
}

/* Return our method of this name, or NULL for any other name and for none. */
const FxMethod *
fx_method_named(const char *name)
{
	for (int i = 0; i < nmethods && name != NULL; i++)
	{
		if (strcmp(name, methods[i]->name) == 0)
			return methods[i];
	}
	return NULL;
}

/* Return each method in turn, counting from 0, and then NULL. */
const FxMethod *
fx_method_at(int position)
{
	return position < nmethods ? methods[position] : NULL;
}

/* Return the operator that compares two keys of a column, counted from 0. */
Oid
fx_equality_operator(Relation index, int column)
{
	Oid			type = index->rd_opcintype[column];
	Oid			equal = get_opfamily_member(index->rd_opfamily[column],
											type, type, FX_EQUAL_STRATEGY);

	if (!OidIsValid(equal))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				 errmsg("operator class of column %d of index \"%s\" has no equality operator",
						column + 1, RelationGetRelationName(index))));
	return equal;
}

/* Tell the executor how to compare the keys of a unique index of any method. */
void
fx_describe_unique_keys(Relation index, IndexInfo *info)
{
	int			ncolumns = IndexRelationGetNumberOfKeyAttributes(index);

	if (fx_method_of(index) == NULL)
	{
		BuildSpeculativeIndexInfo(index, info);
		return;
	}

	info->ii_UniqueOps = palloc(ncolumns * sizeof(Oid));
	info->ii_UniqueProcs = palloc(ncolumns * sizeof(Oid));
	info->ii_UniqueStrats = palloc(ncolumns * sizeof(uint16));
	for (int i = 0; i < ncolumns; i++)
	{
		info->ii_UniqueOps[i] = fx_equality_operator(index, i);
		info->ii_UniqueProcs[i] = get_opcode(info->ii_UniqueOps[i]);
		info->ii_UniqueStrats[i] = FX_EQUAL_STRATEGY;
	}
}

/*
 * Could an operator class's function for this type run a query?  One that is
 * not written in C could.  So could those of arrays, records and ranges, since
 * they call the functions of their elements.
 */
bool
fx_may_run_queries(Oid type, Oid function)
{
	HeapTuple	tuple;
	Oid			language;

	if (type == RECORDOID || (IsPolymorphicType(type) && type != ANYENUMOID))
		return true;

	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	language = ((Form_pg_proc) GETSTRUCT(tuple))->prolang;
	ReleaseSysCache(tuple);

	return language != INTERNALlanguageId && language != ClanguageId;
}
