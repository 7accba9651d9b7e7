/*-------------------------------------------------------------------------
 *
 * flush.h
 *	  Which batches are written for which reason.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_FLUSH_H
#define FX_FLUSH_H

#include "batch/flush_error.h"
#include "batch/ops.h"

/* After this many small flushes in a row, batching or waiting is given up. */
#define FX_MAX_SMALL_FLUSHES	4

typedef enum FxFlushReason
{
	/* These can come too often for batching to pay. */
	FX_FLUSH_READ,				/* somebody may be about to read the index */
	FX_FLUSH_HARMLESS_QUERY,	/* the same, but batches that wait go on */
	FX_FLUSH_DIRECT_INSERT,		/* an entry that is not batched has to follow */

	/* These drop the batch, like those above. */
	FX_FLUSH_STATEMENT_END,		/* batches that wait go on */
	FX_FLUSH_COMMIT,
	FX_FLUSH_MEMORY,			/* only the largest batch */

	/* These leave it empty, for more entries. */
	FX_FLUSH_EARLY_CHECK,		/* only batches whose keys are checked */
	FX_FLUSH_METHOD,			/* its method gains nothing by waiting */
} FxFlushReason;

extern bool fx_flush_in_progress;

extern bool fx_flush(FxState *state, FxFlushReason reason);
extern void fx_flush_abort(SubTransactionId subxact);

/* Is there a batch that ends with its statement, or an error that one has left? */
static inline bool
fx_statement_flush_is_pending(void)
{
	return !dlist_is_empty(&fx_batches) || fx_kept_errors != NULL;
}

/* Or any other batch? */
static inline bool
fx_flush_is_pending(void)
{
	return fx_statement_flush_is_pending() || !dlist_is_empty(&fx_waiting_batches);
}

/* As fx_flush() for all indexes, but cheap if there is nothing to do. */
static inline void
fx_flush_all(FxFlushReason reason)
{
	if (unlikely(fx_flush_is_pending()))
		fx_flush(NULL, reason);
}

/* The same for one index. */
static inline void
fx_flush_if_pending(FxState *state, FxFlushReason reason)
{
	if (unlikely(state->pending != NULL))
		fx_flush(state, reason);
}

/*
 * Called before a scan reads its first page.  An UPDATE can look up each of its
 * rows in an index that it batches, as its snapshot sees none of the new versions.
 */
static inline void
fx_flush_for_scan(FxState *state, Snapshot snapshot)
{
	if (unlikely(state->pending != NULL) &&
		(snapshot->snapshot_type != SNAPSHOT_MVCC || state->pending->command == InvalidCommandId ||
		 snapshot->curcid > state->pending->command))
		fx_flush(state, FX_FLUSH_READ);
}

#endif							/* FX_FLUSH_H */
