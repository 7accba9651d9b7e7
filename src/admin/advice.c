/*-------------------------------------------------------------------------
 *
 * advice.c
 *	  fasthash_advice(): which btree and hash indexes to switch to fasthash.
 *
 * This reads only catalogs, statistics and the sizes of files.  It neither runs
 * nor simplifies an index's expressions, and analyzes no query, and so executes no
 * code of any user.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/transam.h"
#include "admin/advice.h"
#include "base/role.h"
#include "catalog/index.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/tuplestore.h"

/* The columns of the result. */
enum
{
	ADVICE_INDEX,
	ADVICE_METHOD,
	ADVICE_SIZE,
	ADVICE_CHOICE,
	ADVICE_WRITE_BUFFER,
	ADVICE_REASON,
	ADVICE_ESTIMATED_SIZE,
	ADVICE_LOSES,
	ADVICE_STATEMENTS,
	ADVICE_EVIDENCE,
	ADVICE_UNUSED,
	ADVICE_ACCELERATION,
	ADVICE_UNPROVEN_STATEMENTS,
	ADVICE_UNDO_STATEMENTS,
	ADVICE_COLUMNS
};

typedef struct FxAdviceRow
{
	Oid			index;
	int64		size;
	HeapTuple	tuple;
} FxAdviceRow;

PG_FUNCTION_INFO_V1(fasthash_advice);

/* Return the OIDs of users' btree and hash indexes, less temporary ones and partitions. */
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

		if ((form->relam == BTREE_AM_OID || form->relam == HASH_AM_OID) &&
			form->oid >= FirstNormalObjectId && form->relnamespace != PG_TOAST_NAMESPACE &&
			form->relpersistence != RELPERSISTENCE_TEMP && !form->relispartition)
			indexes = lappend_oid(indexes, form->oid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	return indexes;
}

/* The bytes of an index's main fork.  An unlogged index has none on a standby. */
static int64
file_size(Relation index)
{
	return DatumGetInt64(DirectFunctionCall2(pg_relation_size, ObjectIdGetDatum(RelationGetRelid(index)),
											 CStringGetTextDatum("main")));
}

/*
 * Add an index and its partitions to the candidate's parts, passing over any that
 * has been dropped.  Each and its table stay locked until close_parts().
 */
static void
open_parts(FxCandidate *candidate, Oid indexid, const FxIndexPart *parent)
{
	Oid			tableid = IndexGetRelation(indexid, true);
	FxIndexPart *part = palloc0(sizeof(FxIndexPart));
	ListCell   *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	part->table = OidIsValid(tableid) ? try_relation_open(tableid, AccessShareLock) : NULL;
	if (part->table == NULL)
		return;
	part->index = try_relation_open(indexid, AccessShareLock);
	if (part->index == NULL)
	{
		relation_close(part->table, AccessShareLock);
		return;
	}

	part->parent = parent;
	part->has_file = part->index->rd_rel->relkind == RELKIND_INDEX;
	candidate->parts = lappend(candidate->parts, part);
	if (part->has_file)
	{
		part->size = file_size(part->index);
		candidate->size += part->size;
		return;
	}
	foreach(cell, find_inheritance_children(indexid, NoLock))
		open_parts(candidate, lfirst_oid(cell), part);
}

static void
close_parts(const FxCandidate *candidate)
{
	ListCell   *cell;

	foreach(cell, candidate->parts)
	{
		const FxIndexPart *part = lfirst(cell);

		relation_close(part->index, AccessShareLock);
		relation_close(part->table, AccessShareLock);
	}
}

/* Is it a valid index with at least one file, and min_size bytes in all? */
static bool
deserves_advice(const FxCandidate *candidate, int64 min_size)
{
	ListCell   *cell;

	foreach(cell, candidate->parts)
	{
		if (((const FxIndexPart *) lfirst(cell))->has_file)
			return candidate->index->rd_index->indisvalid && candidate->size >= min_size;
	}
	return false;
}

static Datum
text_array(const List *strings)
{
	ArrayBuildState *array = initArrayResult(TEXTOID, CurrentMemoryContext, false);
	ListCell   *cell;

	foreach(cell, strings)
		accumArrayResult(array, CStringGetTextDatum(lfirst(cell)), false, TEXTOID, CurrentMemoryContext);
	return makeArrayResult(array, CurrentMemoryContext);
}

/* Decide on a candidate that has been estimated, and form its row of the result. */
static HeapTuple
form_advice(TupleDesc columns, const FxCandidate *candidate)
{
	const char *objection = fx_reason_to_keep(candidate);
	const char *gap = objection == NULL ? fx_gap_in_evidence(candidate) : NULL;
	bool		keep = objection != NULL || gap != NULL;
	bool		unused = fx_seems_unused(candidate);
	const char *reason = objection != NULL ? objection : gap != NULL ? gap : fx_reason_to_switch(candidate);
	const char *acceleration = keep ? fx_reason_to_accelerate(candidate) : NULL;
	List	   *statements = objection == NULL ? fx_switch_statements(candidate) : NIL;
	Datum		values[ADVICE_COLUMNS] = {
		[ADVICE_INDEX] = ObjectIdGetDatum(RelationGetRelid(candidate->index)),
		[ADVICE_METHOD] = DirectFunctionCall1(namein, CStringGetDatum(get_am_name(candidate->index->rd_rel->relam))),
		[ADVICE_SIZE] = Int64GetDatum(candidate->size),
		[ADVICE_CHOICE] = CStringGetTextDatum(keep ? "keep" : "fasthash"),
		[ADVICE_WRITE_BUFFER] = BoolGetDatum(!keep && candidate->write_buffer),
		[ADVICE_REASON] = CStringGetTextDatum(reason),
		[ADVICE_ESTIMATED_SIZE] = keep ? Int64GetDatum(candidate->size) :
		DirectFunctionCall1(dtoi8, Float8GetDatum(candidate->new_size)),
		[ADVICE_LOSES] = CStringGetTextDatum(fx_switch_loses(candidate)),
		[ADVICE_STATEMENTS] = text_array(keep ? NIL : statements),
		[ADVICE_EVIDENCE] = CStringGetTextDatum(fx_describe_evidence(candidate)),
		[ADVICE_UNUSED] = BoolGetDatum(unused),
		[ADVICE_ACCELERATION] = acceleration != NULL ? CStringGetTextDatum(acceleration) : (Datum) 0,
		[ADVICE_UNPROVEN_STATEMENTS] = text_array(keep ? statements : NIL),
		[ADVICE_UNDO_STATEMENTS] = text_array(objection == NULL ? fx_undo_statements(candidate) : NIL)
	};
	bool		nulls[ADVICE_COLUMNS] = {
		[ADVICE_LOSES] = objection != NULL,
		[ADVICE_UNUSED] = unused && fx_gap_in_counters(candidate) != NULL,
		[ADVICE_ACCELERATION] = acceleration == NULL
	};

	return heap_form_tuple(columns, values, nulls);
}

/* Return the row for an index, in the caller's memory, or NULL if it gets none. */
static FxAdviceRow *
advise_on(Oid indexid, const FxWorkload *workload, TupleDesc columns, int64 min_size, int64 buffer_rows)
{
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "fasthash advice",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	FxCandidate candidate = {.workload = workload};
	HeapTuple	tuple = NULL;
	FxAdviceRow *row = NULL;

	open_parts(&candidate, indexid, NULL);
	if (candidate.parts != NIL)
	{
		candidate.table = ((FxIndexPart *) linitial(candidate.parts))->table;
		candidate.index = ((FxIndexPart *) linitial(candidate.parts))->index;
	}
	if (deserves_advice(&candidate, min_size))
	{
		fx_read_counters(&candidate);
		fx_search_queries(&candidate);
		fx_estimate_switch(&candidate, buffer_rows);
		tuple = form_advice(columns, &candidate);
	}
	close_parts(&candidate);

	MemoryContextSwitchTo(caller);
	if (tuple != NULL)
	{
		row = palloc(sizeof(FxAdviceRow));
		row->index = indexid;
		row->size = candidate.size;
		row->tuple = heap_copytuple(tuple);
	}
	MemoryContextDelete(scratch);

	return row;
}

static int
largest_first(const ListCell *a, const ListCell *b)
{
	const FxAdviceRow *left = lfirst(a);
	const FxAdviceRow *right = lfirst(b);

	if (left->size != right->size)
		return left->size > right->size ? -1 : 1;
	return (left->index > right->index) - (left->index < right->index);
}

Datum
fasthash_advice(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	List	   *rows = NIL;
	FxWorkload	workload = {0};
	FxSavedRole caller;
	ListCell   *cell;

	InitMaterializedSRF(fcinfo, 0);
	if (result->setDesc->natts != ADVICE_COLUMNS)
		elog(ERROR, "fasthash_advice() is declared with %d columns", result->setDesc->natts);

	/*
	 * With no other schema on the search path, the names in the statements
	 * have theirs.
	 */
	fx_role_switch_restricted(&caller, GetUserId());
	fx_read_server_activity(&workload);
	fx_read_queries(&workload);
	foreach(cell, list_indexes())
	{
		FxAdviceRow *row = advise_on(lfirst_oid(cell), &workload, result->setDesc,
									 PG_GETARG_INT64(0), PG_GETARG_INT64(1));

		if (row != NULL)
			rows = lappend(rows, row);
	}
	fx_role_restore(&caller);

	list_sort(rows, largest_first);
	foreach(cell, rows)
		tuplestore_puttuple(result->setResult, ((FxAdviceRow *) lfirst(cell))->tuple);

	return (Datum) 0;
}
