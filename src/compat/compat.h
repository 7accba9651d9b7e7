/*-------------------------------------------------------------------------
 *
 * compat.h
 *	  Differences between the supported PostgreSQL versions.
 *
 * Code elsewhere is written against the newest version; older ones get the
 * missing names here.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_COMPAT_H
#define FX_COMPAT_H

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "fasthash supports PostgreSQL 15 to 18"
#endif

#include "access/genam.h"
#include "access/nbtree.h"
#include "access/nbtxlog.h"
#include "access/relscan.h"
#include "catalog/catalog.h"
#include "executor/executor.h"
#include "pgstat.h"
#include "storage/smgr.h"
#include "utils/rel.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

/* Does core accept any method's unique index where it accepts btree's? */
#define FX_CORE_KNOWS_UNIQUE_METHODS	(PG_VERSION_NUM >= 180000)

/* Can a subscriber find rows through a replica identity of any method? */
#define FX_CORE_APPLIES_BY_ANY_METHOD	(PG_VERSION_NUM / 10000 != 17)

/* For a table with no key, would a subscriber use a btree or hash index, but none of ours? */
#define FX_CORE_APPLY_CHOOSES_ONLY_ITS_OWN	(PG_VERSION_NUM >= 160000 && PG_VERSION_NUM < 180000)

#if PG_VERSION_NUM < 160000
typedef RelFileNode RelFileLocator;
typedef PGAlignedBlock PGIOAlignedBlock;

#define RelFileLocatorEquals(a, b)	RelFileNodeEquals(a, b)
#define fx_locator(rel)				((rel)->rd_node)
#else
#define fx_locator(rel)				((rel)->rd_locator)
#endif

/* Does btree's build accept an index of another method? */
#define FX_CORE_BUILDS_ANY_METHOD_AS_BTREE	(PG_VERSION_NUM >= 180000)

/* Assign to a field that older versions lack. */
#if PG_VERSION_NUM < 170000
#define FX_SET_SINCE_17(field, value)	((void) (value))
#else
#define FX_SET_SINCE_17(field, value)	((field) = (value))
#endif
#if PG_VERSION_NUM < 180000
#define FX_SET_SINCE_18(field, value)	((void) (value))
#else
#define FX_SET_SINCE_18(field, value)	((field) = (value))
#endif

/* Only callbacks that older versions never call use these. */
#if PG_VERSION_NUM < 180000
typedef int CompareType;

#define COMPARE_INVALID		0
#define COMPARE_EQ			BTEqualStrategyNumber
#define bttranslatestrategy(strategy, family)	((CompareType) (strategy))
#endif

#if PG_VERSION_NUM < 160000
extern void _PG_init(void);
#endif

/* Only constraints on fasthash, which need 18, reach these. */
#if PG_VERSION_NUM < 170000
#define AT_SetExpression	AT_AlterColumnType
#endif
#if PG_VERSION_NUM < 180000
#define makeNotNullConstraint(column)	((void) (column), (Constraint *) NULL)
#endif

/* Check a privilege on a function.  The caller includes acl.h and pg_proc.h. */
#if PG_VERSION_NUM < 160000
#define fx_function_aclcheck(function, role, mode)	pg_proc_aclcheck(function, role, mode)
#else
#define fx_function_aclcheck(function, role, mode) \
	object_aclcheck(ProcedureRelationId, function, role, mode)
#endif

#if PG_VERSION_NUM < 160000
#define fx_get_guc_variables(count)	(*(count) = GetNumConfigOptions(), get_guc_variables())
#else
#define fx_get_guc_variables(count)	get_guc_variables(count)
#endif

/* ExecutorRun lost its last argument in 18. */
#if PG_VERSION_NUM < 180000
#define FX_RUN_PARAMS \
	QueryDesc *query, ScanDirection direction, uint64 count, bool once
#define FX_RUN_ARGS		query, direction, count, once
#else
#define FX_RUN_PARAMS	QueryDesc *query, ScanDirection direction, uint64 count
#define FX_RUN_ARGS		query, direction, count
#endif

#if PG_VERSION_NUM < 180000
#define fx_vacuum_delay_point()		vacuum_delay_point()
#else
#define fx_vacuum_delay_point()		vacuum_delay_point(false)
#endif

#if PG_VERSION_NUM < 170000
#define RestrictSearchPath() \
	((void) set_config_option("search_path", "pg_catalog, pg_temp", \
							  PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, \
							  true, 0, false))
#endif

#if PG_VERSION_NUM >= 170000
#include "storage/bulk_write.h"
#else
/* Writing a new file past the buffer pool; see bulk_write.c. */
#define FX_NEED_BULK_WRITE

typedef struct BulkWriteState BulkWriteState;
typedef PGIOAlignedBlock *BulkWriteBuffer;

extern BulkWriteState *smgr_bulk_start_rel(Relation rel, ForkNumber fork);
extern BulkWriteBuffer smgr_bulk_get_buf(BulkWriteState *state);
extern void smgr_bulk_write(BulkWriteState *state, BlockNumber block,
							BulkWriteBuffer buffer, bool standard);
extern void smgr_bulk_finish(BulkWriteState *state);
#endif

/*
 * Before 17, VACUUM may remove rows that a snapshot older than
 * old_snapshot_threshold still sees.  Fail if that can have changed the page.
 */
#if PG_VERSION_NUM < 170000
#define fx_test_for_old_snapshot(snapshot, rel, buffer) \
	TestForOldSnapshot(snapshot, rel, BufferGetPage(buffer))
#else
#define fx_test_for_old_snapshot(snapshot, rel, buffer)	((void) (snapshot))
#endif

/* Shared memory for a library that is not preloaded, and a number below MaxBackends. */
#define FX_CORE_HAS_NAMED_MEMORY	(PG_VERSION_NUM >= 170000)

#if FX_CORE_HAS_NAMED_MEMORY
#include "storage/dsm_registry.h"
#include "storage/procnumber.h"

#define fx_named_memory(name, size, init)	GetNamedDSMSegment(name, size, init, &(bool) {false})
#define fx_backend_number()					MyProcNumber
#else
#define fx_named_memory(name, size, init)	((void) (init), NULL)
#define fx_backend_number()					(-1)
#endif

/* Count one search of an index, for pg_stat and for EXPLAIN. */
static inline void
fx_count_search(IndexScanDesc scan)
{
	pgstat_count_index_scan(scan->indexRelation);
#if PG_VERSION_NUM >= 180000
	if (scan->instrument)
		scan->instrument->nsearches++;
#endif
}

/* Begin an index scan without ordering operators, which EXPLAIN does not see. */
#if PG_VERSION_NUM < 180000
#define fx_index_beginscan(heap, index, snapshot, nkeys) \
	index_beginscan(heap, index, snapshot, nkeys, 0)
#else
#define fx_index_beginscan(heap, index, snapshot, nkeys) \
	index_beginscan(heap, index, snapshot, NULL, nkeys, 0)
#endif

/* Fill in the record that cancels standby snapshots up to horizon. */
static inline void
fx_fill_conflict_record(xl_btree_reuse_page *record, Relation index,
						Relation heap, FullTransactionId horizon)
{
	memset(record, 0, sizeof(*record));
#if PG_VERSION_NUM < 160000
	record->node = fx_locator(index);
	record->latestRemovedFullXid = horizon;
#else
	record->locator = fx_locator(index);
	record->snapshotConflictHorizon = horizon;
	record->isCatalogRel = RelationIsAccessibleInLogicalDecoding(heap);
#endif
}

/* Can the executor pass a row comparison to an index that is not a btree? */
#define FX_CORE_COMPARES_ROWS_BY_ANY_METHOD	(PG_VERSION_NUM >= 180000)

/* Descend a btree to the leaf for key, and lock that.  Only BT_WRITE needs heap. */
static inline BTStack
fx_btree_search(Relation index, Relation heap, BTScanInsert key, Buffer *leaf, int access)
{
#if PG_VERSION_NUM < 160000
	return _bt_search(index, key, leaf, access, NULL);
#elif PG_VERSION_NUM < 170000
	return _bt_search(index, heap, key, leaf, access, NULL);
#else
	return _bt_search(index, heap, key, leaf, access);
#endif
}

/*
 * Lock a btree's root for reading, if it has one; get a new, locked page; link a
 * split leaf up; merge a leaf's equal keys.
 */
#if PG_VERSION_NUM < 160000
#define fx_btree_root(index)			_bt_getroot(index, BT_READ)
#define fx_btree_allocate(index, heap)	_bt_getbuf(index, P_NEW, BT_WRITE)
#define fx_btree_finish_split(index, heap, leaf, stack) \
	_bt_finish_split(index, leaf, stack)
#define fx_btree_deduplicate(index, heap, leaf, tuple) \
	_bt_dedup_pass(index, leaf, heap, tuple, IndexTupleSize(tuple), false)
#else
#define fx_btree_root(index)			_bt_getroot(index, NULL, BT_READ)
#define fx_btree_allocate(index, heap)	_bt_allocbuf(index, heap)
#define fx_btree_finish_split(index, heap, leaf, stack) \
	_bt_finish_split(index, heap, leaf, stack)
#define fx_btree_deduplicate(index, heap, leaf, tuple) \
	_bt_dedup_pass(index, leaf, tuple, IndexTupleSize(tuple), false)
#endif

/* Have the CPU start to fetch memory that is about to be read. */
#ifdef __GNUC__
#define fx_prefetch(address)	__builtin_prefetch(address)
#else
#define fx_prefetch(address)	((void) 0)
#endif

#endif							/* FX_COMPAT_H */
