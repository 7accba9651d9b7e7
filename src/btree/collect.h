/*-------------------------------------------------------------------------
 *
 * collect.h
 *	  Collecting a batch of index tuples, and ending it early where that is better.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_COLLECT_H
#define FB_COLLECT_H

#include "batch/writer.h"
#include "btree/state.h"

extern bool fb_batch_add(FxWriter *writer, FbState *state, IndexTuple tuple, bool unchanged);

#endif							/* FB_COLLECT_H */
