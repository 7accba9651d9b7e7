/*-------------------------------------------------------------------------
 *
 * state.h
 *	  What a backend remembers about one fastbtree or accelerated btree.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_STATE_H
#define FB_STATE_H

#include "base/state.h"
#include "btree/cache.h"
#include "btree/fastbtree.h"
#include "btree/versions.h"

/* Of the index's batch, if it has one.  Both offsets are into its data. */
typedef struct FbPending
{
	Size		sample;			/* the tuple last tested for order */
	bool		ascending;		/* no sample was below the one before it */
	bool		maybe_inserted; /* core has failed on a tuple ... */
	Size		failed_tuple;	/* ... which is this one */
} FbPending;

/* Of the loads of other sessions into the table, and of our keys beside them. */
typedef struct FbRivals
{
	BlockNumber last_block;		/* the highest that the batch's rows are in */
	int			pages_to_go;	/* of our own, until we count as alone */
	Size		next_survey;	/* survey a batch that has this many tuples */
	uint32		ends;			/* at which the index was found to grow, or 0 */
	int64		entries_to_go;	/* until those two are forgotten */
} FbRivals;

/* All of it starts as zero. */
typedef struct FbState
{
	FxState		base;
	bool		ready;			/* order is filled in */
	FbOrder		order;
	FbCache		cache;
	FbPending	pending;
	FbRivals	rivals;
	FbDeletion	deletion;
	bool		expects_new_key;	/* in the next check of an arbiter */
} FbState;

static inline FbState *
fb_state(Relation index)
{
	return (FbState *) fx_state_get(index, &fb_method);
}

/* The same, with its order filled in. */
static inline FbState *
fb_ready_state(Relation index)
{
	FbState    *state = fb_state(index);

	if (unlikely(!state->ready))
	{
		fb_order_init(&state->order, index);
		state->ready = true;
	}
	return state;
}

#endif							/* FB_STATE_H */
