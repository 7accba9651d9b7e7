/*-------------------------------------------------------------------------
 *
 * batch.h
 *	  Index entries that a statement has made but not yet written.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_BATCH_H
#define FX_BATCH_H

#include "access/genam.h"
#include "base/state.h"
#include "lib/ilist.h"

typedef struct FxBatch FxBatch;

/*
 * Write a batch's entries to the index.  If that is unique, check their keys
 * as fx_batch_unique_check() says.
 *
 * The batch of an outer subtransaction survives an error in here, and is then
 * added to and written again.  So at any point that can fail, the batch must
 * tell exactly which entries are still to be written.
 */
typedef void (*FxBatchWriter) (Relation index, Relation heap, FxBatch *batch);

struct FxBatch
{
	/* For the method, which alone knows what an entry looks like. */
	char	   *data;			/* MAXALIGNed */
	Size		used;			/* bytes of data */
	Size		scratch;		/* bytes after those, for the writer */
	Size		entries;

	/* The method's own.  These start at zero, and again after each flush. */
	Size		written;		/* the writer's progress */
	bool		updates;		/* for the indexUnchanged hint */

	/* Private to batch.c. */
	dlist_node	link;
	FxState    *state;
	FxBatchWriter writer;
	Oid			index;
	Oid			heap;
	SubTransactionId subxact;	/* the one that made all of the entries */
	uint32		holdoffs;		/* of interrupts, as they were made */
	Size		allocated;
	bool		busy;			/* being written */
	struct FxDeferredCheck *check;	/* NULL unless the index is unique */
};

extern int	fx_batch_memory;

extern void fx_batch_init(void);
extern void *fx_batch_reserve(Relation index, FxState *state,
							  FxBatchWriter writer, Size size, Size scratch);
extern void fx_batch_drain(FxBatch *batch, Relation index, Relation heap);
extern void fx_batch_write(FxBatch *batch);
extern void fx_batch_write_all(void);
extern bool fx_batches_pending(void);
extern IndexUniqueCheck fx_batch_unique_check(const FxBatch *batch);

/* Make the index complete, before reading it.  No page may be locked. */
static inline void
fx_batch_flush(FxState *state)
{
	if (unlikely(state->batch != NULL))
		fx_batch_write(state->batch);
}

#endif							/* FX_BATCH_H */
