/*-------------------------------------------------------------------------
 *
 * query.c
 *	  Flushing as a part of the query that made the entries.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "batch/query.h"
#include "executor/instrument.h"

/*
 * Flush for the end of a query, whose instruments have stopped by now: its own
 * for pg_stat_statements, and its top node's for EXPLAIN.
 */
void
fx_flush_instrumented(QueryDesc *query)
{
	Instrumentation *instruments[] = {query->totaltime, query->planstate->instrument};

	for (int i = 0; i < (int) lengthof(instruments); i++)
	{
		if (instruments[i])
			InstrStartNode(instruments[i]);
	}
	fx_flush(NULL, FX_FLUSH_STATEMENT_END);
	for (int i = 0; i < (int) lengthof(instruments); i++)
	{
		if (instruments[i])
			InstrStopNode(instruments[i], 0);
	}
}
