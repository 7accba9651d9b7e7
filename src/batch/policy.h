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

/* A statement's first rows go straight in, as too few to gain anything. */
#define FX_BATCH_MIN_ROWS		16

/* After this many small flushes in a row, so does the rest. */
#define FX_MAX_SMALL_FLUSHES	4

typedef enum FxPolicy
{
	FX_ROW_BY_ROW = 0,
	FX_BATCH,
	FX_BATCH_UNCONTESTED,		/* but not a row that may be withdrawn */
	FX_BATCH_UNIQUE,			/* and check the keys at the flush */
} FxPolicy;

/* Return why a method cannot batch for one of its indexes, or NULL if it can. */
typedef const char *(*FxObstacle) (Relation index);

/* Kept, zeroed at first, for each IndexInfo. */
typedef struct FxGate
{
	int			rows;			/* counted until the policy is chosen */
	FxPolicy	policy;
	const FxStatement *statement;
} FxGate;

extern void fx_policy_init(void);
extern void fx_gate_choose(FxGate *gate, FxState *state, Relation index,
						   Relation heap, const IndexInfo *info,
						   FxObstacle obstacle);
extern void fx_explain_refusal(Relation index, const char *reason);
extern void fx_gate_give_up(FxGate *gate, Relation index);
extern void fx_note_contested_row(const IndexInfo *info, ItemPointer tid);

/* Say whether the entry of the row at tid should go to fx_batch_reserve(). */
static inline bool
fx_gate_admits(FxGate *gate, FxState *state, Relation index, Relation heap,
			   const IndexInfo *info, ItemPointer tid, FxObstacle obstacle)
{
	if (gate->rows <= FX_BATCH_MIN_ROWS && gate->rows++ == FX_BATCH_MIN_ROWS)
		fx_gate_choose(gate, state, index, heap, info, obstacle);
	if (gate->policy == FX_ROW_BY_ROW)
		return false;
	if (unlikely(state->small_flushes >= FX_MAX_SMALL_FLUSHES))
	{
		fx_gate_give_up(gate, index);
		return false;
	}
	return gate->policy != FX_BATCH_UNCONTESTED ||
		memcmp(tid, &gate->statement->contested, sizeof(ItemPointerData)) != 0;
}

#endif							/* FX_POLICY_H */
