/*-------------------------------------------------------------------------
 *
 * module.c
 *	  Every setting, hook and callback, in the order in which they run.
 *
 * The library is loaded when a backend first opens one of its indexes, which can be
 * in the middle of any statement.  So a hook can be called for the end of something
 * whose start it has not seen.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "admin/batching.h"
#include "admin/explain.h"
#include "admin/unbatched.h"
#include "base/activity.h"
#include "base/announce.h"
#include "base/fault.h"
#include "base/locks.h"
#include "base/planner.h"
#include "batch/batch.h"
#include "batch/flush.h"
#include "batch/policy.h"
#include "batch/query.h"
#include "batch/scope.h"
#include "batch/tablesync.h"
#include "batch/triggers.h"
#include "batch/writer.h"
#include "btree/accelerate.h"
#include "btree/fastbtree.h"
#include "btree/insert.h"
#include "catalog/namespace.h"
#include "catalog/objectaccess.h"
#include "compat/upsert.h"
#include "ddl/command.h"
#include "ddl/foreign_key.h"
#include "ddl/retype.h"
#include "ddl/rowtype.h"
#include "hash/bucket/split.h"
#include "hash/build/build.h"
#include "hash/handler.h"
#include "hash/options.h"
#include "hash/scan.h"
#include "opclass/rowshape.h"
#include "optimizer/pathnode.h"
#include "optimizer/plancat.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/syscache.h"

PG_MODULE_MAGIC_EXT(.name = "fasthash",.version = "1.2.0");

static build_simple_rel_hook_type next_simple_rel;
static ExecutorStart_hook_type next_executor_start;
static ExecutorRun_hook_type next_executor_run;
static ExecutorFinish_hook_type next_executor_finish;
#if FX_CORE_HAS_EXPLAIN_HOOKS
static explain_per_node_hook_type next_explain_node;
#endif
static ProcessUtility_hook_type next_process_utility;
static object_access_hook_type next_object_access;

static const struct config_enum_entry batch_scopes[] = {
	{"statement", FX_SCOPE_STATEMENT, false},
	{"transaction", FX_SCOPE_TRANSACTION, false},
	{NULL, 0, false}
};

static void
define_settings(void)
{
	DefineCustomBoolVariable("fasthash.accelerate_btree",
							 "Sends large statements' entries for ordinary btrees down fastbtree's path.",
							 NULL, &fb_accelerate_btree, false, PGC_SUSET, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("fasthash.batch_memory",
							"Sets the memory for index entries that are not yet written.",
							"This bounds all of a session's indexes together. "
							"Zero writes each entry at once.",
							&fx_batch_memory, 32 * 1024, 0, MAX_KILOBYTES,
							PGC_USERSET, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomBoolVariable("fasthash.batch_unique",
							 "Lets statements check unique keys in batches.",
							 "A duplicate is then reported later than its row.",
							 &fx_batch_unique, false, PGC_USERSET, 0, NULL, NULL, NULL);
	DefineCustomEnumVariable("fasthash.batch_scope",
							 "Sets for how long index entries may wait to be written.",
							 "With \"transaction\", those of plain INSERTs wait from one statement to the next.",
							 &fx_batch_scope, FX_SCOPE_STATEMENT, batch_scopes,
							 PGC_USERSET, 0, NULL, NULL, NULL);
}

static void
define_test_settings(void)
{
	DefineCustomIntVariable("fasthash.debug_seed",
							"Sets the hash seed of new indexes, for repeatable tests.",
							"Zero picks one at random.",
							&fh_debug_seed, 0, 0, PG_INT32_MAX,
							PGC_SUSET, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
	DefineCustomIntVariable("fasthash.debug_buffer_pages",
							"Gives every new index a write buffer of at least this many pages, for tests.",
							"Zero leaves it to the index's options.",
							&fh_debug_buffer_pages, 0, 0, FH_FIRST_BUFFER_PAGES,
							PGC_SUSET, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
	DefineCustomBoolVariable("fasthash.debug_pack",
							 "Lets new indexes pack the rows of repeated keys.",
							 "Tests turn this off to get the format of fasthash 1.1.",
							 &fh_debug_pack, true,
							 PGC_SUSET, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
	DefineCustomIntVariable("fasthash.debug_group_shift",
							"Makes each bitmap page of new indexes cover 2^n blocks, for tests.",
							NULL, &fh_debug_group_shift, FH_MAX_GROUP_SHIFT,
							FH_MIN_GROUP_SHIFT, FH_MAX_GROUP_SHIFT,
							PGC_SUSET, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
	DefineCustomIntVariable("fasthash.debug_read_delay",
							"Makes each read that is timed count as so many microseconds slower, for tests.",
							NULL, &fx_debug_read_delay, 0, -1000000, 1000000,
							PGC_SUSET, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
#ifdef FASTHASH_FAULTS
	DefineCustomStringVariable("fasthash.fault_point",
							   "Names the fault point to fire.", NULL,
							   &fx_fault_name, "", PGC_SUSET, GUC_NOT_IN_SAMPLE,
							   NULL, fx_fault_arm, NULL);
	DefineCustomEnumVariable("fasthash.fault_action",
							 "Sets what the fault point does.", NULL,
							 &fx_fault_action, FX_FAULT_ERROR, fx_fault_actions,
							 PGC_SUSET, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
	DefineCustomIntVariable("fasthash.fault_skip",
							"Sets how often the fault point is passed before it fires.",
							NULL, &fx_fault_skip, 0, 0, INT_MAX,
							PGC_SUSET, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
#endif
}

/* A query is planned, ... */
static void
simple_rel(FX_SIMPLE_REL_PARAMS)
{
	if (next_simple_rel)
		next_simple_rel(FX_SIMPLE_REL_ARGS);
	fx_describe_indexes(root, rel);
}

static void
prepare_modify_node(ModifyTableState *node)
{
	fx_open_indexes_for_upsert(node, fx_describe_unique_keys);
	fb_accelerate_node(node);
}

/* ... started, ... */
static void
executor_start(QueryDesc *query, int eflags)
{
	uint64		scans_before = fh_scans_begun;

	fx_flush_before_query(query);
	next_executor_start(query, eflags);
	fh_prepare_plan(query, scans_before);

	if (fx_count_targets(query->plannedstmt) > 0 && !(eflags & EXEC_FLAG_EXPLAIN_ONLY))
	{
		FxStatement *statement = fx_statement_add_query(query);

		fx_let_entries_wait(statement);
		fx_flush_after_with(statement);
		fx_visit_modify_nodes(query, prepare_modify_node);
	}
}

/* ... run, after which its unique keys are checked before AFTER triggers fire, ... */
static void
executor_run(FX_RUN_PARAMS)
{
	fx_flush_before_query(query);
	fx_statement_resume(query);

	fx_statement_depth++;
	PG_TRY();
	{
		next_executor_run(FX_RUN_ARGS);
	}
	PG_FINALLY();
	{
		fx_statement_depth--;
	}
	PG_END_TRY();

	fx_flush_within_query(query);
	if (query->estate->es_query_cxt == fx_waiting_statement || fx_should_announce())
		fb_accelerate_targets(query->estate);
}

/* ... and finished, which runs any part of a WITH that nothing has read. */
static void
executor_finish(QueryDesc *query)
{
	fx_statement_resume(query);

	fx_statement_depth++;
	PG_TRY();
	{
		next_executor_finish(query);
	}
	PG_FINALLY();
	{
		fx_statement_depth--;
	}
	PG_END_TRY();

	fx_flush_within_query(query);
	fx_explain_unbatched_query(query);
}

#if FX_CORE_HAS_EXPLAIN_HOOKS
/* EXPLAIN describes one of its nodes. */
static void
explain_node(PlanState *node, List *ancestors, const char *relationship, const char *name, ExplainState *es)
{
	if (next_explain_node)
		next_explain_node(node, ancestors, relationship, name, es);
	fx_explain_batches(node, es);
}
#endif

/* Any other command. */
static void
process_utility(PlannedStmt *plan, const char *text, bool read_only_tree,
				ProcessUtilityContext context, ParamListInfo params,
				QueryEnvironment *environment, DestReceiver *dest,
				QueryCompletion *completion)
{
	/* The query that EXECUTE runs is as much the client's as the command. */
	const int	depth = IsA(plan->utilityStmt, ExecuteStmt) ? 0 : 1;
	const bool	is_copy = fx_is_copy_from(plan);
	const TransactionStmt *control = IsA(plan->utilityStmt, TransactionStmt) ?
	(TransactionStmt *) plan->utilityStmt : NULL;
	PlannedStmt rewritten;
	PlannedStmt *command;
	FxStatement copy;
	Oid			table = InvalidOid;

	fx_flush_before_command(plan->utilityStmt);
	if ((command = fx_prepare_command(plan, text, read_only_tree, context, &rewritten)) == NULL)
		return;
	if (is_copy)
	{
		table = RangeVarGetRelid(((CopyStmt *) plan->utilityStmt)->relation, NoLock, true);
		fb_accelerate_copy(table);
		fx_statement_add_copy(&copy, plan);
	}

	fx_statement_depth += depth;
	PG_TRY();
	{
		next_process_utility(command, text, read_only_tree, context, params,
							 environment, dest, completion);
	}
	PG_FINALLY();
	{
		fx_statement_depth -= depth;
		if (is_copy)
			fx_statement_remove(&copy);
	}
	PG_END_TRY();

	if (is_copy)
	{
		fx_flush_all(FX_FLUSH_STATEMENT_END);
		fx_explain_unbatched_copy(&copy, table);
	}
	else if (control != NULL)
		fx_flush_after_control(control);
}

/* A command has created or altered an object, or is about to drop one. */
static void
object_access(ObjectAccessType access, Oid catalog, Oid object, int column, void *argument)
{
	if (next_object_access)
		next_object_access(access, catalog, object, column, argument);

	if (access == OAT_POST_ALTER && catalog == RelationRelationId && column == 0 &&
		!((ObjectAccessPostAlter *) argument)->is_internal)
		fh_notice_changed_options(object);
	fx_note_object_access(access, catalog, object, column, argument);
}

/* A relation has changed, or with InvalidOid any may have.  Catalogs cannot be read here. */
static void
relation_invalidated(Datum arg, Oid relid)
{
	fx_state_note_invalidation(relid);
	fx_forget_triggers(relid);
	fb_forget_redirection(relid);
}

/* The same for the members of an operator family. */
static void
operators_invalidated(Datum arg, int cache, uint32 hash)
{
	fb_forget_models();
}

/* A subtransaction has aborted, or with TopSubTransactionId the transaction. */
static void
abort_work(SubTransactionId subxact)
{
	fx_forget_locked_pages();
	fx_flush_abort(subxact);
	fx_forget_saved_constraints(subxact);
	fx_forget_hidden_indexes(subxact);
}

static void
subtransaction_event(SubXactEvent event, SubTransactionId subxact, SubTransactionId parent,
					 void *arg)
{
	if (event == SUBXACT_EVENT_ABORT_SUB)
		abort_work(subxact);
}

/* The transaction is about to commit or be prepared, and can still fail. */
static void
before_commit(void)
{
	fx_check_constraints_restored();
	fx_check_indexes_unhidden();
	fx_check_dropped_fields();
	fx_flush_all(FX_FLUSH_COMMIT);
	fx_state_forget_dropped();

	/* The next transaction may be a subscriber's copy. */
	fb_accelerate_copy(fx_table_being_copied());
}

static void
transaction_event(XactEvent event, void *arg)
{
	switch (event)
	{
		case XACT_EVENT_PRE_COMMIT:
		case XACT_EVENT_PRE_PREPARE:
			before_commit();
			fx_activity_attach();
			return;
		case XACT_EVENT_PARALLEL_PRE_COMMIT:
			fx_activity_attach();
			return;
		case XACT_EVENT_ABORT:
		case XACT_EVENT_PARALLEL_ABORT:
			abort_work(TopSubTransactionId);
			break;
		case XACT_EVENT_COMMIT:
		case XACT_EVENT_PARALLEL_COMMIT:
		case XACT_EVENT_PREPARE:
			Assert(fx_highest_rank() == 0);
			fx_batch_report_lost();
			break;
	}
	fx_scope_end_transaction(event == XACT_EVENT_COMMIT);
	fx_writers_end_transaction();
	fx_forget_dropped_fields();
	fx_activity_publish();
}

void
_PG_init(void)
{
	/* This can fail, and so comes before any hook is set. */
	if (IsTransactionState())
		fx_activity_attach();

	fx_loaded_by_command = debug_query_string != NULL;
	fx_method_register(&fh_method);
	fx_method_register(&fb_method);
	fb_init();

	define_settings();
	define_test_settings();
	MarkGUCPrefixReserved("fasthash");

	next_simple_rel = build_simple_rel_hook;
	build_simple_rel_hook = simple_rel;
	next_executor_start = ExecutorStart_hook ? ExecutorStart_hook : standard_ExecutorStart;
	ExecutorStart_hook = executor_start;
	next_executor_run = ExecutorRun_hook ? ExecutorRun_hook : standard_ExecutorRun;
	ExecutorRun_hook = executor_run;
	next_executor_finish = ExecutorFinish_hook ? ExecutorFinish_hook : standard_ExecutorFinish;
	ExecutorFinish_hook = executor_finish;
#if FX_CORE_HAS_EXPLAIN_HOOKS
	next_explain_node = explain_per_node_hook;
	explain_per_node_hook = explain_node;
#endif
	next_process_utility = ProcessUtility_hook ? ProcessUtility_hook : standard_ProcessUtility;
	ProcessUtility_hook = process_utility;
	next_object_access = object_access_hook;
	object_access_hook = object_access;

	CacheRegisterRelcacheCallback(relation_invalidated, (Datum) 0);
	CacheRegisterSyscacheCallback(AMOPOPID, operators_invalidated, (Datum) 0);
	RegisterSubXactCallback(subtransaction_event, NULL);
	RegisterXactCallback(transaction_event, NULL);
}
