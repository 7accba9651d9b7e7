/*-------------------------------------------------------------------------
 *
 * state.h
 *	  What a backend remembers about each index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_STATE_H
#define FX_STATE_H

#include "base/method.h"
#include "compat/compat.h"

/* For the batch layer: all that carries over from one statement of a transaction to the next. */
typedef struct FxTransactionState
{
	uint64		number;			/* of the transaction that the rest is about */
	int			entries;		/* counted up to those that are never batched */
	int			small_flushes;	/* of waiting batches, in a row */
	bool		stop_waiting;	/* it has turned out not to pay */
} FxTransactionState;

/* For the batch layer: the FxObstacle values that only DDL can change. */
typedef struct FxObstacles
{
	uint64		as_of;			/* a value of fx_invalidations */
	int			to_batching;
	int			to_checking;	/* keys at the flush */
} FxObstacles;

/* For the batch layer: what all of this backend's flushes into the index have done. */
typedef struct FxFlushTotals
{
	int64		entries;
	int64		flushes;
	int64		pages;
	instr_time	time;
} FxFlushTotals;

/*
 * The first member of each method's own struct.  What follows it is zeroed
 * at first use, and again whenever the index gets new contents.  A pointer to
 * the struct is good until the transaction ends.
 */
typedef struct FxState
{
	RelFileLocator storage;		/* the file that the rest describes */
	const FxMethod *method;
	struct FxEntries *pending;	/* entries not yet written, or NULL */
	int			small_flushes;	/* batches in a row that were cut short */
	bool		sound;			/* it is known to compare as its types do */
	FxTransactionState transaction;
	FxObstacles obstacles;
	FxFlushTotals totals;
} FxState;

/* Rises, from 1, whenever any relation is invalidated. */
extern uint64 fx_invalidations;

extern FxState *fx_state_get(Relation index, const FxMethod *method);
extern void fx_state_reset(Relation index);
extern void fx_state_note_invalidation(Oid relid);
extern void fx_state_forget_dropped(void);

/* Does one of our indexes have its types' equality?  One that an old release has built may not. */
static inline bool
fx_is_sound(Relation index, FxState *state)
{
	if (unlikely(!state->sound))
		state->sound = fx_has_right_equality(index);
	return state->sound;
}

/* Refuse a new entry, if the index is to enforce a constraint and cannot. */
static inline void
fx_check_enforceable(Relation index, FxState *state)
{
	if (unlikely(!state->sound) && (index->rd_index->indisunique || index->rd_index->indisexclusion) &&
		!fx_is_sound(index, state))
		fx_check_equality(index, ERROR);
}

#endif							/* FX_STATE_H */
