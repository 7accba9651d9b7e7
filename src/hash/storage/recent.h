/*-------------------------------------------------------------------------
 *
 * recent.h
 *	  Pinning a bucket's page without the buffer pool's hash table.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_RECENT_H
#define FH_RECENT_H

#include "hash/storage/index.h"

extern Buffer fh_read_bucket_page(FhIndex *index, BlockNumber block, bool search);

#endif							/* FH_RECENT_H */
