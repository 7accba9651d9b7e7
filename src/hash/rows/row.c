/*-------------------------------------------------------------------------
 *
 * row.c
 *	  Reading a row's key back from the table, and comparing it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "base/activity.h"
#include "base/locks.h"
#include "base/method.h"
#include "catalog/index.h"
#include "compat/compat.h"
#include "executor/executor.h"
#include "hash/rows/row.h"
#include "storage/lmgr.h"
#include "storage/procarray.h"
#include "utils/lsyscache.h"

/*
 * Set up to read the rows of heap, and compute their keys for index.  This can
 * run user code, as it simplifies the index's expressions and predicate.
 */
FhRowReader *
fh_row_open(Relation heap, Relation index)
{
	EState	   *estate = CreateExecutorState();
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
	FhRowReader *reader = palloc0(sizeof(FhRowReader));

	reader->heap = heap;
	reader->index = index;
	reader->info = BuildIndexInfo(index);
	reader->estate = estate;
	reader->predicate = ExecPrepareQual(reader->info->ii_Predicate, estate);
	reader->slot = table_slot_create(heap, NULL);
	reader->fetch = table_index_fetch_begin(heap, SO_NONE);
	GetPerTupleExprContext(estate)->ecxt_scantuple = reader->slot;

	MemoryContextSwitchTo(caller);
	return reader;
}

void
fh_row_close(FhRowReader *reader)
{
	table_index_fetch_end(reader->fetch);
	ExecDropSingleTupleTableSlot(reader->slot);
	FreeExecutorState(reader->estate);
}

static bool
is_out_of_line(TupleTableSlot *slot, AttrNumber attnum)
{
	bool		isnull;
	Datum		value = slot_getattr(slot, attnum, &isnull);

	return !isnull && TupleDescAttr(slot->tts_tupleDescriptor, attnum - 1)->attlen == -1 &&
		VARATT_IS_EXTERNAL(DatumGetPointer(value));
}

/* Might computing the fetched row's key have to read its TOAST table? */
static bool
key_needs_toast(FhRowReader *reader)
{
	const IndexInfo *info = reader->info;
	bool		any_column = info->ii_Expressions != NIL || info->ii_Predicate != NIL;
	int			count = any_column ? RelationGetNumberOfAttributes(reader->heap) :
	info->ii_NumIndexKeyAttrs;

	for (int i = 0; i < count; i++)
	{
		if (is_out_of_line(reader->slot, any_column ? i + 1 : info->ii_IndexAttrNumbers[i]))
			return true;
	}
	return false;
}

/*
 * Could VACUUM be removing the TOAST data of the fetched version, now or after an abort?
 * A subscriber's slot holds the horizon back for the deletions that matter to it.  Should
 * an older one lose its data just after this, the worker fails and tries again.
 */
static bool
toast_may_be_gone(FhRowReader *reader)
{
	BufferHeapTupleTableSlot *slot = (BufferHeapTupleTableSlot *) reader->slot;
	TransactionId horizon;
	bool		may_be_gone;

	if (!TTS_IS_BUFFERTUPLE(reader->slot))
		return false;

	horizon = GetOldestNonRemovableTransactionId(reader->heap);
	LockBuffer(slot->buffer, BUFFER_LOCK_SHARE);
	switch (HeapTupleSatisfiesVacuum(slot->base.tuple, horizon, slot->buffer))
	{
		case HEAPTUPLE_DEAD:
			may_be_gone = true;
			break;
		case HEAPTUPLE_INSERT_IN_PROGRESS:
			may_be_gone = !TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(slot->base.tuple->t_data));
			break;
		default:
			may_be_gone = false;
	}
	LockBuffer(slot->buffer, BUFFER_LOCK_UNLOCK);
	return may_be_gone;
}

/*
 * Fetch the version of a row that the snapshot sees, and compute its key.  No
 * page may be locked.
 *
 * We hold nothing that keeps VACUUM from giving the TID to another row, which
 * is why the index's predicate is checked.  And if the row's inserter aborts,
 * its TOAST data could vanish while we read it, so such a row is
 * FH_ROW_UNREADABLE.  By SnapshotAny, with which a subscriber looks for the recent
 * deletion of a key, we pass over the versions that are in such danger.
 */
FhRowStatus
fh_row_read(FhRowReader *reader, FhTid tid, Snapshot snapshot)
{
	ExprContext *context = GetPerTupleExprContext(reader->estate);
	ItemPointerData pointer = fh_tid_unpack(tid);
	bool		again = false;
	bool		dead = false;

	fx_assert_no_page_locked();
	ResetExprContext(context);
	for (;;)
	{
		if (!table_index_fetch_tuple(reader->fetch, &pointer, snapshot, reader->slot, &again, &dead))
			return dead ? FH_ROW_DEAD : FH_ROW_ABSENT;
		if (snapshot->snapshot_type != SNAPSHOT_ANY || !key_needs_toast(reader) || !toast_may_be_gone(reader))
			break;
		if (!again)
			return FH_ROW_ABSENT;
	}

	if (snapshot->snapshot_type == SNAPSHOT_DIRTY &&
		TransactionIdIsValid(snapshot->xmin) && key_needs_toast(reader))
		return FH_ROW_UNREADABLE;
	if (!ExecQual(reader->predicate, context))
		return FH_ROW_ABSENT;

	FormIndexDatum(reader->info, reader->slot, reader->estate,
				   reader->values, reader->isnull);
	return FH_ROW_FOUND;
}

/* Compare a column of the row found with a value.  Nulls equal each other. */
static bool
column_equals(FhRowReader *reader, int column, FmgrInfo *equal, Datum value,
			  bool isnull)
{
	MemoryContext caller;
	bool		result;

	fx_assert_no_page_locked();
	if (isnull || reader->isnull[column])
		return isnull && reader->isnull[column];

	caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(reader->estate));
	result = DatumGetBool(FunctionCall2Coll(equal, reader->index->rd_indcollation[column],
											reader->values[column], value));
	MemoryContextSwitchTo(caller);

	return result;
}

/* Does the row last read have this key?  No page may be locked. */
bool
fh_row_has_key(FhRowReader *reader, const Datum *values, const bool *isnull)
{
	MemoryContext context = reader->estate->es_query_cxt;
	int			ncolumns = reader->info->ii_NumIndexKeyAttrs;

	if (reader->equal == NULL)
	{
		reader->equal = MemoryContextAlloc(context, ncolumns * sizeof(FmgrInfo));
		for (int i = 0; i < ncolumns; i++)
			fmgr_info_cxt(get_opcode(fx_equality_operator(reader->index, i)),
						  &reader->equal[i], context);
	}

	fx_count(FX_KEYS_COMPARED, 1);
	for (int i = 0; i < ncolumns; i++)
	{
		if (!column_equals(reader, i, &reader->equal[i], values[i], isnull[i]))
			return false;
	}
	return true;
}

/* Does the row last read satisfy scan keys, none an array?  No page may be locked. */
bool
fh_row_meets(FhRowReader *reader, ScanKey keys, int nkeys)
{
	fx_count(FX_KEYS_COMPARED, 1);
	for (ScanKey key = keys; key < keys + nkeys; key++)
	{
		if (!column_equals(reader, key->sk_attno - 1, &key->sk_func,
						   key->sk_argument, (key->sk_flags & SK_ISNULL) != 0))
			return false;
	}
	return true;
}

/* Is the key exempt from uniqueness, because it has a null and nulls are distinct? */
bool
fh_key_is_exempt(Relation index, const bool *isnull)
{
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		if (isnull[i])
			return !index->rd_index->indnullsnotdistinct;
	}
	return false;
}

/*
 * Wait for the transaction that a dirty snapshot found inserting or deleting
 * the row last read.  No page may be locked.
 */
void
fh_row_wait(FhRowReader *reader, FhTid tid, Snapshot dirty)
{
	TransactionId xid = TransactionIdIsValid(dirty->xmin) ? dirty->xmin : dirty->xmax;
	ItemPointerData pointer = fh_tid_unpack(tid);
	MemoryContext caller;

	fx_assert_no_page_locked();

	/*
	 * Let go of the table's page, so as not to keep it from being pruned.
	 * From 19 on, a mere reset of the fetch would keep its pin.
	 */
	ExecClearTuple(reader->slot);
	table_index_fetch_end(reader->fetch);
	caller = MemoryContextSwitchTo(reader->estate->es_query_cxt);
	reader->fetch = table_index_fetch_begin(reader->heap, SO_NONE);
	MemoryContextSwitchTo(caller);

	if (dirty->speculativeToken != 0)
		SpeculativeInsertionWait(xid, dirty->speculativeToken);
	else
		XactLockTableWait(xid, reader->heap, &pointer, XLTW_InsertIndex);
}
