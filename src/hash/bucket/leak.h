/*-------------------------------------------------------------------------
 *
 * leak.h
 *	  Taking back pages that an error or a crash left unlinked.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_LEAK_H
#define FH_LEAK_H

#include "hash/storage/index.h"

/* The blocks that a walk of the index has accounted for. */
typedef struct FhCensus
{
	BlockNumber nblocks;		/* when it began */
	uint8	   *seen;
} FhCensus;

extern void fh_census_begin(FhCensus *census, const FhMeta *meta);
extern BlockNumber fh_reclaim_leaks(FhIndex *index, FhCensus *census);

static inline void
fh_census_note(FhCensus *census, BlockNumber block)
{
	if (block < census->nblocks)
		fh_set_bit(census->seen, block);
}

#endif							/* FH_LEAK_H */
