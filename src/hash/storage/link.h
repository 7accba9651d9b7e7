/*-------------------------------------------------------------------------
 *
 * link.h
 *	  From a hash to its locked bucket, and on along the links of its pages.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_LINK_H
#define FH_LINK_H

#include "hash/storage/index.h"

extern Buffer fh_follow_link(FhIndex *index, BlockNumber from, BlockNumber block,
							 FhPageKind kind, uint32 owner, uint32 depth,
							 int mode);
extern Buffer fh_lock_bucket(FhIndex *index, uint32 hash, int mode);
extern Buffer fh_next_in_chain(FhIndex *index, Buffer bucket, Buffer current,
							   int mode);
extern void fh_begin_change(FxWal *wal, FhIndex *index, Buffer bucket);
extern void fh_enter_change(FxWal *wal);

#endif							/* FH_LINK_H */
