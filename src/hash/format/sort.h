/*-------------------------------------------------------------------------
 *
 * sort.h
 *	  In-memory sorts of entries, TIDs and hashes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_SORT_H
#define FH_SORT_H

#include "hash/format/entry.h"

extern void fh_sort_entries(FhEntry *entries, Size count);
extern void fh_merge_entries(FhEntry *entries, int count, const FhEntry *others, int nothers);
extern void fh_finish_sorting(FhEntry *entries, int nsorted, int count);
extern void fh_sort_tids(FhTid *tids, Size count);
extern Size fh_sort_distinct_hashes(uint32 *hashes, Size count);
extern bool fh_tids_contain(const FhTid *tids, int count, FhTid tid);

#endif							/* FH_SORT_H */
