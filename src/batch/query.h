/*-------------------------------------------------------------------------
 *
 * query.h
 *	  Flushing as a part of the query that made the entries.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_QUERY_H
#define FX_QUERY_H

#include "batch/flush.h"
#include "batch/statement.h"

extern void fx_flush_after_with(FxStatement *statement);
extern void fx_flush_instrumented(QueryDesc *query);

/* Called after each of the executor's calls that can write a query's rows. */
static inline void
fx_flush_within_query(QueryDesc *query)
{
	if (unlikely(fx_statement_flush_is_pending()))
		fx_flush_instrumented(query);
}

#endif							/* FX_QUERY_H */
