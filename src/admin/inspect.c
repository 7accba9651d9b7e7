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
#include "access/xlog.h"
#include "admin/inspect.h"
#include "batch/flush.h"
#include "catalog/index.h"
#include "catalog/partition.h"
#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

/* Refuse a relation that is not an index with a file. */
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

/* Refuse an index that is not method's, or whose pages this session cannot rely on. */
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

/*
 * Open an index, which may be partitioned, and its table, if the user may
 * inspect it as one of method's.  Both stay under AccessShareLock until
 * fx_inspection_close().
 */
void
fx_inspection_open(FxInspection *inspection, Oid indexid, const FxMethod *method)
{
	Oid			heapid = IndexGetRelation(indexid, false);

	check_privilege(indexid, heapid);

	inspection->heap = try_relation_open(heapid, AccessShareLock);
	inspection->index = try_relation_open(indexid, AccessShareLock);
	if (inspection->heap == NULL || inspection->index == NULL ||
		IndexGetRelation(indexid, true) != heapid)
		ereport(ERROR,
				(errcode(ERRCODE_UNDEFINED_TABLE),
				 errmsg("index with OID %u was dropped concurrently", indexid)));
	check_readable(inspection->index, method);
}

void
fx_inspection_close(FxInspection *inspection)
{
	index_close(inspection->index, AccessShareLock);
	relation_close(inspection->heap, AccessShareLock);
}

/*
 * As fx_inspection_open(), for an index with a file, and flush its entries.
 *
 * Until fx_inspection_end() we are in a restricted operation.  A caller who has
 * the privileges of the table's owner acts as that role, so that the index's
 * expressions cannot borrow any others.
 *
 * Any other caller stays who it is, and must not be made to run the owner's code.
 * Its session decides what the names in a function mean, by temporary objects and
 * by what it has cached under its own search path.  So it could have code of its
 * own run as the owner.
 */
void
fx_inspection_begin(FxInspection *inspection, Oid indexid, const FxMethod *method)
{
	Oid			owner;

	check_kind(indexid, method);
	fx_inspection_open(inspection, indexid, method);
	fx_flush_all(FX_FLUSH_READ);

	owner = inspection->heap->rd_rel->relowner;
	inspection->as_owner = has_privs_of_role(GetUserId(), owner);
	fx_role_switch_restricted(&inspection->caller, inspection->as_owner ? owner : GetUserId());
}

void
fx_inspection_end(FxInspection *inspection)
{
	fx_role_restore(&inspection->caller);
	fx_inspection_close(inspection);
}
