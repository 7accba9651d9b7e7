/*-------------------------------------------------------------------------
 *
 * hash_stats.c
 *	  fasthash_stats() and fasthash_buffer_stats().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "admin/inspect.h"
#include "funcapi.h"
#include "hash/check/survey.h"
#include "hash/handler.h"
#include "hash/storage/meta.h"

PG_FUNCTION_INFO_V1(fasthash_stats);
PG_FUNCTION_INFO_V1(fasthash_buffer_stats);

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

	fx_inspection_begin(&inspection, PG_GETARG_OID(0), &fh_method);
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

	fx_inspection_begin(&inspection, PG_GETARG_OID(0), &fh_method);
	fh_open(&index, inspection.index, inspection.heap);
	values[1] = Int64GetDatum(fh_count_buffered(&index));
	values[0] = Int64GetDatum(index.state->meta.nbuffers);
	values[2] = Int64GetDatum((int64) index.state->meta.nbuffers * FH_CAPACITY);
	fx_inspection_end(&inspection);

	PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(row, values, nulls)));
}
