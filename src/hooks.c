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

#include "access/xact.h"
#include "base/upsert.h"
#include "batch/batch.h"
#include "batch/flush.h"
#include "batch/policy.h"
#include "batch/statement.h"
#include "batch/triggers.h"
#include "btree/accelerate.h"
#include "executor/instrument.h"
#include "hash/handler.h"
#include "hooks.h"
#include "tcop/utility.h"
#include "utils/guc.h"
#include "utils/inval.h"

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
	fx_flush_all(FX_FLUSH_READ);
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
	fx_flush_all(FX_FLUSH_STATEMENT_END);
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
	fx_flush_all(FX_FLUSH_READ);
	fx_statement_resume(query);
	next_executor_run(FX_RUN_ARGS);
	if (fx_flush_is_pending())
		write_within(query);
}

/* A part of a WITH that nothing reads runs only now. */
static void
executor_finish(QueryDesc *query)
{
	fx_statement_resume(query);
	next_executor_finish(query);
	if (fx_flush_is_pending())
		write_within(query);
}

static void
process_utility(PlannedStmt *plan, const char *text, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo params,
				QueryEnvironment *environment, DestReceiver *dest,
				QueryCompletion *completion)
{
	FxStatement copy;

	fx_flush_all(FX_FLUSH_READ);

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
	fx_flush_all(FX_FLUSH_STATEMENT_END);
}

static void
transaction_event(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE)
		fx_flush_all(FX_FLUSH_COMMIT);
	else if (event == XACT_EVENT_ABORT || event == XACT_EVENT_PARALLEL_ABORT)
		fx_flush_abort(TopSubTransactionId);
	else
		Assert(!fx_flush_is_pending());
}

static void
subtransaction_event(SubXactEvent event, SubTransactionId subxact, SubTransactionId parent,
					 void *arg)
{
	if (event == SUBXACT_EVENT_ABORT_SUB)
		fx_flush_abort(subxact);
}

static void
relation_invalidated(Datum arg, Oid relid)
{
	fx_forget_triggers(relid);
}

void
fx_hooks_init(void)
{
	DefineCustomIntVariable("fasthash.batch_memory",
							"Sets the memory for index entries that are not yet written.",
							"This bounds all of a session's indexes together. "
							"Zero writes each entry at once.",
							&fx_batch_memory, 32 * 1024, 0, MAX_KILOBYTES,
							PGC_USERSET, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomBoolVariable("fasthash.batch_unique",
							 "Lets INSERT and COPY check unique keys in batches.",
							 "A duplicate still fails its statement, but later than its row.",
							 &fx_batch_unique, false, PGC_USERSET, 0, NULL, NULL, NULL);
	RegisterXactCallback(transaction_event, NULL);
	RegisterSubXactCallback(subtransaction_event, NULL);
	CacheRegisterRelcacheCallback(relation_invalidated, (Datum) 0);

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
