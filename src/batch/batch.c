/*-------------------------------------------------------------------------
 *
 * batch.c
 *	  Index entries that have been made but not yet written.
 *
 * Each index has at most one batch, and each batch belongs to one subtransaction.
 * This file holds batches, within their memory limit.  writer.c fills them, and
 * flush.c writes them.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/relation.h"
#include "batch/batch.h"
#include "storage/lmgr.h"
#include "storage/lock.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#define FIRST_ALLOCATION	512

/*
 * With blocks this small, all but the smallest chunks get a block of their own.
 * Others would be rounded up to a power of two, and kept once they are freed.
 * It is the minimum size too, or we could get a used context with larger chunks.
 */
#define CONTEXT_BLOCK_SIZE	1024

/* What a batch takes apart from its entries, with its chunks' headers. */
#define BATCH_OVERHEAD		(sizeof(FxBatch) + 256)

int			fx_batch_memory = 32 * 1024;
dlist_head	fx_batches = DLIST_STATIC_INIT(fx_batches);
dlist_head	fx_waiting_batches = DLIST_STATIC_INIT(fx_waiting_batches);

static MemoryContext batch_context;
static Size total_allocated;
static int	waiting_batches;

/*
 * Give the index an empty batch.
 *
 * The batch can outlast its statement's hold on the index.  Our lock keeps ALTER
 * INDEX from moving the index without the entries, and our reference keeps the
 * relcache from dropping the callbacks of an accelerated btree.
 */
FxBatch *
fx_batch_create(Relation index, Relation heap, FxState *state, const FxBatchOwner *owner)
{
	ResourceOwner resources = CurrentResourceOwner;
	FxBatch    *batch;

	if (batch_context == NULL)
		batch_context = AllocSetContextCreate(TopMemoryContext, "fasthash batches",
											  CONTEXT_BLOCK_SIZE, CONTEXT_BLOCK_SIZE, CONTEXT_BLOCK_SIZE);

	batch = MemoryContextAllocZero(batch_context, sizeof(FxBatch));
	batch->state = state;
	batch->index = index;
	batch->heap = heap;
	batch->owner = *owner;

	CurrentResourceOwner = TopTransactionResourceOwner;
	LockRelationId(&index->rd_lockInfo.lockRelId, RowExclusiveLock);
	RelationIncrementReferenceCount(index);
	RelationIncrementReferenceCount(heap);
	CurrentResourceOwner = resources;

	dlist_push_tail(&fx_batches, &batch->link);
	state->pending = &batch->entries;
	total_allocated += BATCH_OVERHEAD;
	return batch;
}

/* May one more batch wait?  Each keeps a lock that the transaction would not have otherwise. */
bool
fx_another_batch_may_wait(void)
{
	return waiting_batches < max_locks_per_xact;
}

/* Let a batch outlive its statement, or no longer. */
void
fx_batch_set_waiting(FxBatch *batch, bool waits)
{
	waiting_batches += waits - batch->entries.waits;
	batch->entries.waits = waits;
	dlist_move_tail(waits ? &fx_waiting_batches : &fx_batches, &batch->link);
}

/* Return by how much a batch, or for NULL a new one, may grow. */
static Size
spare_memory(const FxBatch *batch)
{
	Size		limit = (Size) fx_batch_memory * 1024;
	Size		taken = total_allocated + (batch ? 0 : BATCH_OVERHEAD);

	/* Positions and offsets within a batch have 32 bits. */
	return Min(limit - Min(limit, taken), MaxAllocSize - (batch ? batch->allocated : 0));
}

/* Can a batch, or for NULL a new one, be enlarged by size bytes? */
bool
fx_batch_memory_allows(const FxBatch *batch, Size size)
{
	return size <= spare_memory(batch);
}

/*
 * Add room for at least size bytes, which the limit must allow.  The steps are
 * small, as what one batch leaves unused is lost to the others.
 */
void
fx_batch_enlarge(FxBatch *batch, Size size)
{
	Size		growth = Min(Max(batch->allocated / 4, FIRST_ALLOCATION) + size, spare_memory(batch));
	char	   *data = batch->entries.data;

	Assert(growth >= size);
	batch->entries.data = data ? repalloc(data, batch->allocated + growth) :
		MemoryContextAlloc(batch_context, growth);
	batch->allocated += growth;
	total_allocated += growth;
}

/*
 * Have row numbers taken the batches well past their limit?  They need as much as
 * the entries if consecutive rows go to different pages, as in a partitioned table.
 */
bool
fx_batch_memory_is_exceeded(void)
{
	Size		limit = (Size) fx_batch_memory * 1024;

	return total_allocated > limit + limit / 16;
}

/* As fx_rows_start_run(), and count the memory, even beyond the limit. */
void
fx_batch_start_run(FxBatch *batch, ItemPointer tid, uint64 number)
{
	Size		before = batch->rows.allocated;

	fx_rows_start_run(&batch->rows, batch_context, tid, number);
	total_allocated += (batch->rows.allocated - before) * sizeof(FxRowRun);
}

/* Forget a batch's entries, and keep its memory for more. */
void
fx_batch_empty(FxBatch *batch)
{
	batch->entries.used = batch->entries.count = batch->scratch = 0;
	batch->entries.updates = batch->check_keys = false;
	batch->rows.count = batch->rows.sorted = 0;
}

static void
drop_batch(FxBatch *batch, LOCKMODE unlock)
{
	ResourceOwner resources = CurrentResourceOwner;

	dlist_delete(&batch->link);
	waiting_batches -= batch->entries.waits;
	batch->state->pending = NULL;
	total_allocated -= BATCH_OVERHEAD + batch->allocated + batch->rows.allocated * sizeof(FxRowRun);

	CurrentResourceOwner = TopTransactionResourceOwner;
	relation_close(batch->index, unlock);
	relation_close(batch->heap, NoLock);
	CurrentResourceOwner = resources;

	if (batch->entries.data)
		pfree(batch->entries.data);
	if (batch->rows.runs)
		pfree(batch->rows.runs);
	pfree(batch);
	if (dlist_is_empty(&fx_batches) && waiting_batches == 0)
		MemoryContextReset(batch_context);
}

/* Drop a batch with whatever it has not written, and let go of its index. */
void
fx_batch_drop(FxBatch *batch)
{
	drop_batch(batch, RowExclusiveLock);
}

/* Return the batch after the given one, or for NULL the first; at the end, NULL.  Those that wait come first. */
FxBatch *
fx_next_batch(FxBatch *batch)
{
	dlist_node *next = batch ? batch->link.next : fx_waiting_batches.head.next;

	if (next == &fx_waiting_batches.head)
		next = fx_batches.head.next;
	return next == &fx_batches.head ? NULL : dlist_container(FxBatch, link, next);
}

/*
 * Drop the batches of an aborted subtransaction and its children, whose IDs are
 * higher.  VACUUM may already have given their TIDs to other rows.
 */
void
fx_batch_drop_aborted(SubTransactionId subxact)
{
	for (FxBatch *batch = fx_next_batch(NULL), *next; batch != NULL; batch = next)
	{
		next = fx_next_batch(batch);
		if (batch->owner.subxact >= subxact)
			fx_batch_drop(batch);
	}
}

/*
 * Called when the transaction has committed or been prepared, and no error can undo
 * that.  No batch should be left, but nobody must be kept in the dark if one is.
 */
void
fx_batch_report_lost(void)
{
	FxBatch    *batch;

	while ((batch = fx_next_batch(NULL)) != NULL)
	{
		if (batch->entries.count > 0)
			ereport(WARNING,
					(errcode(ERRCODE_INDEX_CORRUPTED),
					 errmsg("transaction has committed without %zu entries of index \"%s\"",
							batch->entries.count, RelationGetRelationName(batch->index)),
					 errhint("REINDEX the index, and report this to the developers of fasthash.")));

		/* A prepared transaction has taken the lock over. */
		drop_batch(batch, NoLock);
	}
}
