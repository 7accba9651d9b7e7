/*-------------------------------------------------------------------------
 *
 * unique_batch.h
 *	  A statement's batch for a unique index, whose keys are checked at the flush.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_UNIQUE_BATCH_H
#define FH_UNIQUE_BATCH_H

#include "hash/storage/index.h"

extern const char *fh_unique_batch_obstacle(Relation index);
extern bool fh_unique_batch_add(FhIndex *index, const FhEntry *entry);

#endif							/* FH_UNIQUE_BATCH_H */
