/*-------------------------------------------------------------------------
 *
 * scope.h
 *	  Which batches may wait from one statement to the next, and what ends that.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_SCOPE_H
#define FX_SCOPE_H

#include "batch/flush.h"
#include "batch/statement.h"

typedef enum FxBatchScope
{
	FX_SCOPE_STATEMENT,
	FX_SCOPE_TRANSACTION
} FxBatchScope;

/* The setting fasthash.batch_scope. */
extern int	fx_batch_scope;

/* How many statements are running.  The client's own starts at zero. */
extern int	fx_statement_depth;

extern void fx_flush_for_query(const PlannedStmt *plan);
extern void fx_let_entries_wait(FxStatement *statement);
extern void fx_flush_before_command(const Node *command);
extern void fx_flush_after_control(const TransactionStmt *statement);
extern void fx_scope_end_transaction(bool committed);

/* Called before a query starts, and each time that it is run. */
static inline void
fx_flush_before_query(const QueryDesc *query)
{
	if (unlikely(fx_flush_is_pending()))
		fx_flush_for_query(query->plannedstmt);
}

#endif							/* FX_SCOPE_H */
