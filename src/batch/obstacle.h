/*-------------------------------------------------------------------------
 *
 * obstacle.h
 *	  What can keep an index from being batched.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_OBSTACLE_H
#define FX_OBSTACLE_H

#include "utils/relcache.h"

typedef enum FxObstacle
{
	FX_NO_OBSTACLE = 0,

	/* The index */
	FX_OTHER_METHOD,
	FX_NOT_READY,
	FX_MANAGED_TABLE,
	FX_SYSTEM_TABLE,
	FX_REDIRECTED_ELSEWHERE,
	FX_NOT_ACCELERATED,
	FX_OLD_BTREE,
	FX_ORDER_RUNS_QUERIES,
	FX_EXCLUSION,
	FX_DEFERRABLE,

	/* The statement */
	FX_NO_MEMORY,
	FX_FEW_ENTRIES,
	FX_SMALL_FLUSHES,
	FX_UNKNOWN_STATEMENT,

	/* Upserts */
	FX_UPSERT_UNSEEN,
	FX_UPSERT_ELSEWHERE,
	FX_UPSERT_WITH_EXCLUSION,
	FX_UPSERT_WITH_CORE_INDEX,
	FX_ARBITER,

	/* Unique keys */
	FX_UNIQUE,
	FX_UNIQUE_INVALID,
	FX_UNIQUE_UNSEEN,
	FX_UNIQUE_SEVERAL_WRITES,
	FX_UNIQUE_ROWS_REMOVED,
	FX_UNIQUE_KEY_ASSIGNED,
	FX_UNIQUE_BEFORE_TRIGGER,
	FX_UNIQUE_AFTER_TRIGGER,
	FX_UNIQUE_LATE_CONSTRAINT,
	FX_UNIQUE_PUBLISHED,
	FX_UNIQUE_COMPUTED,
	FX_UNIQUE_EQUALITY_RUNS_QUERIES,
} FxObstacle;

typedef struct FxObstacleInfo
{
	const char *reason;			/* a sentence about the index */
	const char *remedy;			/* NULL if there is none */
	const char *setting;		/* if that is all the remedy, its name ... */
	const char *value;			/* ... and a value that will do */
} FxObstacleInfo;

extern const FxObstacleInfo fx_obstacles[];

extern void fx_explain_refusal(Relation index, FxObstacle obstacle);

#endif							/* FX_OBSTACLE_H */
