/*-------------------------------------------------------------------------
 *
 * report.c
 *	  What a statement has done with each index, for EXPLAIN and debug messages.
 *
 * A batch has no pointer into its statement.  So flushes are counted for the index,
 * and a statement's share is the difference, as with its buffers.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "batch/ops.h"
#include "batch/report.h"

/* Return an index's totals, counting the entries that are still in its batch. */
static FxFlushTotals
totals_now(const FxState *state)
{
	FxFlushTotals totals = state->totals;

	if (state->pending != NULL)
		totals.entries += state->pending->count;
	return totals;
}

/* Return a statement's report on an index, or NULL. */
FxReport *
fx_find_report(const FxStatement *statement, Oid index)
{
	ListCell   *cell;

	foreach(cell, statement->reports)
	{
		if (((FxReport *) lfirst(cell))->index == index)
			return lfirst(cell);
	}
	return NULL;
}

/* Note a decision of the policy, if anybody is going to ask about it. */
void
fx_report_decision(const FxWrite *write, bool batched)
{
	FxStatement *statement = write->statement;
	FxReport   *report;

	if (statement == NULL ||
		!((statement->estate != NULL && statement->estate->es_instrument) || message_level_is_interesting(DEBUG1)))
		return;

	if ((report = fx_find_report(statement, RelationGetRelid(write->index))) == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(statement->context);

		report = palloc(sizeof(FxReport));
		*report = (FxReport)
		{
			RelationGetRelid(write->index), NULL, write->state, totals_now(write->state)
		};
		statement->reports = lappend(statement->reports, report);
		MemoryContextSwitchTo(caller);
	}
	if (batched && report->batched_for == NULL)
		report->batched_for = write->info;
}

/* Return what has been batched and flushed since the report was made. */
FxFlushTotals
fx_report_totals(const FxReport *report)
{
	FxFlushTotals totals = totals_now(report->state);

	totals.entries -= report->before.entries;
	totals.flushes -= report->before.flushes;
	totals.pages -= report->before.pages;
	INSTR_TIME_SUBTRACT(totals.time, report->before.time);
	return totals;
}
