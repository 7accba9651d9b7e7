/*-------------------------------------------------------------------------
 *
 * overflow.c
 *	  Claiming and freeing overflow and posting pages.
 *
 * The bitmap pages tell which blocks are free.  The metapage is needed only
 * when none is.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/fault.h"
#include "hash/storage/extend.h"
#include "hash/storage/meta.h"
#include "hash/storage/overflow.h"
#include "hash/storage/page.h"

/* Return the first block that a locked bitmap page has free, or invalid. */
static BlockNumber
first_free_block(Buffer bitmap)
{
	Page		page = BufferGetPage(bitmap);
	const uint8 *bits = fh_bits(page);
	const uint64 *words = (const uint64 *) bits;
	int			nwords = fh_page_used(page) / sizeof(uint64);

	for (int word = 0; word < nwords; word++)
	{
		if (words[word] == PG_UINT64_MAX)
			continue;
		for (int bit = word * 64;; bit++)
		{
			if (!fh_bit(bits, bit))
				return BufferGetBlockNumber(bitmap) + bit;
		}
	}
	return InvalidBlockNumber;
}

/*
 * Advance search_group to a group that seems to have a free block, among those
 * that our copy of the metapage knows.  Returns false if there is none.  The
 * caller holds no bitmap page.
 */
static bool
find_group(FhIndex *index)
{
	FhState    *state = index->state;
	uint32		last = fh_group_of(&state->meta, state->meta.nblocks - 1);

	for (uint32 group = state->search_group; group <= last; group++)
	{
		Buffer		bitmap = fh_lock_bitmap(index, group, BUFFER_LOCK_SHARE);
		bool		found = first_free_block(bitmap) != InvalidBlockNumber;

		fx_release_page(bitmap);
		state->search_group = group;
		if (found)
			return true;
	}
	return false;
}

/*
 * Return a free block, extending the index if there is none.  *bitmap is its
 * bitmap page, locked exclusively.  The caller holds a bucket exclusively, and
 * no metapage or bitmap page.
 */
static BlockNumber
lock_free_block(FhIndex *index, Buffer *bitmap)
{
	FhState    *state = index->state;

	fx_assert_rank_locked(FH_RANK_BUCKET, BUFFER_LOCK_EXCLUSIVE);
	for (;;)
	{
		BlockNumber block;

		if (!find_group(index))
		{
			Buffer		metabuf = fh_lock_meta(index, BUFFER_LOCK_EXCLUSIVE);

			/* Others can have freed or added pages while we waited for that. */
			state->search_group = 0;
			if (!find_group(index))
				fh_add_free_pages(index, metabuf);
			fx_release_page(metabuf);
		}

		*bitmap = fh_lock_bitmap(index, state->search_group, BUFFER_LOCK_EXCLUSIVE);
		block = first_free_block(*bitmap);
		if (block < state->meta.nblocks)
			return block;
		fx_release_page(*bitmap);

		/*
		 * Either we were beaten to it, or it was added since we copied the
		 * metapage.
		 */
		if (block != InvalidBlockNumber)
		{
			fh_refresh_meta(index);
			if (block >= state->meta.nblocks)
				fh_corrupt(index, fh_bitmap_block(&state->meta, state->search_group),
						   "Block %u is recorded as free, but does not exist.", block);
		}
	}
}

/*
 * Write contents to a free page, and return its block.
 *
 * The caller holds the bucket that contents names as its owner exclusively,
 * and keeps it until the page is linked.  It holds no metapage or bitmap page.
 */
BlockNumber
fh_claim_page(FhIndex *index, Page contents)
{
	Buffer		buffer;
	BlockNumber block = lock_free_block(index, &buffer);
	uint32		bit = fh_bit_of(&index->state->meta, block);
	FxWal		wal;
	FxWalBlock *bitmap;
	FxWalBlock *claimed;

	fx_wal_begin(&wal, index->rel);
	bitmap = fx_wal_add(&wal, buffer);
	claimed = fx_wal_add(&wal, fh_lock_unused(index, block, BUFFER_LOCK_EXCLUSIVE, FH_RANK_UNUSED));

	fx_wal_enter(&wal);
	fh_set_bit(fh_bits(bitmap->page), bit);
	fx_wal_range(bitmap, fh_bits(bitmap->page) + bit / 8, 1);
	fx_wal_image(claimed);
	fx_wal_replace(claimed, contents);
	fx_wal_finish(&wal);

	fx_release_page(claimed->buffer);
	fx_release_page(bitmap->buffer);
	fx_count(FX_OVERFLOW_CLAIMS, 1);
	fx_fault_point("page-claimed");

	return block;
}

/*
 * Free and release an exclusively locked page that nothing links to.  The
 * caller has held its bucket exclusively since that became so.
 */
void
fh_free_page(FhIndex *index, Buffer buffer)
{
	FhState    *state = index->state;
	uint32		group = fh_group_of(&state->meta, BufferGetBlockNumber(buffer));
	uint32		bit = fh_bit_of(&state->meta, BufferGetBlockNumber(buffer));
	FxWal		wal;
	FxWalBlock *freed;
	FxWalBlock *bitmap;

	fx_assert_rank_locked(FH_RANK_BUCKET, BUFFER_LOCK_EXCLUSIVE);
	fx_assert_page_locked(buffer, BUFFER_LOCK_EXCLUSIVE);
	fx_fault_point("page-unlinked");

	fx_wal_begin(&wal, index->rel);
	freed = fx_wal_add(&wal, buffer);
	bitmap = fx_wal_add(&wal, fh_lock_bitmap(index, group, BUFFER_LOCK_EXCLUSIVE));

	fx_wal_enter(&wal);
	fx_wal_image(freed);
	fh_init_page(freed->page, FH_FREE, 0, 0);
	fh_clear_bit(fh_bits(bitmap->page), bit);
	fx_wal_range(bitmap, fh_bits(bitmap->page) + bit / 8, 1);
	fx_wal_finish(&wal);

	fx_release_page(bitmap->buffer);
	fx_release_page(buffer);
	state->search_group = Min(state->search_group, group);
	index->freed++;
	fx_count(FX_OVERFLOW_FREES, 1);
}

/* Copy a group's bitmap page.  The caller holds no bitmap page. */
void
fh_copy_bitmap(FhIndex *index, uint32 group, Page copy)
{
	Buffer		bitmap = fh_lock_bitmap(index, group, BUFFER_LOCK_SHARE);

	memcpy(copy, BufferGetPage(bitmap), BLCKSZ);
	fx_release_page(bitmap);
}

/* Is the block's bit set?  The caller holds no bitmap page. */
bool
fh_page_is_claimed(FhIndex *index, BlockNumber block)
{
	const FhMeta *meta = &index->state->meta;
	Buffer		bitmap = fh_lock_bitmap(index, fh_group_of(meta, block), BUFFER_LOCK_SHARE);
	bool		claimed = fh_bit(fh_bits(BufferGetPage(bitmap)), fh_bit_of(meta, block));

	fx_release_page(bitmap);
	return claimed;
}
