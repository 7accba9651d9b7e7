/*-------------------------------------------------------------------------
 *
 * split.h
 *	  Splitting the next bucket, or the next buffer page.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_SPLIT_H
#define FH_SPLIT_H

#include "hash/storage/index.h"

/* So many that the writers of a small index do not queue for one. */
#define FH_FIRST_BUFFER_PAGES	16

extern uint32 fh_buckets_for(Relation rel, double entries);
extern uint32 fh_buckets_wanted(FhIndex *index, int64 incoming);
extern uint32 fh_buffers_for(uint32 nbuckets);
extern bool fh_split(FhIndex *index, FhLevel level, int64 incoming, bool wait);

#endif							/* FH_SPLIT_H */
