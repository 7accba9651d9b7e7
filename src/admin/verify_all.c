/*-------------------------------------------------------------------------
 *
 * verify_all.c
 *	  fasthash_verify_all().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "access/xact.h"
#include "admin/verify.h"
#include "batch/flush.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "commands/defrem.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/tuplestore.h"

typedef struct FxListedIndex
{
	Oid			oid;
	const FxMethod *method;
	char	   *name;			/* with its schema */
} FxListedIndex;

PG_FUNCTION_INFO_V1(fasthash_verify_all);

static int
compare_names(const ListCell *a, const ListCell *b)
{
	return strcmp(((FxListedIndex *) lfirst(a))->name, ((FxListedIndex *) lfirst(b))->name);
}

/*
 * List, by name, our indexes that have a file, except other sessions' temporary
 * ones.  None is locked.
 */
static List *
list_indexes(void)
{
	Relation	catalog = table_open(RelationRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	List	   *indexes = NIL;
	HeapTuple	tuple;

	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		const FormData_pg_class *form = (Form_pg_class) GETSTRUCT(tuple);
		const FxMethod *method = NULL;
		FxListedIndex *index;

		CHECK_FOR_INTERRUPTS();
		if (form->relkind == RELKIND_INDEX && form->relam >= FirstNormalObjectId)
			method = fx_method_named(get_am_name(form->relam));
		if (method == NULL || isOtherTempNamespace(form->relnamespace))
			continue;

		index = palloc(sizeof(FxListedIndex));
		index->oid = form->oid;
		index->method = method;
		index->name = quote_qualified_identifier(get_namespace_name(form->relnamespace),
												 NameStr(form->relname));
		indexes = lappend(indexes, index);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	list_sort(indexes, compare_names);
	return indexes;
}

/*
 * Verify an index in a subtransaction, and return the error or NULL.  Only a
 * cancel or a timeout is raised.
 */
static ErrorData *
try_index(const FxListedIndex *index, const FxVerifyOptions *options)
{
	MemoryContext memory = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData  *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(memory);
	PG_TRY();
	{
		fx_check_verify_privilege(index->method);
		fx_verify_index(index->oid, index->method, options);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(memory);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(memory);
	CurrentResourceOwner = owner;

	if (error != NULL && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		ReThrowError(error);
	return error;
}

static const char *
verdict_for(const ErrorData *error)
{
	if (error == NULL)
		return "ok";
	if (error->sqlerrcode == ERRCODE_INDEX_CORRUPTED || error->sqlerrcode == ERRCODE_DATA_CORRUPTED)
		return "corrupt";
	return "unchecked";
}

static void
put_verdict(ReturnSetInfo *result, const FxListedIndex *index, const ErrorData *error)
{
	Datum		values[] = {
		ObjectIdGetDatum(index->oid),
		DirectFunctionCall1(namein, CStringGetDatum(index->method->name)),
		CStringGetTextDatum(verdict_for(error)),
		(Datum) 0
	};
	bool		nulls[lengthof(values)] = {false, false, false, error == NULL};

	if (error != NULL && error->detail != NULL)
		values[3] = CStringGetTextDatum(psprintf("%s: %s", error->message, error->detail));
	else if (error != NULL)
		values[3] = CStringGetTextDatum(error->message);
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

Datum
fasthash_verify_all(PG_FUNCTION_ARGS)
{
	FxVerifyOptions options = {.heapallindexed = PG_GETARG_BOOL(0),.checkunique = PG_GETARG_BOOL(1)};
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "fasthash verify all",
												  ALLOCSET_DEFAULT_SIZES);
	ListCell   *cell;

	/*
	 * An error in this flush is the calling statement's, and no index's
	 * verdict.
	 */
	fx_flush_all(FX_FLUSH_READ);

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, list_indexes())
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);

		put_verdict((ReturnSetInfo *) fcinfo->resultinfo, lfirst(cell), try_index(lfirst(cell), &options));
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(scratch);

	return (Datum) 0;
}
