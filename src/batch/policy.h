/*-------------------------------------------------------------------------
 *
 * policy.h
 *	  Whether a statement may batch its entries for an index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_POLICY_H
#define FX_POLICY_H

#include "base/method.h"
#include "batch/statement.h"

typedef enum FxBatchDecision
{
	FX_UNDECIDED = 0,
	FX_ROW_BY_ROW,
	FX_BATCH,
	FX_BATCH_AND_CHECK,			/* check the keys at the flush */
} FxBatchDecision;

/* The setting fasthash.batch_unique. */
extern bool fx_batch_unique;

extern FxBatchDecision fx_decide_batching(FxStatement *statement, Relation index, Relation heap,
										  const IndexInfo *info, const FxMethod *method);
extern void fx_explain_refusal(Relation index, const char *reason);

#endif							/* FX_POLICY_H */
