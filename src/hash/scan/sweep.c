/*-------------------------------------------------------------------------
 *
 * sweep.c
 *	  Finding a partial key's rows in the table, for logical replication.
 *
 * From PostgreSQL 18 on, a subscriber with REPLICA IDENTITY FULL takes any index
 * whose first column is plain, and gives it no key for an expression.  It asks
 * for no estimate, and the index cannot refuse.  Without a hash, we would fetch
 * every row in the order of the hashes.  Reading the table in its own order
 * costs what the subscriber pays with no index.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "base/method.h"
#include "compat/compat.h"
#include "hash/scan/sweep.h"
#include "miscadmin.h"
#include "utils/memutils.h"

struct FhSweep
{
	IndexScanDesc desc;
	TableScanDesc scan;
	TupleTableSlot *slot;
	MemoryContext scratch;		/* reset after each row */
	BlockNumber block;			/* of the TID last returned */
	bool		returned[MaxHeapTuplesPerPage + 1]; /* by offset, in that
													 * block */
};

/*
 * Can a table scan take the place of this index scan?  It must have a dirty
 * snapshot, as a subscriber's does, and the index must cover all rows of a
 * heap.
 */
bool
fh_sweep_can_serve(IndexScanDesc desc)
{
	return desc->xs_snapshot->snapshot_type == SNAPSHOT_DIRTY && desc->heapRelation != NULL &&
		desc->heapRelation->rd_tableam == GetHeapamTableAmRoutine() &&
		!fx_is_partial(desc->indexRelation);
}

/* Start a scan of the table with the index scan's snapshot. */
FhSweep *
fh_sweep_begin(IndexScanDesc desc)
{
	FhSweep    *sweep = palloc(sizeof(FhSweep));

	sweep->desc = desc;
	sweep->scan = table_beginscan(desc->heapRelation, desc->xs_snapshot, 0, NULL, SO_NONE);
	sweep->slot = table_slot_create(desc->heapRelation, NULL);
	sweep->scratch = AllocSetContextCreate(CurrentMemoryContext, "fasthash sweep",
										   ALLOCSET_SMALL_SIZES);
	sweep->block = InvalidBlockNumber;
	return sweep;
}

void
fh_sweep_end(FhSweep *sweep)
{
	ExecDropSingleTupleTableSlot(sweep->slot);
	table_endscan(sweep->scan);
	MemoryContextDelete(sweep->scratch);
	pfree(sweep);
}

/*
 * Can the current row satisfy a scan key?  Returns true, and so leaves it to
 * the caller's recheck, for expressions, arrays and values stored out of line.
 */
static bool
may_meet(FhSweep *sweep, ScanKey key)
{
	AttrNumber	attnum = sweep->desc->indexRelation->rd_index->indkey.values[key->sk_attno - 1];
	bool		isnull;
	Datum		value;

	if (attnum == 0 || (key->sk_flags & (SK_SEARCHARRAY | SK_SEARCHNOTNULL)))
		return true;
	value = slot_getattr(sweep->slot, attnum, &isnull);
	if (isnull || (key->sk_flags & SK_ISNULL))
		return isnull && (key->sk_flags & SK_ISNULL);

	/*
	 * If the row's inserter aborts, its TOAST data can vanish as we read.
	 */
	if (TupleDescAttr(sweep->slot->tts_tupleDescriptor, attnum - 1)->attlen == -1 &&
		VARATT_IS_EXTERNAL(DatumGetPointer(value)))
		return true;
	return DatumGetBool(FunctionCall2Coll(&key->sk_func, key->sk_collation,
										  value, key->sk_argument));
}

/* Can the current row satisfy all of the scan's keys? */
static bool
may_meet_all(FhSweep *sweep)
{
	MemoryContext caller = MemoryContextSwitchTo(sweep->scratch);
	bool		meets = true;

	for (int i = 0; i < sweep->desc->numberOfKeys && meets; i++)
		meets = may_meet(sweep, &sweep->desc->keyData[i]);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(sweep->scratch);

	return meets;
}

/*
 * Return the offset at which the current row's HOT chain starts, as its entry
 * has it, or invalid if it has dropped out of the chain.  Our pin keeps the
 * page from being pruned.
 */
static OffsetNumber
root_offset(FhSweep *sweep)
{
	BufferHeapTupleTableSlot *slot = (BufferHeapTupleTableSlot *) sweep->slot;
	OffsetNumber offset = ItemPointerGetOffsetNumber(&sweep->slot->tts_tid);
	OffsetNumber roots[MaxHeapTuplesPerPage];

	if (!HeapTupleIsHeapOnly(slot->base.tuple))
		return offset;
	LockBuffer(slot->buffer, BUFFER_LOCK_SHARE);
	heap_get_root_tuples(BufferGetPage(slot->buffer), roots);
	LockBuffer(slot->buffer, BUFFER_LOCK_UNLOCK);
	return roots[offset - 1];
}

/* Find the TID of another row that may meet the keys, or return false at the end. */
bool
fh_sweep_next(FhSweep *sweep, ItemPointer tid)
{
	while (table_scan_getnextslot(sweep->scan, ForwardScanDirection, sweep->slot))
	{
		BlockNumber block = ItemPointerGetBlockNumber(&sweep->slot->tts_tid);
		OffsetNumber root;

		CHECK_FOR_INTERRUPTS();
		if (!may_meet_all(sweep) || (root = root_offset(sweep)) == InvalidOffsetNumber)
			continue;

		/* During an update, a dirty snapshot sees two versions in one chain. */
		if (block != sweep->block)
			memset(sweep->returned, 0, sizeof(sweep->returned));
		sweep->block = block;
		if (sweep->returned[root])
			continue;
		sweep->returned[root] = true;

		ItemPointerSet(tid, block, root);
		return true;
	}
	return false;
}
