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

/* All of it starts as zero. */
typedef struct FbState
{
	FxState		base;
	bool		ready;			/* order is filled in */
	FbOrder		order;
	FbCache		cache;
	FbPending	pending;
	FbDeletion	deletion;
	bool		expects_new_key;	/* in the next check of an arbiter */
} FbState;

static inline FbState *
fb_state(Relation index)
{
	return (FbState *) fx_state_get(index, &fb_method);
}

#endif							/* FB_STATE_H */
