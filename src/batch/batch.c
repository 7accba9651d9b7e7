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
#include "utils/memutils.h"
#include "utils/resowner.h"

#define FIRST_ALLOCATION	512

/*
 * With blocks this small, all but the smallest chunks get a block of their own.
 * Others would be rounded up to a power of two, and kept once they are freed.
 */
#define CONTEXT_BLOCK_SIZE	1024

/* What a batch takes apart from its entries, with its chunks' headers. */
#define BATCH_OVERHEAD		(sizeof(FxBatch) + 256)

int			fx_batch_memory = 32 * 1024;
dlist_head	fx_batches = DLIST_STATIC_INIT(fx_batches);

static MemoryContext batch_context;
static Size total_allocated;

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
											  0, CONTEXT_BLOCK_SIZE, CONTEXT_BLOCK_SIZE);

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

/* As fx_rows_start_run(), and count the memory. */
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

/* Drop a batch with whatever it has not written, and let go of its index. */
void
fx_batch_drop(FxBatch *batch)
{
	ResourceOwner resources = CurrentResourceOwner;

	dlist_delete(&batch->link);
	batch->state->pending = NULL;
	total_allocated -= BATCH_OVERHEAD + batch->allocated + batch->rows.allocated * sizeof(FxRowRun);

	CurrentResourceOwner = TopTransactionResourceOwner;
	relation_close(batch->index, RowExclusiveLock);
	relation_close(batch->heap, NoLock);
	CurrentResourceOwner = resources;

	if (batch->entries.data)
		pfree(batch->entries.data);
	if (batch->rows.runs)
		pfree(batch->rows.runs);
	pfree(batch);
	if (dlist_is_empty(&fx_batches))
		MemoryContextReset(batch_context);
}

/*
 * Drop the batches of an aborted subtransaction and its children, whose IDs are
 * higher.  VACUUM may already have given their TIDs to other rows.
 */
void
fx_batch_drop_aborted(SubTransactionId subxact)
{
	dlist_mutable_iter iter;

	dlist_foreach_modify(iter, &fx_batches)
	{
		FxBatch    *batch = dlist_container(FxBatch, link, iter.cur);

		if (batch->owner.subxact >= subxact)
			fx_batch_drop(batch);
	}
}
