/*-------------------------------------------------------------------------
 *
 * query.c
 *	  Flushing as a part of the query that made the entries.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "batch/query.h"
#include "executor/executor.h"
#include "executor/instrument.h"

/* An ExecProcNodeMtd. */
static TupleTableSlot *
run_with_and_flush(PlanState *node)
{
	TupleTableSlot *row = fx_listed_statement(node->state->es_query_cxt)->run_with(node);

	if (TupIsNull(row))
		fx_flush_all(FX_FLUSH_STATEMENT_END);
	return row;
}

/*
 * If a started query has one write in a WITH, have that flush when it is done.  It
 * may run as late as in ExecutorFinish(), which goes straight on to AFTER triggers.
 */
void
fx_flush_after_with(FxStatement *statement)
{
	List	   *nodes = statement->estate->es_auxmodifytables;

	if (list_length(nodes) == 1)
	{
		statement->run_with = ((PlanState *) linitial(nodes))->ExecProcNodeReal;
		ExecSetExecProcNode(linitial(nodes), run_with_and_flush);
	}
}

/*
 * Flush for the end of a query, whose instruments have stopped by now: its own
 * for pg_stat_statements, and its top node's for EXPLAIN.
 */
void
fx_flush_instrumented(QueryDesc *query)
{
	if (query->query_instr)
		InstrStart(query->query_instr);
	if (query->planstate->instrument)
		InstrStartNode(query->planstate->instrument);

	fx_flush(NULL, FX_FLUSH_STATEMENT_END);

	if (query->planstate->instrument)
		InstrStopNode(query->planstate->instrument, 0);
	if (query->query_instr)
		InstrStop(query->query_instr);
}
