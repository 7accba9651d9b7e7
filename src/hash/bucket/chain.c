/*-------------------------------------------------------------------------
 *
 * chain.c
 *	  Images of the pages of a bucket's chain.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/bucket/chain.h"
#include "hash/format/layout.h"
#include "hash/storage/overflow.h"
#include "hash/storage/page.h"

/* Add an empty page to a chain, and return it.  The other pages may move in memory. */
Page
fh_chain_add_page(FhChain *chain, uint32 bucket)
{
	int			depth = chain->npages;

	if (depth == chain->max_pages)
	{
		chain->max_pages = Max(2 * depth, 1);
		chain->pages = chain->pages ? repalloc(chain->pages, (Size) chain->max_pages * BLCKSZ) : palloc(BLCKSZ);
	}
	chain->npages++;
	fh_init_page(fh_chain_page(chain, depth), depth == 0 ? FH_BUCKET : FH_OVERFLOW, bucket, depth);

	return fh_chain_page(chain, depth);
}

/*
 * Replace a chain's pages by as many as the entries take, at least one.  They
 * are not linked yet.  With pack, the entries must be sorted.
 */
void
fh_chain_lay_out(FhChain *chain, uint32 bucket, const FhEntry *entries, int count, bool pack)
{
	int			done = 0;

	chain->npages = 0;
	do
	{
		Page		page = fh_chain_add_page(chain, bucket);
		const FhBody *bodies;

		done += fh_fill_page(page, entries + done, count - done, pack);
		bodies = fh_body(page, 0);
		for (int i = fh_page_count(page) - 1; i >= 0; i--)
		{
			if (unlikely(fh_is_pointer(&bodies[-i].tid)))
				fh_head(fh_chain_page(chain, 0))->flags |= FH_HAS_POINTERS;
		}
	} while (done < count);
}

/*
 * Write all but the first keep pages of a chain to newly claimed blocks, and
 * link each from the page before it.  They are unreachable until the caller logs
 * the last page that is kept.  The caller holds exclusively the bucket that owns
 * the entries.
 */
void
fh_chain_claim(FhIndex *index, FhChain *chain, int keep)
{
	Assert(keep > 0);
	for (int depth = chain->npages - 1; depth >= keep; depth--)
		fh_head(fh_chain_page(chain, depth - 1))->next = fh_claim_page(index, fh_chain_page(chain, depth));
}

void
fh_chain_release(FhChain *chain)
{
	if (chain->pages)
		pfree(chain->pages);
}
