/*-------------------------------------------------------------------------
 *
 * confirm.c
 *	  Checking an index scan's rows against its keys.
 *
 * The executor rechecks a row by searching each array from its start, unless
 * that is a constant of the column's type.  So a scan with long arrays fetches
 * each row, checks it against their sets, and asks for no recheck.  So does a scan
 * whose caller might not recheck at all; see caller.c.
 *
 * That takes an MVCC snapshot, which sees at most one version in a HOT chain,
 * and the same one when the executor fetches it next.  It cannot see a row that
 * has taken over the TID since we read the entry.  The fetch is the executor's
 * own, made early: it takes the predicate locks that the executor's would.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/executor.h"
#include "hash/scan/confirm.h"

struct FhConfirmer
{
	const FhProbes *probes;
	TupleTableSlot *slot;
	ExprContext *context;
	ExprState  *expressions[INDEX_MAX_KEYS];	/* of columns that have a key */
	int			positions[FLEXIBLE_ARRAY_MEMBER];	/* by scan key */
};

/* Compile the expression of a column, counted from 0. */
static ExprState *
compile_column(Relation index, int column)
{
	int			before = 0;

	for (int i = 0; i < column; i++)
		before += index->rd_index->indkey.values[i] == 0;
	return ExecInitExpr(list_nth(RelationGetIndexExpressions(index), before), NULL);
}

/* Prepare to check the rows of a scan and of its rescans, in the probes' memory. */
FhConfirmer *
fh_confirm_begin(const FhProbes *probes)
{
	IndexScanDesc desc = probes->desc;
	MemoryContext caller = MemoryContextSwitchTo(probes->context);
	FhConfirmer *confirmer = palloc0(offsetof(FhConfirmer, positions) +
									 desc->numberOfKeys * sizeof(int));

	confirmer->probes = probes;
	confirmer->slot = table_slot_create(desc->heapRelation, NULL);
	confirmer->context = CreateStandaloneExprContext();
	confirmer->context->ecxt_scantuple = confirmer->slot;

	/*
	 * Run no expression that the query does not, as its user may have no
	 * right to.
	 */
	for (int i = 0; i < desc->numberOfKeys; i++)
	{
		int			column = desc->keyData[i].sk_attno - 1;

		if (desc->indexRelation->rd_index->indkey.values[column] == 0)
			confirmer->expressions[column] = compile_column(desc->indexRelation, column);
	}

	MemoryContextSwitchTo(caller);
	return confirmer;
}

void
fh_confirm_end(FhConfirmer *confirmer)
{
	FreeExprContext(confirmer->context, true);
	ExecDropSingleTupleTableSlot(confirmer->slot);
	pfree(confirmer);
}

/* Does the fetched row meet the i'th scan key?  For an array, note its position. */
static bool
meets_key(FhConfirmer *confirmer, int i)
{
	IndexScanDesc desc = confirmer->probes->desc;
	ScanKey		key = &desc->keyData[i];
	ExprState  *expression = confirmer->expressions[key->sk_attno - 1];
	bool		isnull;
	Datum		value;

	value = expression ? ExecEvalExpr(expression, confirmer->context, &isnull) :
		slot_getattr(confirmer->slot,
					 desc->indexRelation->rd_index->indkey.values[key->sk_attno - 1], &isnull);

	if (isnull || (key->sk_flags & SK_SEARCHNULL))
		return isnull && (key->sk_flags & SK_SEARCHNULL);
	if (key->sk_flags & SK_SEARCHNOTNULL)
		return true;
	if (!(key->sk_flags & SK_SEARCHARRAY))
		return DatumGetBool(FunctionCall2Coll(&key->sk_func, key->sk_collation,
											  value, key->sk_argument));

	confirmer->positions[i] = fh_keyset_find(confirmer->probes->sets[i], value);
	return confirmer->positions[i] >= 0;
}

/*
 * Say whether the snapshot sees a row at tid that meets the keys, and belongs
 * to the current pass.  No page may be locked.
 */
FhRowStatus
fh_confirm_row(FhConfirmer *confirmer, FhTid tid)
{
	IndexScanDesc desc = confirmer->probes->desc;
	ItemPointerData pointer = fh_tid_unpack(tid);
	bool		again = false;
	bool		dead = false;
	bool		meets = true;
	MemoryContext caller;

	fx_assert_no_page_locked();

	/*
	 * Through the scan's own handle, so that the executor finds the page
	 * pinned.
	 */
	if (!table_index_fetch_tuple(desc->xs_heapfetch, &pointer, desc->xs_snapshot,
								 confirmer->slot, &again, &dead))
		return dead ? FH_ROW_DEAD : FH_ROW_ABSENT;

	caller = MemoryContextSwitchTo(confirmer->context->ecxt_per_tuple_memory);
	for (int i = 0; i < desc->numberOfKeys && meets; i++)
		meets = meets_key(confirmer, i);
	MemoryContextSwitchTo(caller);
	ResetExprContext(confirmer->context);
	ExecClearTuple(confirmer->slot);

	return meets && fh_probes_pass_has(confirmer->probes, confirmer->positions) ?
		FH_ROW_FOUND : FH_ROW_ABSENT;
}
