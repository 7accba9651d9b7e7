/*-------------------------------------------------------------------------
 *
 * checkpoints.h
 *	  The cumulative statistics of checkpoints, which moved in PostgreSQL 17.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_CHECKPOINTS_H
#define FX_CHECKPOINTS_H

#include "pgstat.h"

/* Return how many checkpoints have been due or requested, and since when. */
static inline int64
fx_count_checkpoints(TimestampTz *since)
{
	const PgStat_CheckpointerStats *counts = pgstat_fetch_stat_checkpointer();

#if PG_VERSION_NUM < 170000
	*since = pgstat_fetch_stat_bgwriter()->stat_reset_timestamp;
	return counts->timed_checkpoints + counts->requested_checkpoints;
#else
	*since = counts->stat_reset_timestamp;
	return counts->num_timed + counts->num_requested;
#endif
}

#endif							/* FX_CHECKPOINTS_H */
