/*-------------------------------------------------------------------------
 *
 * policy.h
 *	  Whether a statement may batch its entries for an index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_POLICY_H
#define FX_POLICY_H

#include "batch/facts.h"
#include "batch/obstacle.h"

typedef enum FxBatchDecision
{
	FX_UNDECIDED = 0,
	FX_ROW_BY_ROW,
	FX_BATCH,					/* no key needs a check */
	FX_BATCH_AND_CHECK,			/* check the keys at the flush */
} FxBatchDecision;

/* The setting fasthash.batch_unique. */
extern bool fx_batch_unique;

extern FxObstacle fx_find_obstacle(const FxWrite *write, const FxFacts *facts, bool *check_keys);
extern FxBatchDecision fx_decide_batching(FxWrite *write, bool unchanged);
extern bool fx_decide_waiting(const FxWrite *write, FxBatchDecision decision);

#endif							/* FX_POLICY_H */
