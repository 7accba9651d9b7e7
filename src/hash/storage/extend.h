/*-------------------------------------------------------------------------
 *
 * extend.h
 *	  Making the index's file longer.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_EXTEND_H
#define FH_EXTEND_H

#include "hash/storage/index.h"

extern void fh_add_free_pages(FhIndex *index, Buffer metabuf);
extern void fh_add_step(FhIndex *index, FhLevel level, uint32 slot);
extern void fh_reserve_block(FhIndex *index, Buffer buffer);

#endif							/* FH_EXTEND_H */
