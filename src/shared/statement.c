/*-------------------------------------------------------------------------
 *
 * statement.c
 *	  Executor and utility hooks: which statements batch, and until when.
 *
 * An insert is not told which statement it serves, but the statement's memory
 * context holds the IndexInfo that it is given.  Statements that are safe to
 * batch therefore list their context here for as long as they run.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "shared/batch.h"
#include "shared/upsert.h"
#include "tcop/pquery.h"
#include "tcop/utility.h"

typedef struct FxSafeStatement
{
	dlist_node	link;
	MemoryContext context;
	MemoryContextCallback ending;
} FxSafeStatement;

static dlist_head safe_statements = DLIST_STATIC_INIT(safe_statements);

static ExecutorStart_hook_type next_executor_start;
static ExecutorRun_hook_type next_executor_run;
static ExecutorFinish_hook_type next_executor_finish;
static ProcessUtility_hook_type next_process_utility;

static bool
is_copy_from(const PlannedStmt *statement)
{
	const Node *utility = statement->utilityStmt;

	return utility && IsA(utility, CopyStmt) &&
		((const CopyStmt *) utility)->is_from;
}

static bool
is_upsert(const Plan *plan)
{
	return plan && IsA(plan, ModifyTable) &&
		((const ModifyTable *) plan)->onConflictAction != ONCONFLICT_NONE;
}

/*
 * Does the statement write rows, none of them speculatively?  A speculative
 * row can die and be vacuumed while its transaction goes on, so its entry
 * cannot wait.
 */
static bool
is_plain_write(const PlannedStmt *statement)
{
	ListCell   *cell;

	if (statement->resultRelations == NIL || is_upsert(statement->planTree))
		return false;
	foreach(cell, statement->subplans)
	{
		if (is_upsert(lfirst(cell)))
			return false;
	}
	return true;
}

/*
 * Is context that of the client's own statement, and is that safe?  This
 * serves the statement that loaded the library, too late for its start hooks.
 * COPY works in the portal's context and the executor in a child of that;
 * whatever they call works further down.
 */
static bool
is_safe_portal_statement(MemoryContext context)
{
	const PlannedStmt *statement;

	if (ActivePortal == NULL || list_length(ActivePortal->stmts) != 1)
		return false;

	statement = linitial_node(PlannedStmt, ActivePortal->stmts);
	if (is_copy_from(statement))
		return context == ActivePortal->portalContext;
	return is_plain_write(statement) &&
		MemoryContextGetParent(context) == ActivePortal->portalContext;
}

/* May the statement that owns info put off writing to this index? */
bool
fx_statement_may_batch(Relation index, IndexInfo *info)
{
	dlist_iter	iter;

	/* Other sessions look for uncommitted rows in these. */
	if (fx_batch_memory == 0 || index->rd_index->indisunique ||
		index->rd_index->indisexclusion)
		return false;

	dlist_foreach(iter, &safe_statements)
	{
		if (dlist_container(FxSafeStatement, link, iter.cur)->context ==
			info->ii_Context)
			return true;
	}
	return is_safe_portal_statement(info->ii_Context);
}

static void
unlist_statement(void *arg)
{
	dlist_delete(&((FxSafeStatement *) arg)->link);
}

static void
executor_start(QueryDesc *query, int eflags)
{
	fx_batch_write_all();
	next_executor_start(query, eflags);

	if (query->plannedstmt->resultRelations == NIL ||
		(eflags & EXEC_FLAG_EXPLAIN_ONLY))
		return;

	if (is_plain_write(query->plannedstmt))
	{
		MemoryContext context = query->estate->es_query_cxt;
		FxSafeStatement *safe = MemoryContextAlloc(context, sizeof(*safe));

		safe->context = context;
		safe->ending.func = unlist_statement;
		safe->ending.arg = safe;
		MemoryContextRegisterResetCallback(context, &safe->ending);
		dlist_push_head(&safe_statements, &safe->link);
	}
	else
		fx_upsert_prepare(query);
}

static void
executor_run(FX_RUN_PARAMS)
{
	fx_batch_write_all();
	next_executor_run(FX_RUN_ARGS);
}

static void
executor_finish(QueryDesc *query)
{
	next_executor_finish(query);
	fx_batch_write_all();
}

static void
process_utility(PlannedStmt *statement, const char *text, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo params,
				QueryEnvironment *environment, DestReceiver *dest,
				QueryCompletion *completion)
{
	FxSafeStatement safe = {.context = CurrentMemoryContext};

	fx_batch_write_all();

	if (!is_copy_from(statement))
	{
		next_process_utility(statement, text, read_only_tree, context, params,
							 environment, dest, completion);
		return;
	}

	dlist_push_head(&safe_statements, &safe.link);
	PG_TRY();
	{
		next_process_utility(statement, text, read_only_tree, context, params,
							 environment, dest, completion);
	}
	PG_FINALLY();
	{
		unlist_statement(&safe);
	}
	PG_END_TRY();
	fx_batch_write_all();
}

void
fx_statement_init(void)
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
