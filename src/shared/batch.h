/*-------------------------------------------------------------------------
 *
 * batch.h
 *	  Index entries that a statement has made but not yet written.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_BATCH_H
#define FX_BATCH_H

#include "lib/ilist.h"
#include "nodes/execnodes.h"
#include "shared/state.h"

typedef struct FxBatch FxBatch;

/*
 * Write a batch's entries to the index.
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
	Size		written;		/* starts at zero; for the writer's progress */
	bool		updates;		/* starts false; for the indexUnchanged hint */

	/* Private to batch.c. */
	dlist_node	link;
	FxState    *state;
	FxBatchWriter writer;
	Oid			index;
	Oid			heap;
	SubTransactionId subxact;	/* the one that made all of the entries */
	Size		allocated;
	bool		busy;			/* being written */
};

/* Kept, zeroed at first, for each IndexInfo: may its entries be batched? */
typedef struct FxBatchGate
{
	int			rows;
	bool		open;
} FxBatchGate;

/* A statement's first rows go straight in, as too few to gain anything. */
#define FX_BATCH_MIN_ROWS	16

/* batch.c */
extern int	fx_batch_memory;

extern void fx_batch_init(void);
extern void *fx_batch_reserve(Relation index, FxState *state,
							  FxBatchWriter writer, Size size);
extern void fx_batch_write(FxBatch *batch);
extern void fx_batch_write_all(void);
extern void fx_batch_discard(FxBatch *batch);

/* statement.c */
extern void fx_statement_init(void);
extern bool fx_statement_may_batch(Relation index, IndexInfo *info);

/* Say whether the row being inserted should go to fx_batch_reserve(). */
static inline bool
fx_batch_admit(FxBatchGate *gate, Relation index, IndexInfo *info)
{
	if (gate->rows <= FX_BATCH_MIN_ROWS && gate->rows++ == FX_BATCH_MIN_ROWS)
		gate->open = fx_statement_may_batch(index, info);
	return gate->open;
}

/* Make the index complete, before reading it.  No page may be locked. */
static inline void
fx_batch_flush(FxState *state)
{
	if (unlikely(state->batch != NULL))
		fx_batch_write(state->batch);
}

#endif							/* FX_BATCH_H */
