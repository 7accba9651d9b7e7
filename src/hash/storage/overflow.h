/*-------------------------------------------------------------------------
 *
 * overflow.h
 *	  Claiming and freeing overflow and posting pages.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_OVERFLOW_H
#define FH_OVERFLOW_H

#include "hash/storage/index.h"

extern BlockNumber fh_claim_page(FhIndex *index, Page contents);
extern void fh_free_page(FhIndex *index, Buffer buffer);
extern void fh_copy_bitmap(FhIndex *index, uint32 group, Page copy);
extern bool fh_page_is_claimed(FhIndex *index, BlockNumber block);

#endif							/* FH_OVERFLOW_H */
