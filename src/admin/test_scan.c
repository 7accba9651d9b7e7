/*-------------------------------------------------------------------------
 *
 * test_scan.c
 *	  Scans and inserts as other extensions make them, only in builds with FASTHASH_FAULTS.
 *
 * No script declares the functions; the tests do so themselves.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#ifdef FASTHASH_FAULTS

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/index.h"
#include "compat/compat.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/tuplestore.h"

PG_FUNCTION_INFO_V1(fasthash_test_scan);
PG_FUNCTION_INFO_V1(fasthash_test_insert);

static Snapshot
snapshot_named(const char *name)
{
	if (strcmp(name, "mvcc") == 0)
		return GetActiveSnapshot();
	return strcmp(name, "any") == 0 ? SnapshotAny : SnapshotSelf;
}

/*
 * fasthash_test_scan(index regclass, operator regoperator, strategy int, key
 * anyelement, snapshot text) returns the TID of each row that the index finds for
 * a condition on its first column, under the snapshot "mvcc", "self" or "any".  It
 * takes the index for a btree, and so ignores xs_recheck.
 */
Datum
fasthash_test_scan(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	Relation	index = index_open(PG_GETARG_OID(0), AccessShareLock);
	Relation	heap = table_open(index->rd_index->indrelid, AccessShareLock);
	TupleTableSlot *slot = table_slot_create(heap, NULL);
	IndexScanDesc scan;
	ScanKeyData key;

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	ScanKeyInit(&key, 1, PG_GETARG_INT32(2), get_opcode(PG_GETARG_OID(1)), PG_GETARG_DATUM(3));
	scan = fx_index_beginscan(heap, index, snapshot_named(text_to_cstring(PG_GETARG_TEXT_PP(4))), 1);
	index_rescan(scan, &key, 1, NULL, 0);
	while (index_getnext_slot(scan, ForwardScanDirection, slot))
	{
		Datum		tid = PointerGetDatum(&slot->tts_tid);
		bool		isnull = false;

		tuplestore_putvalues(result->setResult, result->setDesc, &tid, &isnull);
	}

	index_endscan(scan);
	ExecDropSingleTupleTableSlot(slot);
	table_close(heap, AccessShareLock);
	index_close(index, AccessShareLock);
	return (Datum) 0;
}

/* fasthash_test_insert(index regclass, key anyelement, row tid) adds an entry to an index of one column. */
Datum
fasthash_test_insert(PG_FUNCTION_ARGS)
{
	Relation	index = index_open(PG_GETARG_OID(0), RowExclusiveLock);
	Relation	heap = table_open(index->rd_index->indrelid, RowExclusiveLock);
	Datum		key = PG_GETARG_DATUM(1);
	bool		isnull = false;

	index_insert(index, &key, &isnull, (ItemPointer) PG_GETARG_POINTER(2), heap, UNIQUE_CHECK_NO, false,
				 BuildIndexInfo(index));
	table_close(heap, NoLock);
	index_close(index, NoLock);
	PG_RETURN_VOID();
}

#endif							/* FASTHASH_FAULTS */
