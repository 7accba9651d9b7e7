/*-------------------------------------------------------------------------
 *
 * verify.c
 *	  fasthash_verify() and fastbtree_verify().
 *
 * The locks, the role, the snapshot and the scan of the table are the same for
 * both methods.  Each checks its own pages, and looks a row up in its own way.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/transam.h"
#include "access/xact.h"
#include "admin/inspect.h"
#include "admin/uniqueness.h"
#include "admin/user_code.h"
#include "admin/verify.h"
#include "base/extension.h"
#include "btree/fastbtree.h"
#include "catalog/index.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "compat/compat.h"
#include "hash/handler.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

typedef struct FxRowCheck
{
	const FxMethod *method;
	void	   *state;			/* what its verify_pages returned */
	Snapshot	snapshot;
	MemoryContext scratch;		/* reset after each row */
} FxRowCheck;

PG_FUNCTION_INFO_V1(fasthash_verify);
PG_FUNCTION_INFO_V1(fastbtree_verify);

/* Return a registered snapshot, all of whose rows must be in the index. */
static Snapshot
snapshot_for(Relation index)
{
	Snapshot	snapshot = RegisterSnapshot(GetTransactionSnapshot());

	/* The planner would not use the index under such a snapshot either. */
	if (IsolationUsesXactSnapshot() && index->rd_index->indcheckxmin &&
		!TransactionIdPrecedes(HeapTupleHeaderGetXmin(index->rd_indextuple->t_data),
							   snapshot->xmin))
		ereport(ERROR,
				(errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				 errmsg("index \"%s\" is newer than the transaction's snapshot",
						RelationGetRelationName(index)),
				 errhint("Verify it in a new transaction.")));
	return snapshot;
}

/* The IndexBuildCallback of check_rows(). */
static void
check_row(Relation index, ItemPointer tid, Datum *values, bool *isnull, bool alive, void *arg)
{
	FxRowCheck *check = arg;
	MemoryContext caller = MemoryContextSwitchTo(check->scratch);

	check->method->verify_row(check->state, check->snapshot, tid, values, isnull);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(check->scratch);
}

/* Have the method look up each visible row that belongs in the index. */
static void
check_rows(Relation heap, Relation index, const FxMethod *method, void *state)
{
	FxRowCheck	check = {method, state, snapshot_for(index)};
	IndexInfo  *info = BuildIndexInfo(index);

	/* As in a concurrent build, take the snapshot's rows and wait for nobody. */
	info->ii_Concurrent = true;
	info->ii_Unique = false;
	info->ii_ExclusionOps = NULL;
	info->ii_ExclusionProcs = NULL;
	info->ii_ExclusionStrats = NULL;

	check.scratch = AllocSetContextCreate(CurrentMemoryContext, "fasthash verify row",
										  ALLOCSET_DEFAULT_SIZES);

	/* The build scan ends the table scan. */
	table_index_build_scan(heap, index, info, true, false, check_row, &check,
						   table_beginscan(heap, check.snapshot, 0, NULL, SO_NONE));
	if (method->finish_rows != NULL)
		method->finish_rows(state, check.snapshot);
	UnregisterSnapshot(check.snapshot);
}

/* Refuse to compute the keys of rows if the owner's code would run as another role. */
static void
check_may_compute_keys(const FxInspection *inspection)
{
	if (!inspection->as_owner && fx_index_has_user_code(inspection->index))
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("permission denied to check the rows of index \"%s\"",
						RelationGetRelationName(inspection->index)),
				 errdetail("Its expressions or predicate can run user-defined code."),
				 errhint("Verify it as the table's owner, or without heapallindexed and checkunique.")));
}

/* Verify an index that is not partitioned.  fx_inspection_begin() says as which role. */
static void
verify_leaf(Oid indexid, const FxMethod *method, const FxVerifyOptions *options)
{
	FxInspection inspection;
	MemoryContext memory;
	MemoryContext caller;
	void	   *state;

	fx_inspection_begin(&inspection, indexid, method);
	memory = AllocSetContextCreate(CurrentMemoryContext, "fasthash verify", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(memory);

	/* In this order, since searches trust the pages. */
	fx_verify_equality(inspection.index);
	state = method->verify_pages(inspection.heap, inspection.index);
	if (options->heapallindexed || (options->checkunique && inspection.index->rd_index->indisunique))
		check_may_compute_keys(&inspection);
	if (options->heapallindexed)
		check_rows(inspection.heap, inspection.index, method, state);
	if (options->checkunique)
		fx_verify_uniqueness(inspection.heap, inspection.index);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
	fx_inspection_end(&inspection);
}

/*
 * Verify an index of method, or each partition of one, and raise an error at
 * the first fault.  Takes AccessShareLock on each table and index, and releases
 * it.  The lock on a parent keeps its partitions from being dropped or detached.
 */
void
fx_verify_index(Oid indexid, const FxMethod *method, const FxVerifyOptions *options)
{
	FxInspection parent;
	ListCell   *cell;

	CHECK_FOR_INTERRUPTS();
	if (get_rel_relkind(indexid) != RELKIND_PARTITIONED_INDEX)
	{
		verify_leaf(indexid, method, options);
		return;
	}

	check_stack_depth();
	fx_inspection_open(&parent, indexid, method);
	foreach(cell, find_inheritance_children(indexid, NoLock))
		fx_verify_index(lfirst_oid(cell), method, options);
	fx_inspection_close(&parent);
}

/*
 * Require EXECUTE on both forms of method's verify function.  Whatever can do
 * the work of the shorter form calls this, so as not to get round a REVOKE.
 */
void
fx_check_verify_privilege(const FxMethod *method)
{
	char	   *name = psprintf("%s_verify", method->name);
	ListCell   *cell;

	foreach(cell, fx_extension_functions(name))
	{
		if (fx_function_aclcheck(lfirst_oid(cell), GetUserId(), ACL_EXECUTE) != ACLCHECK_OK)
			ereport(ERROR,
					(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					 errmsg("permission denied for function %s", name),
					 errhint("This needs EXECUTE on both forms of the function.")));
	}
}

/* The body of both functions, each of which has a form with a third argument. */
static Datum
verify_call(FunctionCallInfo fcinfo, const FxMethod *method)
{
	FxVerifyOptions options = {.heapallindexed = PG_GETARG_BOOL(1)};

	if (PG_NARGS() > 2)
	{
		fx_check_verify_privilege(method);
		options.checkunique = PG_GETARG_BOOL(2);
	}
	fx_verify_index(PG_GETARG_OID(0), method, &options);

	PG_RETURN_VOID();
}

Datum
fasthash_verify(PG_FUNCTION_ARGS)
{
	return verify_call(fcinfo, &fh_method);
}

Datum
fastbtree_verify(PG_FUNCTION_ARGS)
{
	return verify_call(fcinfo, &fb_method);
}
