/*-------------------------------------------------------------------------
 *
 * uniqueness.c
 *	  Verifying that a unique index's table has no key twice.
 *
 * Each row's key is looked up as a query would, which serves both methods.  Of
 * two rows with one key, it is enough that the index finds either.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/tableam.h"
#include "admin/uniqueness.h"
#include "base/method.h"
#include "catalog/index.h"
#include "commands/trigger.h"
#include "compat/compat.h"
#include "miscadmin.h"
#include "storage/procarray.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

typedef struct FxUniqueness
{
	Relation	index;
	IndexInfo  *info;
	EState	   *estate;
	IndexScanDesc lookup;
	TupleTableSlot *row;
	TupleTableSlot *other;		/* what the lookup of row's key has found */
	ScanKeyData keys[INDEX_MAX_KEYS];
} FxUniqueness;

static void
form_key(FxUniqueness *check, TupleTableSlot *slot, Datum *values, bool *isnull)
{
	GetPerTupleExprContext(check->estate)->ecxt_scantuple = slot;
	FormIndexDatum(check->info, slot, check->estate, values, isnull);
}

/* Make the scan keys those of the row.  Returns false if it can equal no other. */
static bool
set_keys(FxUniqueness *check)
{
	Datum		values[INDEX_MAX_KEYS];
	bool		isnull[INDEX_MAX_KEYS];

	form_key(check, check->row, values, isnull);
	for (int i = 0; i < check->info->ii_NumIndexKeyAttrs; i++)
	{
		if (isnull[i] && !check->info->ii_NullsNotDistinct)
			return false;
		check->keys[i].sk_flags = isnull[i] ? SK_ISNULL | SK_SEARCHNULL : 0;
		check->keys[i].sk_argument = values[i];
	}
	return true;
}

/* Has the row that the lookup found the very key, and not just its hash? */
static bool
other_meets_keys(FxUniqueness *check)
{
	Datum		values[INDEX_MAX_KEYS];
	bool		isnull[INDEX_MAX_KEYS];

	form_key(check, check->other, values, isnull);
	for (int i = 0; i < check->info->ii_NumIndexKeyAttrs; i++)
	{
		ScanKey		key = &check->keys[i];

		if (isnull[i] != ((key->sk_flags & SK_ISNULL) != 0) ||
			(!isnull[i] &&
			 !DatumGetBool(FunctionCall2Coll(&key->sk_func, key->sk_collation,
											 values[i], key->sk_argument))))
			return false;
	}
	return true;
}

/*
 * Fail if the lookup finds another row with the key.  The caller may have no
 * right to read the key, so the error does not show it.
 */
static void
check_row(FxUniqueness *check)
{
	ItemPointer row = &check->row->tts_tid;
	ItemPointer other = &check->other->tts_tid;

	index_rescan(check->lookup, check->keys, check->info->ii_NumIndexKeyAttrs, NULL, 0);
	while (index_getnext_slot(check->lookup, ForwardScanDirection, check->other))
	{
		if (!ItemPointerEquals(row, other) && other_meets_keys(check))
			ereport(ERROR,
					(errcode(ERRCODE_INDEX_CORRUPTED),
					 errmsg("unique index \"%s\" has two rows with one key",
							RelationGetRelationName(check->index)),
					 errdetail("They are rows (%u,%u) and (%u,%u) of table \"%s\".",
							   ItemPointerGetBlockNumber(row), ItemPointerGetOffsetNumber(row),
							   ItemPointerGetBlockNumber(other), ItemPointerGetOffsetNumber(other),
							   RelationGetRelationName(check->lookup->heapRelation)),
					 errhint("Delete or change one of them, then REINDEX the index.")));
	}
}

static void
check_table(FxUniqueness *check, TableScanDesc scan)
{
	ExprState  *predicate = ExecPrepareQual(check->info->ii_Predicate, check->estate);
	ExprContext *context = GetPerTupleExprContext(check->estate);

	while (table_scan_getnextslot(scan, ForwardScanDirection, check->row))
	{
		CHECK_FOR_INTERRUPTS();
		ResetExprContext(context);
		context->ecxt_scantuple = check->row;
		if (ExecQual(predicate, context) && set_keys(check))
			check_row(check);
	}
}

/*
 * Return a registered snapshot of this moment.  The transaction's can see both
 * a row that another has deleted, and the row that ours has since given its key.
 *
 * GetLatestSnapshot() refuses to run in a parallel query, lest the leader and
 * the workers come to disagree.  No worker ever uses this snapshot.
 */
static Snapshot
register_latest_snapshot(void)
{
	/* GetSnapshotData() allocates arrays for it, once and for good. */
	static SnapshotData latest = {SNAPSHOT_MVCC};

	return RegisterSnapshot(GetSnapshotData(&latest));
}

/*
 * Raise index_corrupted if the index is unique, and two live rows have one key.
 * The caller holds AccessShareLock on both relations, and may run the expressions.
 */
void
fx_verify_uniqueness(Relation heap, Relation index)
{
	FxUniqueness check = {index};
	MemoryContext caller;
	Snapshot	snapshot;
	TableScanDesc scan;

	/* A deferred constraint is allowed its duplicates until it is checked. */
	if (!index->rd_index->indisunique ||
		(!index->rd_index->indimmediate && AfterTriggerPendingOnRel(RelationGetRelid(heap))))
		return;

	snapshot = register_latest_snapshot();

	/*
	 * Do not count these lookups as uses of the index.  The next opening of
	 * the index turns its statistics on again.
	 */
	pgstat_unlink_relation(index);
	index->pgstat_enabled = false;

	check.estate = CreateExecutorState();
	caller = MemoryContextSwitchTo(check.estate->es_query_cxt);
	check.info = BuildIndexInfo(index);
	for (int i = 0; i < check.info->ii_NumIndexKeyAttrs; i++)
		ScanKeyEntryInitialize(&check.keys[i], 0, i + 1, FX_EQUAL_STRATEGY, InvalidOid,
							   index->rd_indcollation[i],
							   get_opcode(fx_equality_operator(index, i)), (Datum) 0);
	check.row = table_slot_create(heap, &check.estate->es_tupleTable);
	check.other = table_slot_create(heap, &check.estate->es_tupleTable);
	check.lookup = fx_index_beginscan(heap, index, snapshot, check.info->ii_NumIndexKeyAttrs);

	scan = table_beginscan(heap, snapshot, 0, NULL, SO_NONE);
	check_table(&check, scan);
	table_endscan(scan);

	index_endscan(check.lookup);
	ExecResetTupleTable(check.estate->es_tupleTable, false);
	MemoryContextSwitchTo(caller);
	FreeExecutorState(check.estate);
	UnregisterSnapshot(snapshot);
}
