/*-------------------------------------------------------------------------
 *
 * inspect.c
 *	  Opening an index for the verify and stats functions.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/transam.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "base/method.h"
#include "batch/batch.h"
#include "catalog/index.h"
#include "catalog/partition.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

static void
check_kind(Oid indexid, const FxMethod *method)
{
	char		kind = get_rel_relkind(indexid);

	if (kind == '\0')
		ereport(ERROR,
				(errcode(ERRCODE_UNDEFINED_TABLE),
				 errmsg("relation with OID %u does not exist", indexid)));
	if (kind == RELKIND_PARTITIONED_INDEX)
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE),
				 errmsg("\"%s\" is a partitioned index", get_rel_name(indexid)),
				 errhint("Pass each of its partitions, as listed by pg_partition_tree().")));
	if (kind != RELKIND_INDEX)
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE),
				 errmsg("\"%s\" is not a %s index",
						get_rel_name(indexid), method->name)));
}

/* Can the user read a table, by itself or through one that it is a partition of? */
static bool
may_select(Oid heapid)
{
	ListCell   *cell;

	foreach(cell, lcons_oid(heapid, get_rel_relispartition(heapid) ?
							get_partition_ancestors(heapid) : NIL))
	{
		if (pg_class_aclcheck(lfirst_oid(cell), GetUserId(), ACL_SELECT) == ACLCHECK_OK)
			return true;
	}
	return false;
}

static void
check_privilege(Oid indexid, Oid heapid)
{
	if (!may_select(heapid) && !has_privs_of_role(GetUserId(), ROLE_PG_STAT_SCAN_TABLES))
		ereport(ERROR,
				(errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				 errmsg("permission denied for index %s", get_rel_name(indexid)),
				 errhint("This needs SELECT on its table, or the privileges of pg_stat_scan_tables.")));
}

static void
check_readable(Relation index, const FxMethod *method)
{
	const char *name = RelationGetRelationName(index);

	if (fx_method_of(index) != method)
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE),
				 errmsg("\"%s\" is not a %s index", name, method->name)));
	if (RELATION_IS_OTHER_TEMP(index))
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("cannot access temporary indexes of other sessions")));
	if (!RelationIsPermanent(index) && RecoveryInProgress())
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("cannot access unlogged index \"%s\" during recovery",
						name)));
	if (!index->rd_index->indisvalid)
		ereport(ERROR,
				(errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				 errmsg("index \"%s\" is not valid", name),
				 errhint("Wait for its build to finish, or REINDEX it.")));
}

/* Open an index and its table, if the user may inspect it as one of method's. */
static void
open_index(FxInspection *inspection, Oid indexid, const FxMethod *method, LOCKMODE lockmode)
{
	Oid			heapid = IndexGetRelation(indexid, false);

	check_privilege(indexid, heapid);

	inspection->lockmode = lockmode;
	inspection->heap = try_relation_open(heapid, lockmode);
	inspection->index = try_relation_open(indexid, lockmode);
	if (inspection->heap == NULL || inspection->index == NULL ||
		IndexGetRelation(indexid, true) != heapid)
		ereport(ERROR,
				(errcode(ERRCODE_UNDEFINED_TABLE),
				 errmsg("index with OID %u was dropped concurrently", indexid)));
	check_readable(inspection->index, method);
}

static void
close_index(FxInspection *inspection)
{
	index_close(inspection->index, inspection->lockmode);
	relation_close(inspection->heap, inspection->lockmode);
}

/*
 * If the first argument of a call is a partitioned index, call function again
 * with each of its partitions in that place, and return true.  The lock on the
 * table keeps them from being dropped or detached meanwhile.
 */
bool
fx_inspect_partitions(FunctionCallInfo fcinfo, const FxMethod *method, PGFunction function)
{
	Oid			indexid = PG_GETARG_OID(0);
	FxInspection parent;
	ListCell   *cell;

	if (get_rel_relkind(indexid) != RELKIND_PARTITIONED_INDEX)
		return false;

	check_stack_depth();
	open_index(&parent, indexid, method, AccessShareLock);
	foreach(cell, find_inheritance_children(indexid, NoLock))
	{
		CHECK_FOR_INTERRUPTS();
		fcinfo->args[0].value = ObjectIdGetDatum(lfirst_oid(cell));
		(void) function(fcinfo);
	}

	/* The executor sets a constant argument only once. */
	fcinfo->args[0].value = ObjectIdGetDatum(indexid);
	close_index(&parent);

	return true;
}

/*
 * Open an index of the given method and its table, with no entries pending.
 *
 * Until fx_inspection_end() we act as the table's owner, who chose the index's
 * expressions, so that they cannot borrow the caller's privileges.
 */
void
fx_inspection_begin(FxInspection *inspection, Oid indexid,
					const FxMethod *method, LOCKMODE lockmode)
{
	check_kind(indexid, method);
	open_index(inspection, indexid, method, lockmode);
	fx_batch_write_all();

	GetUserIdAndSecContext(&inspection->saved_user, &inspection->saved_security);
	SetUserIdAndSecContext(inspection->heap->rd_rel->relowner,
						   inspection->saved_security |
						   SECURITY_RESTRICTED_OPERATION);
	inspection->saved_settings = NewGUCNestLevel();
	RestrictSearchPath();
}

void
fx_inspection_end(FxInspection *inspection)
{
	AtEOXact_GUC(false, inspection->saved_settings);
	SetUserIdAndSecContext(inspection->saved_user, inspection->saved_security);
	close_index(inspection);
}

/*
 * Return a registered snapshot all of whose rows must be in the index.  Take
 * it before reading the index, and unregister it when done.
 */
Snapshot
fx_inspection_snapshot(FxInspection *inspection)
{
	Relation	index = inspection->index;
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
