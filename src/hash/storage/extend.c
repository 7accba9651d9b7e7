/*-------------------------------------------------------------------------
 *
 * extend.c
 *	  Making the index's file longer.
 *
 * All of it happens under the metapage's exclusive lock.  Block numbers come
 * from the metapage, because a crash can leave the file longer than it says.
 * The last new block is logged before the new length, so the file is never
 * shorter.  That is a record of its own, as redo fills the gap before it with
 * zeros, and must not hold the metapage meanwhile.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/fault.h"
#include "hash/storage/extend.h"
#include "hash/storage/meta.h"
#include "hash/storage/page.h"

#define MAX_FREE_PAGES	64

static PGIOAlignedBlock zeros;

/*
 * Get disk space for a block past the index's end, and update *length, which
 * is the file's.  Any blocks that this skips become a hole in the file.  So if
 * an earlier extension was interrupted, the file can include the block already
 * and yet have no space for it.
 */
static void
allocate_block(FhIndex *index, BlockNumber block, BlockNumber *length)
{
	Buffer		buffer;

	if (block >= *length)
	{
		smgrextend(RelationGetSmgr(index->rel), MAIN_FORKNUM, block, zeros.data, false);
		*length = block + 1;
		return;
	}

	buffer = fh_read_page(index, block);
	fx_lock_page(buffer, BUFFER_LOCK_EXCLUSIVE, FH_RANK_UNUSED);
	fh_reserve_block(index, buffer);
	fx_release_page(buffer);
}

/* Log a block past the index's end as a new bitmap page, or as free. */
static void
create_page(FhIndex *index, BlockNumber block)
{
	const FhMeta *meta = &index->state->meta;
	bool		bitmap = fh_bit_of(meta, block) == 0;
	Buffer		buffer;
	FxWal		wal;

	/* An extension that was cut short can have left a bitmap page here. */
	if (bitmap)
	{
		buffer = ReadBufferExtended(index->rel, MAIN_FORKNUM, block, RBM_ZERO_AND_LOCK, NULL);
		fx_note_locked(buffer, BUFFER_LOCK_EXCLUSIVE, FH_RANK_UNUSED);
	}
	else
		buffer = fh_lock_unused(index, block, BUFFER_LOCK_EXCLUSIVE, FH_RANK_UNUSED);

	fx_wal_begin(&wal, index->rel);
	fx_wal_image(fx_wal_add(&wal, buffer));
	fx_wal_enter(&wal);
	if (bitmap)
		fh_init_bitmap(BufferGetPage(buffer), meta, fh_group_of(meta, block));
	else
		fh_init_page(BufferGetPage(buffer), FH_FREE, 0, 0);
	fx_wal_finish(&wal);
	fx_release_page(buffer);
}

/*
 * Extend the file by count blocks from first on, and by the bitmap pages that
 * they need.  Returns the last block, which the caller passes to
 * publish_blocks().  If dense, all blocks get disk space, and otherwise only
 * the last.  The caller holds the metapage exclusively.
 */
static BlockNumber
prepare_blocks(FhIndex *index, BlockNumber first, uint32 count, bool dense)
{
	const FhMeta *meta = &index->state->meta;
	BlockNumber length = fh_check_length(index);
	uint64		last = fh_block_after(meta, first, count - 1);

	fx_assert_rank_locked(FH_RANK_META, BUFFER_LOCK_EXCLUSIVE);
	if (last >= MaxBlockNumber - fh_group_size(meta))
		ereport(ERROR,
				(errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				 errmsg("index \"%s\" cannot grow beyond %u blocks",
						RelationGetRelationName(index->rel), meta->nblocks)));

	for (uint32 group = fh_group_of(meta, meta->nblocks - 1) + 1;
		 group <= fh_group_of(meta, last); group++)
	{
		allocate_block(index, fh_bitmap_block(meta, group), &length);
		create_page(index, fh_bitmap_block(meta, group));
		fx_fault_point("bitmap-created");
	}
	for (BlockNumber block = dense ? first : last; block <= last; block++)
		allocate_block(index, block, &length);
	create_page(index, last);

	fx_fault_point("file-extended");
	return last;
}

/* In the critical section of a record with the metapage, make last the index's end. */
static void
publish_blocks(FhIndex *index, FxWalBlock *block, BlockNumber last)
{
	FhMeta	   *meta = fh_meta(block->page);

	meta->nblocks = index->state->meta.nblocks = last + 1;
	fx_wal_range(block, &meta->nblocks, sizeof(BlockNumber));
}

/*
 * Add some free pages, all in one group, and start the next search there.  A
 * small index gets few.  The caller holds the metapage exclusively and keeps
 * it, and holds no bitmap page.
 */
void
fh_add_free_pages(FhIndex *index, Buffer metabuf)
{
	const FhMeta *meta = &index->state->meta;
	BlockNumber first = fh_skip_bitmap(meta, meta->nblocks);
	uint32		bit = fh_bit_of(meta, first);
	uint32		count = Min(Max(meta->nblocks / 32, 1), MAX_FREE_PAGES);
	BlockNumber last;
	FxWal		wal;
	FxWalBlock *bitmap;

	count = Min(count, fh_group_size(meta) - bit);
	last = prepare_blocks(index, first, count, true);

	fx_wal_begin(&wal, index->rel);
	fx_wal_add(&wal, metabuf);
	bitmap = fx_wal_add(&wal, fh_lock_bitmap(index, fh_group_of(meta, first),
											 BUFFER_LOCK_EXCLUSIVE));

	fx_wal_enter(&wal);
	for (uint32 i = 0; i < count; i++)
		fh_clear_bit(fh_bits(bitmap->page), bit + i);
	fx_wal_range(bitmap, fh_bits(bitmap->page) + bit / 8,
				 (bit + count - 1) / 8 - bit / 8 + 1);
	publish_blocks(index, &wal.blocks[0], last);
	fx_wal_finish(&wal);

	fx_release_page(bitmap->buffer);
	index->state->search_group = fh_group_of(meta, first);
	fx_count(FX_OVERFLOW_BATCHES, 1);
	fx_fault_point("free-pages-added");
}

/*
 * Add the step that starts at slot, unless somebody else just has.  However
 * large it is, only its last block is written.  No page may be locked.
 */
void
fh_add_step(FhIndex *index, FhLevel level, uint32 slot)
{
	FhMeta	   *copy = &index->state->meta;
	Buffer		metabuf = fh_lock_meta(index, BUFFER_LOCK_EXCLUSIVE);
	int			step = fh_step_of(level, slot);

	if (fh_step_fields(copy, level)[step] == 0)
	{
		BlockNumber first = fh_skip_bitmap(copy, copy->nblocks);
		BlockNumber last = prepare_blocks(index, first, fh_step_end(level, slot) - slot, false);
		BlockNumber *start = fh_step_fields(fh_meta(BufferGetPage(metabuf)), level) + step;
		FxWal		wal;
		FxWalBlock *meta;

		fx_wal_begin(&wal, index->rel);
		meta = fx_wal_add(&wal, metabuf);

		fx_wal_enter(&wal);
		*start = fh_step_fields(copy, level)[step] = first;
		fx_wal_range(meta, start, sizeof(BlockNumber));
		publish_blocks(index, meta, last);
		fx_wal_finish(&wal);

		fx_fault_point("step-added");
	}
	fx_release_page(metabuf);
}

/*
 * Get disk space for a locked, unused block, which may lie in a hole.  A full
 * disk then fails this statement, and not the next checkpoint.
 */
void
fh_reserve_block(FhIndex *index, Buffer buffer)
{
	fx_assert_page_locked(buffer, BUFFER_LOCK_EXCLUSIVE);
	if (PageIsNew(BufferGetPage(buffer)))
		smgrwrite(RelationGetSmgr(index->rel), MAIN_FORKNUM,
				  BufferGetBlockNumber(buffer), zeros.data, false);
}
