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

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 200000
#error "fasthash supports PostgreSQL 15 to 19"
#endif

#include "access/genam.h"
#include "access/nbtree.h"
#include "access/nbtxlog.h"
#include "access/relscan.h"
#include "access/tableam.h"
#include "access/xloginsert.h"
#include "catalog/catalog.h"
#include "executor/executor.h"
#include "executor/instrument.h"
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
#if PG_VERSION_NUM < 190000
#define fx_enum_setting(setting)	((struct config_enum *) (setting))
#else
#define fx_enum_setting(setting)	(setting)
#endif

/* Can we add to what EXPLAIN says of a node? */
#define FX_CORE_HAS_EXPLAIN_HOOKS	(PG_VERSION_NUM >= 180000)

/* Give the server the library's name and version, if it asks for them. */
#if PG_VERSION_NUM < 180000
#define PG_MODULE_MAGIC_EXT(...)	PG_MODULE_MAGIC
#endif

/* The planner's hook for a relation that it has just looked up.  The caller includes its header. */
#if PG_VERSION_NUM < 190000
#define build_simple_rel_hook		get_relation_info_hook
#define build_simple_rel_hook_type	get_relation_info_hook_type
#define FX_SIMPLE_REL_PARAMS		PlannerInfo *root, Oid relid, bool inherited, RelOptInfo *rel
#define FX_SIMPLE_REL_ARGS			root, relid, inherited, rel
#else
#define FX_SIMPLE_REL_PARAMS		PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *rte
#define FX_SIMPLE_REL_ARGS			root, rel, rte
#endif

/*
 * Count the relations that a plan writes to; test for one by its place in the range
 * table; say whether a ModifyTable node's root counts as one more of them.
 */
#if PG_VERSION_NUM < 190000
#define fx_count_targets(plan)		list_length((plan)->resultRelations)
#define fx_is_target(plan, place)	list_member_int((plan)->resultRelations, place)
#define fx_root_is_counted(node)	((node)->rootRelation != 0)
#else
#define fx_count_targets(plan)		bms_num_members((plan)->resultRelationRelids)
#define fx_is_target(plan, place)	bms_is_member(place, (plan)->resultRelationRelids)
#define fx_root_is_counted(node) \
	((node)->rootRelation != 0 && !list_member_int((node)->resultRelations, (node)->rootRelation))
#endif

/* Does ON CONFLICT DO UPDATE count every stored generated column as assigned? */
#define FX_CORE_UPSERT_GENERATES_ALL	(PG_VERSION_NUM < 160000)

/* Has a ModifyTable node FOR PORTION OF? */
#if PG_VERSION_NUM < 190000
#define fx_writes_portions(node)	false
#else
#define fx_writes_portions(node)	((node)->forPortionOf != NULL)
#endif

/* The instruments of a whole query. */
#if PG_VERSION_NUM < 190000
#define query_instr				totaltime
#define InstrStart(instruments)	InstrStartNode(instruments)
#define InstrStop(instruments)	InstrStopNode(instruments, 0)
#endif

/* Scans of tables take flags from 19 on. */
#if PG_VERSION_NUM < 190000
#define table_beginscan(rel, snapshot, nkeys, keys, flags)	table_beginscan(rel, snapshot, nkeys, keys)
#define table_beginscan_parallel(rel, scan, flags)			table_beginscan_parallel(rel, scan)
#define table_index_fetch_begin(rel, flags)					table_index_fetch_begin(rel)
#endif

/* Does a heap scan in page mode obey a snapshot that is not MVCC? */
#define FX_CORE_SCANS_PAGES_BY_ANY_SNAPSHOT	(PG_VERSION_NUM < 190000)

/*
 * May we set hints on a page that we have locked in share mode?  From 19 on, such
 * a page can be on its way to the disk, with its checksum already computed.
 */
#if PG_VERSION_NUM < 190000
#define BufferBeginSetHintBits(buffer)					true
#define BufferFinishSetHintBits(buffer, dirty, standard) \
	((dirty) ? MarkBufferDirtyHint(buffer, standard) : (void) 0)
#endif

/* Would a second share lock on a page be a fault?  Before 19 the server counts them. */
#if PG_VERSION_NUM < 190000
#define fx_must_not_lock_again(buffer)	false
#else
#define fx_must_not_lock_again(buffer)	BufferIsLockedByMe(buffer)
#endif

/* Return a static IndexAmRoutine from a handler.  Before 19 the server frees what it gets. */
#if PG_VERSION_NUM < 190000
#define FX_RETURN_ROUTINE(routine)	PG_RETURN_POINTER(memcpy(palloc(sizeof(routine)), &(routine), sizeof(routine)))
#else
#define FX_RETURN_ROUTINE(routine)	PG_RETURN_POINTER(&(routine))
#endif

#if PG_VERSION_NUM < 190000
#include "commands/cluster.h"
#else
#include "commands/repack.h"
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

#define fx_backend_number()					MyProcNumber
#else
#define fx_backend_number()					(-1)
#endif

#if !FX_CORE_HAS_NAMED_MEMORY
#define fx_named_memory(name, size, init)	((void) (init), NULL)
#define FX_INIT_MEMORY_PARAMS				void *memory
#elif PG_VERSION_NUM < 190000
#define fx_named_memory(name, size, init)	GetNamedDSMSegment(name, size, init, &(bool) {false})
#define FX_INIT_MEMORY_PARAMS				void *memory
#else
#define fx_named_memory(name, size, init)	GetNamedDSMSegment(name, size, init, &(bool) {false}, NULL)
#define FX_INIT_MEMORY_PARAMS				void *memory, void *arg
#endif

/*
 * Return the nth target of a node that writes.  ResultRelInfo had another size in
 * 15.9, 16.5 and 17.1, so on those branches we must not index the node's array.
 */
static inline ResultRelInfo *
fx_modify_target(const ModifyTableState *node, int n)
{
#if PG_VERSION_NUM < 180000
	const ModifyTable *plan = (const ModifyTable *) node->ps.plan;

	return node->ps.state->es_result_relations[list_nth_int(plan->resultRelations, n) - 1];
#else
	return node->resultRelInfo + n;
#endif
}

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
#elif PG_VERSION_NUM < 190000
#define fx_index_beginscan(heap, index, snapshot, nkeys) \
	index_beginscan(heap, index, snapshot, NULL, nkeys, 0)
#else
#define fx_index_beginscan(heap, index, snapshot, nkeys) \
	index_beginscan(heap, index, snapshot, NULL, nkeys, 0, SO_NONE)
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

/*
 * Descend a btree to the leaf for key, and lock that.  Only BT_WRITE needs heap,
 * and returns the way down.
 */
static inline BTStack
fx_btree_search(Relation index, Relation heap, BTScanInsert key, Buffer *leaf, int access)
{
#if PG_VERSION_NUM >= 190000
	return _bt_search(index, heap, key, leaf, access, access == BT_WRITE);
#else
#if PG_VERSION_NUM < 160000
	BTStack		stack = _bt_search(index, key, leaf, access, NULL);
#elif PG_VERSION_NUM < 170000
	BTStack		stack = _bt_search(index, heap, key, leaf, access, NULL);
#else
	BTStack		stack = _bt_search(index, heap, key, leaf, access);
#endif

	if (access == BT_WRITE)
		return stack;
	_bt_freestack(stack);
	return NULL;
#endif
}

/*
 * Note a change that writes no WAL on an exclusively locked page of a btree.  From
 * 19 on, its scans tell by the LSN whether a page has changed, in any index.
 */
static inline void
fx_btree_set_fake_lsn(Relation index, Buffer buffer)
{
#if PG_VERSION_NUM >= 190000
	PageSetLSN(BufferGetPage(buffer), XLogGetFakeLSN(index));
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
