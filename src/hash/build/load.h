/*-------------------------------------------------------------------------
 *
 * load.h
 *	  Building an index: writing sorted entries to a new file.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_LOAD_H
#define FH_LOAD_H

#include "common/relpath.h"
#include "hash/build/duplicates.h"
#include "hash/build/spool.h"

/* For pg_stat_progress_create_index, in which 1 is "initializing". */
typedef enum FhBuildPhase
{
	FH_PHASE_SCAN = 2,
	FH_PHASE_SORT,
	FH_PHASE_POSTINGS,
	FH_PHASE_BUCKETS
} FhBuildPhase;

extern void fh_load(Relation index, ForkNumber fork, FhMeta *meta,
					FhSpool *spool, FhBuildCheck *check);

#endif							/* FH_LOAD_H */
