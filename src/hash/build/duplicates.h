/*-------------------------------------------------------------------------
 *
 * duplicates.h
 *	  Building an index: finding two live rows with one key.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_DUPLICATES_H
#define FH_DUPLICATES_H

#include "hash/format/entry.h"
#include "utils/relcache.h"

/* A build's check that no two live rows have one key. */
typedef struct FhBuildCheck FhBuildCheck;

extern FhBuildCheck *fh_build_check_begin(Relation heap, Relation index);
extern void fh_build_check_entry(FhBuildCheck *check, const FhEntry *entry);
extern void fh_build_check_end(FhBuildCheck *check);

#endif							/* FH_DUPLICATES_H */
