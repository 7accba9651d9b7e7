/*-------------------------------------------------------------------------
 *
 * ahead.c
 *	  Reading ahead for a flush, and for a row that is not batched.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "batch/ahead.h"
#include "batch/statement.h"
#include "executor/tuptable.h"

/* An FxAnnouncer. */
static bool
announce_page(void *arg, uint64 *position)
{
	FxFlush    *flush = arg;
	uint32		next = (uint32) *position;
	bool		started = flush->state->method->batch_ops->announce_page(flush, &next);

	*position = next;
	return started;
}

/*
 * An FxAnnouncer.  This reads the index's page, which is therefore announced further
 * ahead still.  Each step counts, so that the page is in shared buffers yet when the
 * flush comes to it.
 */
static bool
announce_rows(void *arg, uint64 *position)
{
	FxFlushAhead *ahead = arg;
	uint32		next = (uint32) *position;

	fx_look_ahead(&ahead->pages, next);
	ahead->flush->state->method->batch_ops->announce_rows(ahead->flush, &next);
	*position = next;
	return true;
}

/* Called once a batch is sorted. */
void
fx_flush_ahead_init(FxFlushAhead *ahead, FxFlush *flush)
{
	ahead->flush = flush;
	ahead->table_visits = fx_table_visits;
	fx_lookahead_init(&ahead->pages, flush->index, announce_page, flush, flush->count);
	fx_lookahead_init(&ahead->rows, flush->index, announce_rows, ahead, flush->count);
}

/* Announce the page that a row needs in an index, if that is ours and on plain columns. */
static bool
announce_entry(Relation index, const IndexInfo *info, TupleTableSlot *row)
{
	const FxMethod *method = fx_method_inserting(index);
	Datum		values[INDEX_MAX_KEYS];
	bool		isnull[INDEX_MAX_KEYS];

	if (method == NULL || !info->ii_ReadyForInserts || info->ii_Expressions != NIL ||
		info->ii_Predicate != NIL || fx_state_get(index, method)->pending != NULL ||
		fx_announce_distance(index) == 0)
		return false;

	for (int i = 0; i < info->ii_NumIndexAttrs; i++)
		values[i] = slot_getattr(row, info->ii_IndexAttrNumbers[i], &isnull[i]);
	method->batch_ops->announce_key(index, values, isnull);
	return true;
}

/* Return whether there was a page to announce. */
static bool
announce_other_entries(const IndexInfo *info, ItemPointer tid)
{
	const FxStatement *statement = fx_listed_statement(info->ii_Context);
	const ResultRelInfo *target;
	TupleTableSlot *row;
	MemoryContext caller;
	bool		any = false;

	if (statement == NULL || statement->estate == NULL ||
		statement->estate->es_per_tuple_exprcontext == NULL ||
		(target = fx_statement_target(statement, info)) == NULL)
		return false;

	/* The executor keeps it here, for the indexes' expressions. */
	row = statement->estate->es_per_tuple_exprcontext->ecxt_scantuple;
	if (TupIsNull(row) || memcmp(&row->tts_tid, tid, sizeof(ItemPointerData)) != 0)
		return false;

	caller = MemoryContextSwitchTo(statement->estate->es_per_tuple_exprcontext->ecxt_per_tuple_memory);
	for (int i = 0; i < target->ri_NumIndices; i++)
	{
		if (target->ri_IndexRelationInfo[i] != info)
			any |= announce_entry(target->ri_IndexRelationDescs[i], target->ri_IndexRelationInfo[i], row);
	}
	MemoryContextSwitchTo(caller);
	return any;
}

/*
 * Called, if fx_should_announce(), before the row at tid gets its entry in the index
 * that info describes.  For a row's first entry, announce the pages of its others
 * that are not batched, so that the waits overlap.  No page may be locked.
 */
void
fx_announce_row(const IndexInfo *info, ItemPointer tid)
{
	static ItemPointerData last_tid;
	static MemoryContext last_statement;

	if (info->ii_Context == last_statement && memcmp(&last_tid, tid, sizeof(last_tid)) == 0)
		return;
	last_statement = info->ii_Context;
	last_tid = *tid;

	if (!announce_other_entries(info, tid))
		fx_postpone_timing();
}
