/*-------------------------------------------------------------------------
 *
 * shed.h
 *	  Removing dead entries to make room, without VACUUM.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_SHED_H
#define FH_SHED_H

#include "hash/bucket/bucket.h"

extern int	fh_doom_dead(FhIndex *index, BlockNumber block, FhEntry *entries,
						 int count);
extern int	fh_shed_bucket(FhIndex *index, FhBucket *bucket);

#endif							/* FH_SHED_H */
