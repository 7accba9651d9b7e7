/*-------------------------------------------------------------------------
 *
 * explain.c
 *	  The lines that EXPLAIN ANALYZE gets for batched indexes.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "admin/explain.h"
#include "batch/report.h"

#if FX_CORE_HAS_EXPLAIN_HOOKS

#include "commands/explain_format.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

/* Is a target one of the node's, or a partition that it has routed a row to? */
static bool
writes_to(const ModifyTableState *node, const ResultRelInfo *target)
{
	return target != NULL &&
		(target == node->rootResultRelInfo || target->ri_RootResultRelInfo == node->rootResultRelInfo);
}

static void
explain_index(const FxReport *report, ExplainState *es)
{
	FxFlushTotals totals = fx_report_totals(report);
	const char *name = get_rel_name(report->index);
	double		per_page = totals.pages > 0 ? (double) totals.entries / totals.pages : 0;
	double		time = INSTR_TIME_GET_MILLISEC(totals.time);

	if (es->format == EXPLAIN_FORMAT_TEXT)
	{
		ExplainIndentText(es);
		appendStringInfo(es->str, "Batched Index %s: entries=" INT64_FORMAT " flushes=" INT64_FORMAT
						 " pages=" INT64_FORMAT " entries/page=%.1f",
						 quote_identifier(name), totals.entries, totals.flushes, totals.pages, per_page);
		if (es->timing)
			appendStringInfo(es->str, " time=%.3f", time);
		appendStringInfoChar(es->str, '\n');
		return;
	}

	ExplainOpenGroup("Batched Index", NULL, true, es);
	ExplainPropertyText("Index Name", name, es);
	ExplainPropertyInteger("Entries", NULL, totals.entries, es);
	ExplainPropertyInteger("Flushes", NULL, totals.flushes, es);
	ExplainPropertyInteger("Pages", NULL, totals.pages, es);
	ExplainPropertyFloat("Entries per Page", NULL, per_page, 1, es);
	if (es->timing)
		ExplainPropertyFloat("Time", "ms", time, 3, es);
	ExplainCloseGroup("Batched Index", NULL, true, es);
}

/* Called for each node of a plan.  Describe the indexes that it has batched. */
void
fx_explain_batches(PlanState *node, ExplainState *es)
{
	const FxStatement *statement;
	List	   *batched = NIL;
	ListCell   *cell;

	if (!es->analyze || !IsA(node, ModifyTableState) ||
		(statement = fx_listed_statement(node->state->es_query_cxt)) == NULL)
		return;

	foreach(cell, statement->reports)
	{
		FxReport   *report = lfirst(cell);

		if (report->batched_for != NULL &&
			writes_to((ModifyTableState *) node, fx_statement_target(statement, report->batched_for)))
			batched = lappend(batched, report);
	}
	if (batched == NIL)
		return;

	ExplainOpenGroup("Batched Indexes", "Batched Indexes", false, es);
	foreach(cell, batched)
		explain_index(lfirst(cell), es);
	ExplainCloseGroup("Batched Indexes", "Batched Indexes", false, es);
}

#endif							/* FX_CORE_HAS_EXPLAIN_HOOKS */
