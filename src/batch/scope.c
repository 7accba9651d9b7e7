/*-------------------------------------------------------------------------
 *
 * scope.c
 *	  Which batches may wait from one statement to the next, and what ends that.
 *
 * README.md, under "Batches that wait", gives the reason for each rule.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "batch/batch.h"
#include "batch/scope.h"
#include "miscadmin.h"
#include "tcop/pquery.h"

int			fx_batch_scope = FX_SCOPE_STATEMENT;
int			fx_statement_depth = 0;

/*
 * Is this a block that the client has begun, and has yet to end?  The server does
 * not tell it from an implicit one, whose commit no utility hook would see.
 */
static bool in_explicit_block = false;

/* Will the next transaction be one, by COMMIT AND CHAIN? */
static bool chain_follows = false;

/* Can a query reach an index only through a scan, a plain insertion, or a query of its own? */
static bool
is_harmless(const PlannedStmt *plan)
{
	/* A plan depends on each function that it calls, unless that is built in. */
	if (plan->hasModifyingCTE || plan->parallelModeNeeded || plan->invalItems != NIL)
		return false;
	if (plan->commandType == CMD_INSERT)
		return IsA(plan->planTree, ModifyTable) &&
			((const ModifyTable *) plan->planTree)->onConflictAction == ONCONFLICT_NONE;
	return plan->commandType == CMD_SELECT;
}

/* Does a query name a table, other than as the target of its INSERT? */
static bool
reads_table(const PlannedStmt *plan, Oid table)
{
	ListCell   *cell;

	foreach(cell, plan->rtable)
	{
		if (lfirst_node(RangeTblEntry, cell)->relid == table &&
			!fx_is_target(plan, foreach_current_index(cell) + 1))
			return true;
	}
	return false;
}

/* The slow part of fx_flush_before_query(). */
void
fx_flush_for_query(const PlannedStmt *plan)
{
	Oid			user = GetUserId();
	dlist_mutable_iter iter;

	if (dlist_is_empty(&fx_waiting_batches) || fx_batch_scope != FX_SCOPE_TRANSACTION || !is_harmless(plan))
	{
		fx_flush(NULL, FX_FLUSH_READ);
		return;
	}

	if (fx_statement_flush_is_pending())
		fx_flush(NULL, FX_FLUSH_HARMLESS_QUERY);
	dlist_foreach_modify(iter, &fx_waiting_batches)
	{
		FxBatch    *batch = dlist_container(FxBatch, link, iter.cur);

		/*
		 * The check of a foreign key runs as another role, and is no change
		 * of ours.
		 */
		if (reads_table(plan, RelationGetRelid(batch->heap)) ||
			(fx_statement_depth == 0 && batch->owner.user != user))
			fx_flush(batch->state, FX_FLUSH_READ);
	}
}

/* Called for a query that writes, once it has started.  Note whether its entries may wait. */
void
fx_let_entries_wait(FxStatement *statement)
{
	if (fx_batch_scope != FX_SCOPE_TRANSACTION || !in_explicit_block || fx_statement_depth > 0 ||
		GetCurrentTransactionNestLevel() > 1 || !is_harmless(statement->plan))
		return;

	/*
	 * It could still be one that a rule has added, or that a function runs
	 * during planning.
	 */
	if (ActivePortal != NULL && list_length(ActivePortal->stmts) == 1 &&
		linitial(ActivePortal->stmts) == statement->plan)
		fx_waiting_statement = statement->context;
}

static bool
ends_transaction(const Node *command)
{
	const TransactionStmt *statement = (const TransactionStmt *) command;

	return IsA(command, TransactionStmt) &&
		(statement->kind == TRANS_STMT_COMMIT || statement->kind == TRANS_STMT_PREPARE ||
		 statement->kind == TRANS_STMT_ROLLBACK);
}

/* Called before a utility command runs.  What EXECUTE needs is up to its query. */
void
fx_flush_before_command(const Node *command)
{
	if (ends_transaction(command))
		in_explicit_block = chain_follows = false;
	else if (!IsA(command, ExecuteStmt))
		fx_flush_all(FX_FLUSH_READ);
}

/*
 * Called after a command that controls the transaction.  COMMIT and PREPARE
 * TRANSACTION have only marked the block as ended.  So an error here ends it, as a
 * deferred constraint's would, and comes before any extension's commit callback.
 */
void
fx_flush_after_control(const TransactionStmt *statement)
{
	if (statement->kind == TRANS_STMT_BEGIN || statement->kind == TRANS_STMT_START)
		in_explicit_block = true;
	else if (statement->kind == TRANS_STMT_COMMIT || statement->kind == TRANS_STMT_PREPARE)
	{
		chain_follows = statement->chain;
		fx_flush_all(FX_FLUSH_COMMIT);
	}
}

/* Called when a transaction has ended, in whichever way. */
void
fx_scope_end_transaction(bool committed)
{
	in_explicit_block = committed && chain_follows;
	chain_follows = false;
}
