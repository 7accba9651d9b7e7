/*-------------------------------------------------------------------------
 *
 * hooks.c
 *	  The executor and utility hooks that begin and end batches.
 *
 * Whatever starts may read any index, so all batches are written first; and a
 * statement that has made some writes them before it returns.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/upsert.h"
#include "batch/batch.h"
#include "batch/statement.h"
#include "btree/accelerate.h"
#include "executor/instrument.h"
#include "hash/handler.h"
#include "hooks.h"
#include "tcop/utility.h"

static ExecutorStart_hook_type next_executor_start;
static ExecutorRun_hook_type next_executor_run;
static ExecutorFinish_hook_type next_executor_finish;
static ProcessUtility_hook_type next_process_utility;

static void
prepare_modify_node(ModifyTableState *node)
{
	fx_upsert_prepare(node);
	fb_accelerate_node(node);
}

static void
executor_start(QueryDesc *query, int eflags)
{
	fx_batch_write_all();
	next_executor_start(query, eflags);
	fh_prepare_plan(query);

	if (query->plannedstmt->resultRelations != NIL && !(eflags & EXEC_FLAG_EXPLAIN_ONLY))
	{
		fx_statement_add_query(query);
		fx_visit_modify_nodes(query, prepare_modify_node);
	}
}

/*
 * Write the batches as part of the query, whose instruments have stopped by now:
 * its own for pg_stat_statements, and its top node's for EXPLAIN.
 */
static void
write_within(QueryDesc *query)
{
	Instrumentation *instruments[] = {query->totaltime, query->planstate->instrument};

	for (int i = 0; i < (int) lengthof(instruments); i++)
	{
		if (instruments[i])
			InstrStartNode(instruments[i]);
	}
	fx_batch_write_all();
	for (int i = 0; i < (int) lengthof(instruments); i++)
	{
		if (instruments[i])
			InstrStopNode(instruments[i], 0);
	}
}

/* Unique keys have to be checked here, before AFTER triggers fire. */
static void
executor_run(FX_RUN_PARAMS)
{
	fx_batch_write_all();
	next_executor_run(FX_RUN_ARGS);
	if (fx_batches_pending())
		write_within(query);
}

/* A part of a WITH that nothing reads runs only now. */
static void
executor_finish(QueryDesc *query)
{
	next_executor_finish(query);
	if (fx_batches_pending())
		write_within(query);
}

static void
process_utility(PlannedStmt *plan, const char *text, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo params,
				QueryEnvironment *environment, DestReceiver *dest,
				QueryCompletion *completion)
{
	FxStatement copy;

	fx_batch_write_all();

	if (!fx_is_copy_from(plan))
	{
		next_process_utility(plan, text, read_only_tree, context, params,
							 environment, dest, completion);
		return;
	}

	fb_accelerate_copy(castNode(CopyStmt, plan->utilityStmt));
	fx_statement_add_copy(&copy, plan);
	PG_TRY();
	{
		next_process_utility(plan, text, read_only_tree, context, params,
							 environment, dest, completion);
	}
	PG_FINALLY();
	{
		fx_statement_remove(&copy);
	}
	PG_END_TRY();
	fx_batch_write_all();
}

void
fx_hooks_init(void)
{
	next_executor_start = ExecutorStart_hook ?
		ExecutorStart_hook : standard_ExecutorStart;
	next_executor_run = ExecutorRun_hook ?
		ExecutorRun_hook : standard_ExecutorRun;
	next_executor_finish = ExecutorFinish_hook ?
		ExecutorFinish_hook : standard_ExecutorFinish;
	next_process_utility = ProcessUtility_hook ?
		ProcessUtility_hook : standard_ProcessUtility;

	ExecutorStart_hook = executor_start;
	ExecutorRun_hook = executor_run;
	ExecutorFinish_hook = executor_finish;
	ProcessUtility_hook = process_utility;
}
