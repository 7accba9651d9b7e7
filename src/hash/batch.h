/*-------------------------------------------------------------------------
 *
 * batch.h
 *	  The operations by which the batch layer writes a fasthash's batch.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_BATCH_H
#define FH_BATCH_H

#include "batch/ops.h"

extern const FxBatchOps fh_batch_ops;

#endif							/* FH_BATCH_H */
