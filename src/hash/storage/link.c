/*-------------------------------------------------------------------------
 *
 * link.c
 *	  From a hash to its locked bucket, and on along the links of its pages.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "hash/storage/link.h"
#include "hash/storage/meta.h"
#include "hash/storage/page.h"
#include "hash/storage/recent.h"

/*
 * Lock the overflow or posting page that block from links to.  The caller
 * holds the bucket that it belongs to, and no metapage or bitmap page.
 */
Buffer
fh_follow_link(FhIndex *index, BlockNumber from, BlockNumber block,
			   FhPageKind kind, uint32 owner, uint32 depth, int mode)
{
	Buffer		buffer;

	fx_assert_rank_locked(FH_RANK_BUCKET, mode);
	/* Another backend can have added the block since we copied the metapage. */
	if (block >= index->state->meta.nblocks)
		fh_refresh_meta(index);
	if (block >= index->state->meta.nblocks)
		fh_corrupt(index, from, "The page links to block %u, but the index has %u blocks.",
				   block, index->state->meta.nblocks);
	buffer = fh_read_page(index, block);

	/*
	 * A damaged link could make us wait for a page that we hold ourselves, so
	 * look before locking: the bucket's lock keeps the identity still.  Redo
	 * can be in the midst of restoring the page, but a standby's readers only
	 * take share locks.
	 */
	if (!RecoveryInProgress())
		fh_check_identity(index, from, buffer, kind, owner, depth);
	fx_lock_another_page(buffer, mode, FH_RANK_OWNED);
	fh_check_identity(index, from, buffer, kind, owner, depth);
	fh_check_bounds(index, buffer);

	return buffer;
}

/*
 * Return the first page of the bucket that owns hash, locked in the given
 * mode.  The caller holds no other page of the index.
 */
Buffer
fh_lock_bucket(FhIndex *index, uint32 hash, int mode)
{
	const FhMeta *meta = &index->state->meta;
	uint32		stale = 0;

	fx_assert_no_page_locked();
	for (;;)
	{
		uint32		bucket = fh_bucket_of(meta->nbuckets, hash);
		Buffer		buffer = fh_read_bucket_page(index, fh_bucket_block(meta, bucket),
												 mode == BUFFER_LOCK_SHARE ||
												 index->rel->rd_index->indisunique);
		Page		page = BufferGetPage(buffer);

		fx_lock_page(buffer, mode, FH_RANK_BUCKET);
		if (likely(fh_head(page)->owner == bucket &&
				   fh_head(page)->kind == FH_BUCKET &&
				   fh_head(page)->depth == 0 && fh_entry_bounds_are_sound(page)))
			return buffer;

		/*
		 * The bucket has split since we copied the metapage, and may again
		 * before we are back.  But a split changes the metapage along with
		 * this page, so to be sent to the same bucket twice is damage.
		 */
		if (bucket == stale)
			fh_check_page(index, buffer, FH_BUCKET, bucket, 0);

		fx_release_page(buffer);
		CHECK_FOR_INTERRUPTS();
		fh_refresh_meta(index);
		stale = bucket;
	}
}

/*
 * Step from a locked page of a bucket's chain to the next, or to InvalidBuffer
 * at the end.  The page is released, unless it is the bucket's first.
 */
Buffer
fh_next_in_chain(FhIndex *index, Buffer bucket, Buffer current, int mode)
{
	const FhPageHead *head = fh_head(BufferGetPage(current));
	Buffer		next = InvalidBuffer;

	fx_assert_page_locked(bucket, mode);
	/* The depth rises with each step, so a cycle cannot pass. */
	if (head->next != InvalidBlockNumber)
		next = fh_follow_link(index, BufferGetBlockNumber(current), head->next,
							  FH_OVERFLOW, head->owner, head->depth + 1, mode);
	if (current != bucket)
		fx_release_page(current);

	return next;
}

/*
 * Begin a record that moves or removes some of a bucket's entries.  Its first
 * page comes first, so that redo shuts readers out as we do.
 */
void
fh_begin_change(FxWal *wal, FhIndex *index, Buffer bucket)
{
	fx_assert_page_locked(bucket, BUFFER_LOCK_EXCLUSIVE);
	fx_wal_begin(wal, index->rel);
	fx_wal_add(wal, bucket);
}

/* Enter that record's critical section, and advance the bucket's generation. */
void
fh_enter_change(FxWal *wal)
{
	FhPageHead *head = fh_head(wal->blocks[0].page);

	fx_wal_enter(wal);
	head->generation++;
	fx_wal_range(&wal->blocks[0], &head->generation, sizeof(head->generation));
}
