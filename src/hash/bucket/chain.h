/*-------------------------------------------------------------------------
 *
 * chain.h
 *	  Images of the pages of a bucket's chain.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_CHAIN_H
#define FH_CHAIN_H

#include "hash/storage/index.h"

/* Start it zeroed. */
typedef struct FhChain
{
	PGAlignedBlock *pages;
	int			npages;
	int			max_pages;
} FhChain;

extern Page fh_chain_add_page(FhChain *chain, uint32 bucket);
extern void fh_chain_lay_out(FhChain *chain, uint32 bucket, const FhEntry *entries, int count, bool pack);
extern void fh_chain_claim(FhIndex *index, FhChain *chain, int keep);
extern void fh_chain_release(FhChain *chain);

static inline Page
fh_chain_page(const FhChain *chain, int depth)
{
	return chain->pages[depth].data;
}

#endif							/* FH_CHAIN_H */
