/*-------------------------------------------------------------------------
 *
 * batch.h
 *	  The operations by which the batch layer writes a btree's batch.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_BATCH_H
#define FB_BATCH_H

#include "batch/ops.h"

extern const FxBatchOps fb_batch_ops;

#endif							/* FB_BATCH_H */
