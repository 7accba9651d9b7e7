/*-------------------------------------------------------------------------
 *
 * statement.c
 *	  The statements that are writing rows, and what kind each is.
 *
 * An insert is not told which statement it serves, but the statement's memory
 * context holds the IndexInfo that it is given.  So statements are listed here by
 * their context, for as long as they run.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "batch/statement.h"
#include "batch/tablesync.h"
#include "compat/compat.h"
#include "tcop/pquery.h"
#include "utils/memutils.h"

typedef struct FxListedQuery
{
	FxStatement statement;
	MemoryContextCallback ending;
} FxListedQuery;

MemoryContext fx_waiting_statement = NULL;

static dlist_head statements = DLIST_STATIC_INIT(statements);

bool
fx_is_copy_from(const PlannedStmt *plan)
{
	const Node *utility = plan->utilityStmt;

	return utility && IsA(utility, CopyStmt) && ((const CopyStmt *) utility)->is_from;
}

static void
add_statement(FxStatement *statement, MemoryContext context, const PlannedStmt *plan,
			  EState *estate)
{
	FxStatement fresh = {.context = context,.plan = plan,.estate = estate,.hooked = true};

	*statement = fresh;
	statement->error_context = error_context_stack;
	dlist_push_head(&statements, &statement->link);
}

void
fx_statement_remove(FxStatement *statement)
{
	dlist_delete(&statement->link);
	if (fx_waiting_statement == statement->context)
		fx_waiting_statement = NULL;
}

static void
query_ends(void *statement)
{
	fx_statement_remove(statement);
}

/* List a statement until its memory goes. */
static FxStatement *
add_for_life_of(MemoryContext context, const PlannedStmt *plan, EState *estate)
{
	FxListedQuery *listed = MemoryContextAlloc(context, sizeof(FxListedQuery));

	listed->ending.func = query_ends;
	listed->ending.arg = &listed->statement;
	MemoryContextRegisterResetCallback(context, &listed->ending);
	add_statement(&listed->statement, context, plan, estate);
	return &listed->statement;
}

/* List a query that the executor has started. */
FxStatement *
fx_statement_add_query(QueryDesc *query)
{
	return add_for_life_of(query->estate->es_query_cxt, query->plannedstmt, query->estate);
}

/* Return the listed statement that has this memory context, or NULL. */
FxStatement *
fx_listed_statement(MemoryContext context)
{
	dlist_iter	iter;

	dlist_foreach(iter, &statements)
	{
		FxStatement *statement = dlist_container(FxStatement, link, iter.cur);

		if (statement->context == context)
			return statement;
	}
	return NULL;
}

/* Called before each of the executor's calls that can write a query's rows. */
void
fx_statement_resume(const QueryDesc *query)
{
	FxStatement *statement = fx_listed_statement(query->estate->es_query_cxt);

	if (statement != NULL)
		statement->error_context = error_context_stack;
}

/* List a COPY that is about to start.  The caller must remove it again. */
void
fx_statement_add_copy(FxStatement *statement, const PlannedStmt *plan)
{
	add_statement(statement, CurrentMemoryContext, plan, NULL);
}

/*
 * Describe the client's own statement, if context is its.  This serves the
 * statement that loaded the library, too late for its start hooks.  COPY works
 * in the portal's context and the executor in a child of that; whatever they
 * call works further down.
 */
static FxStatement *
portal_statement(MemoryContext context)
{
	const PlannedStmt *plan;
	FxStatement *statement;

	if (ActivePortal == NULL || list_length(ActivePortal->stmts) != 1)
		return NULL;

	plan = linitial_node(PlannedStmt, ActivePortal->stmts);
	if (fx_is_copy_from(plan) ? context != ActivePortal->portalContext :
		fx_count_targets(plan) == 0 ||
		MemoryContextGetParent(context) != ActivePortal->portalContext)
		return NULL;

	statement = MemoryContextAllocZero(context, sizeof(FxStatement));
	statement->context = context;
	statement->plan = plan;
	return statement;
}

/* Return the state of the COPY that is inserting a row, or NULL if it is not core's. */
static CopyFromState
running_copy(void)
{
	ErrorContextCallback *frame = error_context_stack;

	while (frame && frame->callback != CopyFromErrorCallback)
		frame = frame->previous;
	return frame ? frame->arg : NULL;
}

/*
 * Describe a subscriber's first copy of a table, if context is its.  Its batches are
 * written by EndCopyFrom(), or by the commit in minor releases that never call that.
 */
static FxStatement *
tablesync_statement(MemoryContext context)
{
	FxStatement *statement;

	if (context != TopTransactionContext || !OidIsValid(fx_table_being_copied()) || running_copy() == NULL)
		return NULL;

	statement = add_for_life_of(context, NULL, NULL);
	statement->kind = FX_COPY_FROM;
	statement->copy = running_copy();
	statement->error_context = NULL;
	return statement;
}

/* Count a plan's top node if it writes.  A scrollable cursor hides it.  Returns its targets. */
static int
examine_node(FxStatement *statement, const Plan *plan)
{
	const ModifyTable *node;

	if (plan && IsA(plan, Material))
		plan = outerPlan(plan);
	if (plan == NULL || !IsA(plan, ModifyTable))
		return 0;

	/*
	 * FOR PORTION OF nests an INSERT of its own, with triggers, in each row's
	 * change.
	 */
	node = (const ModifyTable *) plan;
	if (fx_writes_portions(node))
		return 0;

	statement->kind = statement->sole_write ? FX_SEVERAL_WRITES : FX_SOLE_WRITE;
	statement->sole_write = node;
	statement->upserts |= node->onConflictAction != ONCONFLICT_NONE;
	return list_length(node->resultRelations) + fx_root_is_counted(node);
}

static void
examine_plan(FxStatement *statement)
{
	const PlannedStmt *plan = statement->plan;
	int			targets = examine_node(statement, plan->planTree);
	ListCell   *cell;

	foreach(cell, plan->subplans)
		targets += examine_node(statement, lfirst(cell));

	/*
	 * Another extension, too, can have put a node of its own over one that
	 * writes.
	 */
	if (targets != fx_count_targets(plan))
		statement->kind = FX_UNKNOWN_PLAN;
}

/* Return the statement that owns info and is inserting a row, or NULL if we know of none. */
FxStatement *
fx_statement_of(const IndexInfo *info)
{
	FxStatement *statement = fx_listed_statement(info->ii_Context);

	if (statement == NULL)
		statement = portal_statement(info->ii_Context);
	if (statement == NULL)
		statement = tablesync_statement(info->ii_Context);
	if (statement == NULL || statement->kind != FX_UNEXAMINED)
		return statement;

	if (fx_is_copy_from(statement->plan))
	{
		statement->kind = FX_COPY_FROM;
		statement->copy = running_copy();
	}
	else
		examine_plan(statement);
	return statement;
}

static ResultRelInfo *
find_target(List *targets, const IndexInfo *info)
{
	ListCell   *cell;

	foreach(cell, targets)
	{
		ResultRelInfo *target = lfirst(cell);

		for (int i = 0; i < target->ri_NumIndices; i++)
		{
			if (target->ri_IndexRelationInfo[i] == info)
				return target;
		}
	}
	return NULL;
}

/* Return the target that info belongs to, or NULL.  The statement must have an EState. */
ResultRelInfo *
fx_statement_target(const FxStatement *statement, const IndexInfo *info)
{
	ResultRelInfo *target = find_target(statement->estate->es_opened_result_relations, info);

	return target ? target : find_target(statement->estate->es_tuple_routing_result_relations, info);
}

/* Call visit once for each node of a started query that writes. */
void
fx_visit_modify_nodes(QueryDesc *query, FxModifyVisitor visit)
{
	PlanState  *top = query->planstate;
	ListCell   *cell;

	if (IsA(top, MaterialState))
		top = outerPlanState(top);

	/* The executor lists the nodes that do not give the statement its tag. */
	if (IsA(top, ModifyTableState) && ((ModifyTableState *) top)->canSetTag)
		visit((ModifyTableState *) top);
	foreach(cell, query->estate->es_auxmodifytables)
		visit(lfirst(cell));
}
