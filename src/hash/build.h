/*-------------------------------------------------------------------------
 *
 * build.h
 *	  The stages of building an index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_BUILD_H
#define FH_BUILD_H

#include "hash/spool.h"
#include "hash/unique.h"

/* For pg_stat_progress_create_index, in which 1 is "initializing". */
typedef enum FhBuildPhase
{
	FH_PHASE_SCAN = 2,
	FH_PHASE_SORT,
	FH_PHASE_POSTINGS,
	FH_PHASE_BUCKETS
} FhBuildPhase;

/* load.c */
extern void fh_load(Relation index, ForkNumber fork, FhMeta *meta,
					FhSpool *spool, FhBuildCheck *check);

#endif							/* FH_BUILD_H */
