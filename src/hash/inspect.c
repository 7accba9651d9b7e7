/*-------------------------------------------------------------------------
 *
 * inspect.c
 *	  fasthash_verify(), fasthash_stats() and fasthash_buffer_stats().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "admin/uniqueness.h"
#include "base/method.h"
#include "catalog/index.h"
#include "funcapi.h"
#include "hash/bucket/lookup.h"
#include "hash/check/survey.h"
#include "hash/format/key.h"
#include "hash/format/sort.h"
#include "hash/handler.h"
#include "hash/storage/link.h"
#include "hash/storage/meta.h"
#include "hash/storage/page.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

typedef struct FhRowCheck
{
	FhIndex    *index;
	Snapshot	snapshot;
	uint32		hash;			/* that of matches; at first none */
	FhMatches	matches;		/* sorted */
	BlockNumber block;			/* their bucket's */
	MemoryContext scratch;
} FhRowCheck;

PG_FUNCTION_INFO_V1(fasthash_verify);
PG_FUNCTION_INFO_V1(fasthash_stats);
PG_FUNCTION_INFO_V1(fasthash_buffer_stats);

/* Look a visible row up as a query would, so that a false dead mark shows. */
static void
check_row(Relation rel, ItemPointer pointer, Datum *values, bool *isnull,
		  bool alive, void *arg)
{
	FhRowCheck *check = arg;
	FhIndex    *index = check->index;
	FhMatches  *matches = &check->matches;
	FhTid		tid = fh_tid_pack(pointer);
	MemoryContext caller = MemoryContextSwitchTo(check->scratch);
	uint32		hash = fh_hash_key(rel, fh_hashing(&index->state->meta), values, isnull);

	MemoryContextSwitchTo(caller);
	MemoryContextReset(check->scratch);

	if (hash != check->hash || tid < matches->low || tid > matches->high)
	{
		FhOwners	owners = fh_share_owners(index, hash);

		check->hash = hash;
		check->block = BufferGetBlockNumber(owners.bucket);
		fh_find(index, owners, hash, tid, true, !TransactionStartedDuringRecovery(), matches);
		fh_test_for_old_snapshot(index, owners, check->snapshot);
		fh_release_owners(owners);
		fh_sort_tids(matches->tids, matches->count);
	}

	if (!fh_tids_contain(matches->tids, matches->count, tid))
		fh_corrupt(index, check->block, "The bucket has no live entry for row (%u,%u) of table \"%s\".",
				   ItemPointerGetBlockNumber(pointer), ItemPointerGetOffsetNumber(pointer),
				   RelationGetRelationName(index->heap));
}

static void
check_all_rows(FxInspection *inspection, FhIndex *index)
{
	Snapshot	snapshot = fx_inspection_snapshot(inspection);
	IndexInfo  *info = BuildIndexInfo(index->rel);
	FhRowCheck	check = {index, snapshot};

	/* Scan as a concurrent build does, taking the snapshot's rows. */
	info->ii_Concurrent = true;
	info->ii_Unique = false;
	info->ii_ExclusionOps = NULL;

	fh_matches_init(&check.matches);
	check.scratch = AllocSetContextCreate(CurrentMemoryContext, "fasthash verify",
										  ALLOCSET_DEFAULT_SIZES);
	table_index_build_scan(index->heap, index->rel, info, true, false, check_row, &check,
						   table_beginscan(index->heap, snapshot, 0, NULL));

	MemoryContextDelete(check.scratch);
	UnregisterSnapshot(snapshot);
}

Datum
fasthash_verify(PG_FUNCTION_ARGS)
{
	FxInspection inspection;
	FhIndex		index;
	FhSurvey	survey;

	if (fx_inspect_partitions(fcinfo, &fh_method, fasthash_verify))
		PG_RETURN_VOID();

	fx_inspection_begin(&inspection, PG_GETARG_OID(0), &fh_method, AccessShareLock);
	fx_verify_equality(inspection.index);
	fh_open(&index, inspection.index, inspection.heap);
	fh_survey(&index, &survey);
	if (PG_GETARG_BOOL(1))
		check_all_rows(&inspection, &index);
	if (PG_NARGS() > 2 && PG_GETARG_BOOL(2))
		fx_verify_uniqueness(inspection.heap, inspection.index);
	fx_inspection_end(&inspection);

	PG_RETURN_VOID();
}

static HeapTuple
form_stats(TupleDesc row, const FhMeta *meta, const FhSurvey *survey)
{
	int64		leaked = (int64) meta->nblocks - 1 - survey->bitmap_pages - survey->slots -
	survey->overflow_pages - survey->posting_pages - survey->free_pages;
	Datum		values[] = {
		Int32GetDatum(meta->version),
		Int64GetDatum(survey->entries),
		Int64GetDatum(meta->entries),
		Int64GetDatum(meta->nbuckets),
		Int64GetDatum(survey->overflow_pages),
		Int64GetDatum(survey->free_pages),
		Int64GetDatum(survey->posting_pages),
		Int64GetDatum(Max(leaked, 0)),
		Int32GetDatum(survey->longest_chain),
		Float8GetDatum((double) meta->nblocks * BLCKSZ / Max(survey->entries, 1))
	};
	bool		nulls[lengthof(values)] = {false};

	if (row->natts != lengthof(values))
		elog(ERROR, "fasthash_stats() is declared with %d columns", row->natts);
	nulls[lengthof(values) - 1] = survey->entries == 0;

	return heap_form_tuple(row, values, nulls);
}

Datum
fasthash_stats(PG_FUNCTION_ARGS)
{
	FxInspection inspection;
	FhIndex		index;
	FhSurvey	survey;
	TupleDesc	row;

	if (get_call_result_type(fcinfo, NULL, &row) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "fasthash_stats() is not declared to return a row");

	fx_inspection_begin(&inspection, PG_GETARG_OID(0), &fh_method, AccessShareLock);
	fh_open(&index, inspection.index, inspection.heap);
	fh_survey(&index, &survey);
	fx_inspection_end(&inspection);

	PG_RETURN_DATUM(HeapTupleGetDatum(form_stats(row, &index.state->meta, &survey)));
}

Datum
fasthash_buffer_stats(PG_FUNCTION_ARGS)
{
	FxInspection inspection;
	FhIndex		index;
	TupleDesc	row;
	Datum		values[3];
	bool		nulls[lengthof(values)] = {false};

	if (get_call_result_type(fcinfo, NULL, &row) != TYPEFUNC_COMPOSITE || row->natts != lengthof(values))
		elog(ERROR, "fasthash_buffer_stats() is not declared to return its row");

	fx_inspection_begin(&inspection, PG_GETARG_OID(0), &fh_method, AccessShareLock);
	fh_open(&index, inspection.index, inspection.heap);
	values[1] = Int64GetDatum(fh_count_buffered(&index));
	values[0] = Int64GetDatum(index.state->meta.nbuffers);
	values[2] = Int64GetDatum((int64) index.state->meta.nbuffers * FH_CAPACITY);
	fx_inspection_end(&inspection);

	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(row, values, nulls)));
}
