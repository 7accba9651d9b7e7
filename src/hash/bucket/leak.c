/*-------------------------------------------------------------------------
 *
 * leak.c
 *	  Taking back pages that an error or a crash left unlinked.
 *
 * A claimed page that VACUUM's walk did not reach need not have leaked: it may
 * have been claimed behind the walk.  But its header names its owner, whose
 * bucket is locked from claim to link and from unlink to free.  Under that
 * lock, a page that is claimed and unreachable has leaked.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/vacuum.h"
#include "hash/bucket/leak.h"
#include "hash/bucket/posting.h"
#include "hash/storage/link.h"
#include "hash/storage/overflow.h"
#include "hash/storage/page.h"

/*
 * Start a bitmap of the blocks that VACUUM has reached.  Buckets' first pages
 * and buffer pages cannot leak, so they count as reached from the start.
 */
void
fh_census_begin(FhCensus *census, const FhMeta *meta)
{
	FhExtentWalk walk = {0};

	census->nblocks = meta->nblocks;
	census->seen = palloc0(meta->nblocks / 8 + 1);

	while (fh_next_extent(meta, &walk))
	{
		for (BlockNumber block = walk.extent.first_block; block <= walk.extent.last_block; block++)
			fh_census_note(census, block);
	}
}

/* Is block in the chain of a bucket?  The caller holds the bucket, and keeps it. */
static bool
chain_reaches(FhIndex *index, Buffer bucket, BlockNumber block)
{
	bool		reached = false;

	for (Buffer buffer = bucket; BufferIsValid(buffer);
		 buffer = fh_next_in_chain(index, bucket, buffer, BUFFER_LOCK_SHARE))
		reached |= BufferGetBlockNumber(buffer) == block;
	return reached;
}

/*
 * Is block, a posting page of the given depth, part of the tree?  This
 * searches the inner pages just above that depth.  The caller holds the tree's
 * bucket.
 */
static bool
tree_reaches(const FhTree *tree, BlockNumber block, uint32 depth)
{
	bool		reached = tree->root == block;

	for (FhTid from = 0; from <= FH_LAST_TID && !reached;)
	{
		FhPath		path;
		Buffer		parent;
		Page		page;

		fx_release_page(fh_tree_descend(tree, from, BUFFER_LOCK_SHARE, &path));
		if (depth >= (uint32) path.top)
			break;

		parent = fh_tree_lock(tree, &path, depth + 1, BUFFER_LOCK_SHARE);
		page = BufferGetPage(parent);
		for (int i = 0; i < fh_posting_count(page); i++)
			reached |= fh_branches(page)[i].child == block;
		fx_release_page(parent);
		from = path.high[depth + 1] + 1;
	}
	return reached;
}

/* Return a copy of any block's header.  The page is locked only meanwhile. */
static FhPageHead
read_page_head(FhIndex *index, BlockNumber block)
{
	Buffer		buffer = fh_read_page(index, block);
	FhPageHead	head;

	fx_lock_page(buffer, BUFFER_LOCK_SHARE, FH_RANK_UNUSED);
	head = *fh_head(BufferGetPage(buffer));
	fx_release_page(buffer);

	return head;
}

/*
 * Free a claimed page that VACUUM did not reach, if it has indeed leaked, and
 * say whether it had.  No page may be locked.
 */
static bool
free_if_leaked(FhIndex *index, BlockNumber block)
{
	FhPageHead	head = read_page_head(index, block);
	FhPageHead	again;
	FhTree		tree = {index, InvalidBuffer, head.owner};
	bool		leaked;

	if (head.kind == FH_OVERFLOW && head.owner > 0 && head.owner < 2 * FH_MAX_BUCKETS)
		tree.hash = fh_bucket_first_hash(head.owner);
	else if (head.kind != FH_POSTING)
		return false;

	/*
	 * Until we have this lock, the page can be linked, or freed and claimed
	 * by another bucket.  So all that we saw has to be seen again under it.
	 */
	tree.bucket = fh_lock_bucket(index, tree.hash, BUFFER_LOCK_EXCLUSIVE);
	again = read_page_head(index, block);
	leaked = again.kind == head.kind && again.owner == head.owner &&
		fh_page_is_claimed(index, block);

	if (leaked && head.kind == FH_OVERFLOW)
		leaked = !chain_reaches(index, tree.bucket, block);
	else if (leaked)
	{
		tree.root = fh_find_root(index, tree.bucket, tree.hash);
		leaked = tree.root == InvalidBlockNumber || !tree_reaches(&tree, block, again.depth);
	}

	if (leaked)
	{
		fh_free_page(index, fh_follow_link(index, block, block, again.kind, again.owner,
										   again.depth, BUFFER_LOCK_EXCLUSIVE));
		fx_count(FX_LEAKS_RECLAIMED, 1);
	}
	fx_release_page(tree.bucket);

	return leaked;
}

/*
 * Free the leaked pages, and return how many pages are free.  This frees the
 * census's memory too.  No page may be locked.
 */
BlockNumber
fh_reclaim_leaks(FhIndex *index, FhCensus *census)
{
	const FhMeta *meta = &index->state->meta;
	PGAlignedBlock bitmap = {0};
	BlockNumber nfree = 0;

	for (BlockNumber block = FH_META_BLOCK + 1; block < census->nblocks; block++)
	{
		uint32		bit = fh_bit_of(meta, block);

		if (bit == 0)
		{
			fx_vacuum_delay_point();
			fh_copy_bitmap(index, fh_group_of(meta, block), bitmap.data);
		}
		else if (!fh_bit(fh_bits(bitmap.data), bit))
			nfree++;
		else if (!fh_bit(census->seen, block))
		{
			fx_vacuum_delay_point();
			nfree += free_if_leaked(index, block);
		}
	}

	pfree(census->seen);
	return nfree;
}
