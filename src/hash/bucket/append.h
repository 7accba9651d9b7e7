/*-------------------------------------------------------------------------
 *
 * append.h
 *	  Adding entries to a locked bucket.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_APPEND_H
#define FH_APPEND_H

#include "hash/bucket/move.h"

extern int	fh_append(FhIndex *index, Buffer bucket, const FhEntry *entries,
					  int count);
extern void fh_append_moved(FhIndex *index, FhMove *move);

#endif							/* FH_APPEND_H */
