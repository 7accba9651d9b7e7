/*-------------------------------------------------------------------------
 *
 * merge.h
 *	  Merging many new entries into a bucket's lists.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_MERGE_H
#define FH_MERGE_H

#include "hash/storage/index.h"

extern bool fh_merge_into_chain(FhIndex *index, Buffer buffer, const FhEntry *entries, int count);

#endif							/* FH_MERGE_H */
