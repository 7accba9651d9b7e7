/*-------------------------------------------------------------------------
 *
 * append.h
 *	  Adding entries to a locked bucket.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_APPEND_H
#define FH_APPEND_H

#include "hash/storage/index.h"

extern int	fh_append(FhIndex *index, Buffer bucket, const FhEntry *entries,
					  int count);

#endif							/* FH_APPEND_H */
