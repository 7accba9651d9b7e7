/*-------------------------------------------------------------------------
 *
 * batch.h
 *	  Index entries that have been made but not yet written.
 *
 * This header is for the batch layer alone.  Methods see ops.h and writer.h.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_BATCH_H
#define FX_BATCH_H

#include "batch/ops.h"
#include "batch/owner.h"

typedef struct FxBatch
{
	FxEntries	entries;
	Size		scratch;		/* bytes after the entries, for the sort */
	Size		allocated;		/* for both */
	bool		check_keys;
	FxRowNumbers rows;			/* of the entries that are to be checked */

	dlist_node	link;
	FxState    *state;
	Relation	index;			/* open, and locked, while the batch exists */
	Relation	heap;			/* open; its statement has locked it */
	FxBatchOwner owner;
} FxBatch;

/* The setting fasthash.batch_memory, in kB. */
extern int	fx_batch_memory;

extern FxBatch *fx_batch_create(Relation index, Relation heap, FxState *state,
								const FxBatchOwner *owner);
extern bool fx_another_batch_may_wait(void);
extern void fx_batch_set_waiting(FxBatch *batch, bool waits);
extern FxBatch *fx_next_batch(FxBatch *batch);
extern bool fx_batch_memory_allows(const FxBatch *batch, Size size);
extern bool fx_batch_memory_is_exceeded(void);
extern void fx_batch_enlarge(FxBatch *batch, Size size);
extern void fx_batch_start_run(FxBatch *batch, ItemPointer tid, uint64 number);
extern void fx_batch_empty(FxBatch *batch);
extern void fx_batch_drop(FxBatch *batch);
extern void fx_batch_drop_aborted(SubTransactionId subxact);
extern void fx_batch_report_lost(void);

/* Return the index's batch, or NULL. */
static inline FxBatch *
fx_batch_of(const FxState *state)
{
	return (FxBatch *) state->pending;
}

#endif							/* FX_BATCH_H */
