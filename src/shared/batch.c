/*-------------------------------------------------------------------------
 *
 * batch.c
 *	  Index entries that a statement has made but not yet written.
 *
 * Each index has at most one batch, and each batch belongs to one
 * subtransaction.  This file keeps batches within their memory limit and ties
 * them to the transaction's fate; statement.c decides when they may start and
 * when they must end.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "shared/activity.h"
#include "shared/batch.h"
#include "shared/fault.h"
#include "storage/lmgr.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#define FIRST_ALLOCATION	512

int			fx_batch_memory = 32 * 1024;

static dlist_head batches = DLIST_STATIC_INIT(batches);
static MemoryContext batch_context;
static Size total_allocated;

/* Drop a batch with whatever it has not written. */
void
fx_batch_discard(FxBatch *batch)
{
	dlist_delete(&batch->link);
	batch->state->batch = NULL;
	total_allocated -= batch->allocated;
	if (batch->data)
		pfree(batch->data);
	pfree(batch);

	if (dlist_is_empty(&batches))
		MemoryContextReset(batch_context);
}

/*
 * Write a batch and drop it.  The statement that made it may have ended, so
 * the index is opened afresh.
 */
void
fx_batch_write(FxBatch *batch)
{
	MemoryContext scratch;
	MemoryContext caller;
	Relation	heap;
	Relation	index;

	/* An operator class's function can run queries in the midst of this. */
	if (batch->busy)
		return;

	heap = try_relation_open(batch->heap, RowExclusiveLock);
	index = try_relation_open(batch->index, RowExclusiveLock);

	if (heap && index && batch->used > 0)
	{
		scratch = AllocSetContextCreate(CurTransactionContext,
										"fasthash batch flush",
										ALLOCSET_DEFAULT_SIZES);
		caller = MemoryContextSwitchTo(scratch);
		batch->busy = true;
		PG_TRY();
		{
			fx_fault_point("batch-start");
			batch->writer(index, heap, batch);
		}
		PG_FINALLY();
		{
			batch->busy = false;
		}
		PG_END_TRY();
		MemoryContextSwitchTo(caller);
		MemoryContextDelete(scratch);
		fx_count(FX_BATCH_FLUSHES, 1);
	}
	fx_batch_discard(batch);

	if (index)
		relation_close(index, RowExclusiveLock);
	if (heap)
		relation_close(heap, RowExclusiveLock);
}

static FxBatch *
first_idle_batch(void)
{
	dlist_iter	iter;

	dlist_foreach(iter, &batches)
	{
		FxBatch    *batch = dlist_container(FxBatch, link, iter.cur);

		if (!batch->busy)
			return batch;
	}
	return NULL;
}

void
fx_batch_write_all(void)
{
	FxBatch    *batch;

	/* Writing one batch can write others, so always start from the top. */
	while ((batch = first_idle_batch()) != NULL && IsTransactionState())
		fx_batch_write(batch);
}

static void
start_batch(Relation index, FxState *state, FxBatchWriter writer)
{
	FxBatch    *batch;

	if (batch_context == NULL)
		batch_context = AllocSetContextCreate(TopMemoryContext,
											  "fasthash batches",
											  ALLOCSET_DEFAULT_SIZES);

	/*
	 * COPY lets go of its indexes before we write.  Keep ALTER INDEX from
	 * moving this one without the entries.
	 */
	LockRelationOid(RelationGetRelid(index), RowExclusiveLock);

	batch = MemoryContextAllocZero(batch_context, sizeof(FxBatch));
	batch->state = state;
	batch->writer = writer;
	batch->index = RelationGetRelid(index);
	batch->heap = index->rd_index->indrelid;
	batch->subxact = GetCurrentSubTransactionId();
	dlist_push_tail(&batches, &batch->link);
	state->batch = batch;
}

/* Make room for size more bytes in the index's batch, if the limit allows. */
static bool
make_room(Relation index, FxState *state, FxBatchWriter writer, Size size)
{
	Size		limit = Min((Size) fx_batch_memory * 1024, MaxAllocSize);
	Size		spare = limit - Min(limit, total_allocated);
	Size		allocated = state->batch ? state->batch->allocated : 0;
	Size		growth = Min(Max(allocated, FIRST_ALLOCATION) + size, spare);
	FxBatch    *batch;

	if (growth < size)
		return false;
	if (state->batch == NULL)
		start_batch(index, state, writer);

	batch = state->batch;
	batch->data = batch->data ? repalloc(batch->data, allocated + growth) :
		MemoryContextAlloc(batch_context, growth);
	batch->allocated += growth;
	total_allocated += growth;

	return true;
}

/*
 * Return room for an entry of the given size at the end of the index's batch,
 * which the caller must fill before anything can fail.  Returns NULL if the
 * entry has to be written directly.
 *
 * This may write batches, so no page may be locked.
 */
void *
fx_batch_reserve(Relation index, FxState *state, FxBatchWriter writer,
				 Size size)
{
	FxBatch    *batch = state->batch;

	if (batch && unlikely(batch->busy))
		return NULL;
	if (batch && unlikely(batch->subxact != GetCurrentSubTransactionId()))
	{
		fx_batch_write(batch);
		batch = NULL;
	}

	if (unlikely(batch == NULL || batch->used + size > batch->allocated))
	{
		if (!make_room(index, state, writer, size))
		{
			fx_batch_write_all();
			if (!make_room(index, state, writer, size))
				return NULL;
		}
		batch = state->batch;
	}

	fx_count(FX_BATCH_ENTRIES, 1);
	batch->used += size;
	return batch->data + batch->used - size;
}

/*
 * Entries of an aborted (sub)transaction must never be written: VACUUM may
 * already have given their TIDs to other rows.
 */
static void
discard_from(SubTransactionId subxact)
{
	dlist_mutable_iter iter;

	dlist_foreach_modify(iter, &batches)
	{
		FxBatch    *batch = dlist_container(FxBatch, link, iter.cur);

		if (batch->subxact >= subxact)
			fx_batch_discard(batch);
	}
}

static void
at_transaction_event(XactEvent event, void *arg)
{
	switch (event)
	{
		case XACT_EVENT_PRE_COMMIT:
		case XACT_EVENT_PRE_PREPARE:
			fx_batch_write_all();
			fx_state_forget_dropped();
			break;
		case XACT_EVENT_ABORT:
		case XACT_EVENT_PARALLEL_ABORT:
			discard_from(TopSubTransactionId);
			break;
		default:
			Assert(dlist_is_empty(&batches));
			break;
	}
}

/*
 * A committed subtransaction's batch needs no attention.  Any ancestor has a
 * lower ID, and any later subtransaction a higher one.
 */
static void
at_subtransaction_event(SubXactEvent event, SubTransactionId subxact,
						SubTransactionId parent, void *arg)
{
	if (event == SUBXACT_EVENT_ABORT_SUB)
		discard_from(subxact);
}

void
fx_batch_init(void)
{
	DefineCustomIntVariable("fasthash.batch_memory",
							"Sets the memory for index entries that are not yet written.",
							"This bounds all of a session's fasthash and fastbtree indexes together. "
							"Zero writes each entry at once.",
							&fx_batch_memory, 32 * 1024, 0, MAX_KILOBYTES,
							PGC_USERSET, GUC_UNIT_KB, NULL, NULL, NULL);

	RegisterXactCallback(at_transaction_event, NULL);
	RegisterSubXactCallback(at_subtransaction_event, NULL);
}
