/*-------------------------------------------------------------------------
 *
 * link.c
 *	  From a hash to the locked pages that own it, and on along their links.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "base/fault.h"
#include "hash/storage/link.h"
#include "hash/storage/meta.h"
#include "hash/storage/page.h"
#include "hash/storage/recent.h"

/* Where our copy of the metapage sends a hash, on one level. */
typedef struct FhPinnedOwner
{
	uint32		number;
	Buffer		buffer;			/* pinned */
} FhPinnedOwner;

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
	 * look before locking: under the bucket's lock its identity is stable.
	 * Redo can be in the midst of restoring the page, but a standby's readers
	 * only take share locks, and redo leaves a page alone that we hold.
	 */
	if (!RecoveryInProgress() || fx_must_not_lock_again(buffer))
		fh_check_identity(index, from, buffer, kind, owner, depth);
	fx_lock_another_page(buffer, mode, FH_RANK_OWNED);
	fh_check_identity(index, from, buffer, kind, owner, depth);
	fh_check_bounds(index, buffer);

	return buffer;
}

/* Pin the page of a level that owns hash, by our possibly stale copy of the metapage. */
static pg_attribute_always_inline FhPinnedOwner
pin_owner(FhIndex *index, FhLevel level, uint32 hash, int mode)
{
	const FhMeta *meta = &index->state->meta;
	FhPinnedOwner pinned = {fh_bucket_of(fh_spiral(meta, level).size, hash)};

	pinned.buffer = fh_read_bucket_page(index, fh_slot_block(meta, level, fh_slot_of(pinned.number)),
										mode == BUFFER_LOCK_SHARE ||
										index->rel->rd_index->indisunique);
	return pinned;
}

/* Is a locked page the given bucket or buffer page, and is its header sound? */
static inline bool
is_owner(Page page, FhPageKind kind, uint32 number)
{
	return fh_head(page)->owner == number && fh_head(page)->kind == kind &&
		fh_head(page)->depth == 0 && fh_entry_bounds_are_sound(page) &&
		(kind == FH_BUCKET || fh_page_stands_alone(page));
}

/*
 * Release a locked page that has turned out not to own hash, refresh our copy
 * of the metapage, and return the page that does own it, locked in mode.
 */
static pg_noinline Buffer
lock_after_refresh(FhIndex *index, FhLevel level, uint32 hash, int mode, FhPinnedOwner pinned)
{
	FhPageKind	kind = fh_spiral(&index->state->meta, level).kind;

	do
	{
		uint32		stale = pinned.number;

		fx_release_page(pinned.buffer);
		CHECK_FOR_INTERRUPTS();
		fh_refresh_meta(index);
		pinned = pin_owner(index, level, hash, mode);
		fx_lock_page(pinned.buffer, mode, fh_level_rank(level));

		/*
		 * The page has split since we copied the metapage, and may again
		 * before we are back.  But a split changes the metapage along with
		 * the page, so to be sent to the same one twice is damage.
		 */
		if (pinned.number == stale)
			fh_check_page(index, pinned.buffer, kind, pinned.number, 0);
	} while (!is_owner(BufferGetPage(pinned.buffer), kind, pinned.number));

	return pinned.buffer;
}

/* Lock what pin_owner() returned, or the right page if that was stale, and return it. */
static pg_attribute_always_inline Buffer
lock_owner(FhIndex *index, FhLevel level, uint32 hash, int mode, FhPinnedOwner pinned)
{
	fx_lock_page(pinned.buffer, mode, fh_level_rank(level));
	if (likely(is_owner(BufferGetPage(pinned.buffer), fh_spiral(&index->state->meta, level).kind, pinned.number)))
		return pinned.buffer;
	return lock_after_refresh(index, level, hash, mode, pinned);
}

/*
 * Return the first page of the bucket that owns hash, locked in the given
 * mode.  The caller holds no other page of the index, but for the hash's buffer page.
 */
Buffer
fh_lock_bucket(FhIndex *index, uint32 hash, int mode)
{
	Assert(fx_holds_no_page() || fx_highest_rank() == FH_RANK_BUFFER);
	return lock_owner(index, FH_BUCKET_LEVEL, hash, mode, pin_owner(index, FH_BUCKET_LEVEL, hash, mode));
}

/* The same for the buffer page that owns hash.  No page may be locked. */
Buffer
fh_lock_buffer_page(FhIndex *index, uint32 hash, int mode)
{
	fx_assert_no_page_locked();
	return lock_owner(index, FH_BUFFER_LEVEL, hash, mode, pin_owner(index, FH_BUFFER_LEVEL, hash, mode));
}

/*
 * Lock a hash's buffer page in mode, and then its bucket in bucket_mode.  The
 * index must have a buffer, and no page may be locked.
 */
FhOwners
fh_lock_both_owners(FhIndex *index, uint32 hash, int mode, int bucket_mode)
{
	/* The bucket may have to be read from disk, which should hold nobody up. */
	FhPinnedOwner pinned = pin_owner(index, FH_BUCKET_LEVEL, hash, bucket_mode);
	FhOwners	owners;

	/*
	 * No entry can move from here on.  With the bucket first, or the buffer
	 * page let go, one could be missed or be seen twice.
	 */
	owners.buffer_page = fh_lock_buffer_page(index, hash, mode);
	fx_fault_point("buffer-locked");
	owners.bucket = lock_owner(index, FH_BUCKET_LEVEL, hash, bucket_mode, pinned);

	return owners;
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
 * Begin a WAL record that rearranges or removes entries of an exclusively
 * locked bucket or buffer page.  That page becomes block 0, so that redo
 * blocks readers as we do.
 */
void
fh_begin_change(FxWal *wal, FhIndex *index, Buffer bucket)
{
	fx_assert_page_locked(bucket, BUFFER_LOCK_EXCLUSIVE);
	fx_wal_begin(wal, index->rel);
	fx_wal_add(wal, bucket);
}

/* Enter the critical section of such a record, and advance the page's generation. */
void
fh_enter_change(FxWal *wal)
{
	FhPageHead *head = fh_head(wal->blocks[0].page);

	fx_wal_enter(wal);
	head->generation++;
	fx_wal_range(&wal->blocks[0], &head->generation, sizeof(head->generation));
}
