/*-------------------------------------------------------------------------
 *
 * leak.c
 *	  Taking back pages that an error or a crash left unlinked.
 *
 * A claimed page that VACUUM's walk did not reach is only a suspect: it may
 * have been claimed behind the walk.  But it is stamped with its owner, whose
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

/* Start a census in which the pages that cannot leak are accounted for. */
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

static bool
chain_reaches(FhIndex *index, Buffer bucket, BlockNumber block)
{
	bool		reached = false;

	for (Buffer buffer = bucket; BufferIsValid(buffer);
		 buffer = fh_next_in_chain(index, bucket, buffer, BUFFER_LOCK_SHARE))
		reached |= BufferGetBlockNumber(buffer) == block;
	return reached;
}

/* Search the tree's inner pages just above the given depth for a link to block. */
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

static FhPageHead
read_stamp(FhIndex *index, BlockNumber block)
{
	Buffer		buffer = fh_read_page(index, block);
	FhPageHead	stamp;

	fx_lock_page(buffer, BUFFER_LOCK_SHARE, FH_RANK_UNUSED);
	stamp = *fh_head(BufferGetPage(buffer));
	fx_release_page(buffer);

	return stamp;
}

/* Free a suspect if it has leaked, and say whether it had. */
static bool
reclaim(FhIndex *index, BlockNumber block)
{
	FhPageHead	stamp = read_stamp(index, block);
	FhPageHead	again;
	FhTree		tree = {index, InvalidBuffer, stamp.owner};
	bool		leaked;

	if (stamp.kind == FH_OVERFLOW && stamp.owner > 0 && stamp.owner < 2 * FH_MAX_BUCKETS)
		tree.hash = fh_bucket_first_hash(stamp.owner);
	else if (stamp.kind != FH_POSTING)
		return false;

	/*
	 * Until we have this lock, the page can be linked, or freed and claimed
	 * by another bucket.  So all that we saw has to be seen again under it.
	 */
	tree.bucket = fh_lock_bucket(index, tree.hash, BUFFER_LOCK_EXCLUSIVE);
	again = read_stamp(index, block);
	leaked = again.kind == stamp.kind && again.owner == stamp.owner &&
		fh_page_is_claimed(index, block);

	if (leaked && stamp.kind == FH_OVERFLOW)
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
 * Free the leaked pages, and return how many pages are free.  This ends the
 * census.  No page may be locked.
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
			nfree += reclaim(index, block);
		}
	}

	pfree(census->seen);
	return nfree;
}
