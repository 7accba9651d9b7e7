/*-------------------------------------------------------------------------
 *
 * build.h
 *	  The stages of building an index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_BUILD_H
#define FH_BUILD_H

#include "hash/key.h"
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

/* Takes the entries of a table scan, several at a time. */
typedef void (*FhEntrySink) (void *arg, const FhEntry *entries, int count);

/* build.c */
extern double fh_scan_table(Relation heap, Relation index, IndexInfo *info,
							FhHashing hashing, TableScanDesc scan, FhEntrySink sink,
							void *sink_arg);

/* parallel.c */
extern double fh_scan_table_in_parallel(Relation heap, Relation index,
										IndexInfo *info, FhHashing hashing,
										FhSpool *spool);

/* load.c */
extern void fh_load(Relation index, ForkNumber fork, FhMeta *meta,
					FhSpool *spool, FhBuildCheck *check);

#endif							/* FH_BUILD_H */
