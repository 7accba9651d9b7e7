/*-------------------------------------------------------------------------
 *
 * batch.h
 *	  A statement's batch of index tuples: collecting it, and writing it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_BATCH_H
#define FB_BATCH_H

#include "btree/state.h"

extern const char *fb_batch_obstacle(Relation index);
extern bool fb_batch_add(Relation index, Relation heap, FbState *state,
						 IndexTuple tuple);

#endif							/* FB_BATCH_H */
