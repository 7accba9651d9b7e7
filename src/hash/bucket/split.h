/*-------------------------------------------------------------------------
 *
 * split.h
 *	  Splitting the next bucket.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_SPLIT_H
#define FH_SPLIT_H

#include "hash/storage/index.h"

extern uint32 fh_buckets_for(Relation rel, double entries);
extern bool fh_split(FhIndex *index, int64 incoming, bool wait);

#endif							/* FH_SPLIT_H */
