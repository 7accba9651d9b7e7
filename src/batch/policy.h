/*-------------------------------------------------------------------------
 *
 * policy.h
 *	  Whether a statement may batch its entries for an index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_POLICY_H
#define FX_POLICY_H

#include "base/state.h"
#include "batch/statement.h"

typedef enum FxBatchDecision
{
	FX_UNDECIDED = 0,
	FX_ROW_BY_ROW,
	FX_BATCH,					/* no key needs a check */
	FX_BATCH_AND_CHECK,			/* check the keys at the flush */
} FxBatchDecision;

/* One statement's writes to one index, as the policy sees them. */
typedef struct FxWrite
{
	Relation	index;
	Relation	heap;
	const IndexInfo *info;
	const FxMethod *method;

	/* Set before the first decision. */
	FxState    *state;
	FxStatement *statement;		/* NULL if we know of none */

	/*
	 * Set by a decision, if a BEFORE trigger can change a key that is said to
	 * be unchanged.
	 */
	const ResultRelInfo *triggered;
	Bitmapset  *key_columns;
} FxWrite;

/* The setting fasthash.batch_unique. */
extern bool fx_batch_unique;

extern FxBatchDecision fx_decide_batching(FxWrite *write, bool unchanged);
extern bool fx_decide_waiting(const FxWrite *write, FxBatchDecision decision);
extern void fx_explain_refusal(Relation index, const char *reason);

#endif							/* FX_POLICY_H */
