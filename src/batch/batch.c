/*-------------------------------------------------------------------------
 *
 * batch.c
 *	  Index entries that a statement has made but not yet written.
 *
 * Each index has at most one batch, and each batch belongs to one
 * subtransaction.  This file keeps batches within their memory limit and ties
 * them to the transaction's fate; policy.c decides when they may start, and the
 * hooks when they must end.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "base/activity.h"
#include "base/fault.h"
#include "base/locks.h"
#include "batch/batch.h"
#include "batch/flush_error.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#define FIRST_ALLOCATION	512

/* A flush of fewer entries than this costs more than it saves. */
#define SMALL_FLUSH			8

typedef struct FxFlush
{
	FxBatch    *batch;
	Relation	index;
	Relation	heap;
} FxFlush;

int			fx_batch_memory = 32 * 1024;

static dlist_head batches = DLIST_STATIC_INIT(batches);
static MemoryContext batch_context;
static Size total_allocated;

/* Drop a batch with whatever it has not written. */
static void
discard(FxBatch *batch)
{
	dlist_delete(&batch->link);
	batch->state->batch = NULL;
	total_allocated -= batch->allocated;
	if (batch->data)
		pfree(batch->data);
	if (batch->check)
		pfree(batch->check);
	pfree(batch);

	if (dlist_is_empty(&batches))
		MemoryContextReset(batch_context);
}

static bool
has_failed(const FxBatch *batch)
{
	return batch->check != NULL && batch->check->failure != NULL;
}

/* How the writer is to check keys.  Once the statement has failed, it need not. */
IndexUniqueCheck
fx_batch_unique_check(const FxBatch *batch)
{
	return batch->check == NULL || has_failed(batch) ?
		UNIQUE_CHECK_NO : UNIQUE_CHECK_YES;
}

static void
call_writer(void *arg)
{
	FxFlush    *flush = arg;

	fx_fault_point("batch-start");
	flush->batch->writer(flush->index, flush->heap, flush->batch);
}

/*
 * Write a batch that is not busy, and leave it empty for more entries.  Every
 * flush comes through here.  No page may be locked.
 */
void
fx_batch_drain(FxBatch *batch, Relation index, Relation heap)
{
	FxFlush		flush = {batch, index, heap};
	MemoryContext scratch = AllocSetContextCreate(CurTransactionContext,
												  "fasthash batch flush",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	Assert(!batch->busy);
	fx_assert_no_page_locked();
	batch->busy = true;
	PG_TRY();
	{
		if (batch->check)
			fx_deferred_run(batch->check, call_writer, &flush);
		else
			call_writer(&flush);
	}
	PG_FINALLY();
	{
		batch->busy = false;
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);

	batch->used = batch->scratch = batch->entries = batch->written = 0;
	batch->updates = false;
	fx_count(FX_BATCH_FLUSHES, 1);
}

/*
 * Is there anything to do about the batch just now?
 *
 * Not for a query that an index's support function runs in the midst of a flush
 * or under a page lock, which holds interrupts off.  Being immutable, it has no
 * business with the statement's rows.  And a failure waits for its statement.
 */
static bool
is_due(const FxBatch *batch)
{
	return !batch->busy && InterruptHoldoffCount <= batch->holdoffs &&
		!(has_failed(batch) && batch->used == 0 && fx_deferred_is_sheltered(batch->check));
}

/*
 * Write a batch that is due, and drop it.  The statement that made it may have
 * closed the index, so that is opened afresh.
 */
static void
write_and_drop(FxBatch *batch)
{
	Relation	heap = try_relation_open(batch->heap, RowExclusiveLock);
	Relation	index = try_relation_open(batch->index, RowExclusiveLock);
	bool		exists = heap && index;

	if (exists && (batch->used > 0 || has_failed(batch)))
		fx_batch_drain(batch, index, heap);
	if (!exists || !has_failed(batch))
		discard(batch);

	if (index)
		relation_close(index, RowExclusiveLock);
	if (heap)
		relation_close(heap, RowExclusiveLock);
}

/* Write a batch because somebody may be about to read its index. */
void
fx_batch_write(FxBatch *batch)
{
	FxState    *state = batch->state;

	if (!is_due(batch))
		return;
	state->small_flushes = batch->entries < SMALL_FLUSH ? state->small_flushes + 1 : 0;
	write_and_drop(batch);
}

/* Return the first batch that is due, or the largest, or NULL. */
static FxBatch *
find_due(bool largest)
{
	FxBatch    *found = NULL;
	dlist_iter	iter;

	dlist_foreach(iter, &batches)
	{
		FxBatch    *batch = dlist_container(FxBatch, link, iter.cur);

		if (is_due(batch) && (found == NULL || batch->allocated > found->allocated))
			found = batch;
		if (found && !largest)
			break;
	}
	return found;
}

bool
fx_batches_pending(void)
{
	return !dlist_is_empty(&batches);
}

void
fx_batch_write_all(void)
{
	FxBatch    *batch;

	/* Writing one batch can write others, so always start from the top. */
	while (fx_batches_pending() && IsTransactionState() && (batch = find_due(false)) != NULL)
		fx_batch_write(batch);
}

static FxBatch *
start_batch(Relation index, FxState *state, FxBatchWriter writer)
{
	FxDeferredCheck *check = NULL;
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

	if (index->rd_index->indisunique)
		check = fx_deferred_begin(batch_context);
	batch = MemoryContextAllocZero(batch_context, sizeof(FxBatch));
	batch->state = state;
	batch->writer = writer;
	batch->index = RelationGetRelid(index);
	batch->heap = index->rd_index->indrelid;
	batch->subxact = GetCurrentSubTransactionId();
	batch->holdoffs = InterruptHoldoffCount;
	batch->check = check;
	dlist_push_tail(&batches, &batch->link);
	state->batch = batch;

	return batch;
}

static Size
memory_limit(void)
{
	return Min((Size) fx_batch_memory * 1024, MaxAllocSize);
}

/*
 * Add room for size more bytes to the index's batch, if the limit allows.  The
 * steps are small, as what one batch leaves unused is lost to the others.
 */
static bool
enlarge(Relation index, FxState *state, FxBatchWriter writer, Size size)
{
	Size		spare = memory_limit() - Min(memory_limit(), total_allocated);
	Size		allocated = state->batch ? state->batch->allocated : 0;
	Size		growth = Min(Max(allocated / 4, FIRST_ALLOCATION) + size, spare);
	FxBatch    *batch;

	if (growth < size)
		return false;

	batch = state->batch ? state->batch : start_batch(index, state, writer);
	batch->data = batch->data ? repalloc(batch->data, allocated + growth) :
		MemoryContextAlloc(batch_context, growth);
	batch->allocated += growth;
	total_allocated += growth;

	return true;
}

/*
 * Get the index a batch of this subtransaction's with room for size more bytes,
 * or return false.  Writing only the largest batches keeps flushes dense.
 */
static pg_noinline bool
make_room(Relation index, FxState *state, FxBatchWriter writer, Size size)
{
	FxBatch    *old = state->batch;

	if (old && old->subxact != GetCurrentSubTransactionId())
	{
		fx_batch_write(old);
		if (state->batch)
			return false;
	}
	if (size > memory_limit())
		return false;

	while (!enlarge(index, state, writer, size))
	{
		FxBatch    *largest = find_due(true);

		if (largest == NULL)
			return false;
		write_and_drop(largest);
	}
	return true;
}

/*
 * Return room for an entry of the given size at the end of the index's batch,
 * which the caller must fill before anything can fail.  The writer will have
 * scratch more bytes to work in.  Returns NULL if the entry has to be written
 * directly.
 *
 * This may write batches, so no page may be locked.
 */
void *
fx_batch_reserve(Relation index, FxState *state, FxBatchWriter writer, Size size,
				 Size scratch)
{
	FxBatch    *batch = state->batch;

	fx_assert_no_page_locked();
	if (batch && unlikely(batch->busy))
		return NULL;
	if (unlikely(batch == NULL || batch->subxact != GetCurrentSubTransactionId() ||
				 batch->used + batch->scratch + size + scratch > batch->allocated))
	{
		if (!make_room(index, state, writer, size + scratch))
			return NULL;
		batch = state->batch;
	}

	fx_count(FX_BATCH_ENTRIES, 1);
	batch->entries++;
	batch->scratch += scratch;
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
			discard(batch);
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
							"This bounds all of a session's indexes together. "
							"Zero writes each entry at once.",
							&fx_batch_memory, 32 * 1024, 0, MAX_KILOBYTES,
							PGC_USERSET, GUC_UNIT_KB, NULL, NULL, NULL);

	RegisterXactCallback(at_transaction_event, NULL);
	RegisterSubXactCallback(at_subtransaction_event, NULL);
}
