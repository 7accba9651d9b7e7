/*-------------------------------------------------------------------------
 *
 * locks.h
 *	  Page locks, whose rules assert builds check.
 *
 * The library can be built with assertions for a server that has none, so it
 * keeps its own list of the pages that it holds.  Each lock has a rank, which
 * its method defines, and ranks must rise.  A page that is locked through here
 * must be released through here, or by an abort.
 *
 * Without assertions, these are the server's functions and nothing more.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_LOCKS_H
#define FX_LOCKS_H

#include "storage/bufmgr.h"

#ifdef USE_ASSERT_CHECKING
extern void fx_note_locked(Buffer buffer, int mode, int rank);
extern void fx_note_unlocked(Buffer buffer);
extern int	fx_highest_rank(void);
extern bool fx_holds_page(Buffer buffer, int mode);
extern bool fx_holds_rank(int rank, int mode);
extern bool fx_holds_no_page(void);
extern void fx_forget_locked_pages(void);
#else
#define fx_forget_locked_pages()			((void) 0)
#define fx_note_locked(buffer, mode, rank)	((void) 0)
#define fx_note_unlocked(buffer)			((void) 0)
#endif

/* The page, or some page of the rank, is held in at least the given mode. */
#define fx_assert_page_locked(buffer, mode)	Assert(fx_holds_page(buffer, mode))
#define fx_assert_rank_locked(rank, mode)	Assert(fx_holds_rank(rank, mode))

/* For wherever user code can run, a batch can be written, or we can wait. */
#define fx_assert_no_page_locked()			Assert(fx_holds_no_page())

/* Lock a pinned page whose rank, which is positive, is above all that we hold. */
static inline void
fx_lock_page(Buffer buffer, int mode, int rank)
{
	Assert(rank > fx_highest_rank());
	LockBuffer(buffer, mode);
	fx_note_locked(buffer, mode, rank);
}

/* The same for a rank of which we may hold several pages. */
static inline void
fx_lock_another_page(Buffer buffer, int mode, int rank)
{
	Assert(rank >= fx_highest_rank());
	LockBuffer(buffer, mode);
	fx_note_locked(buffer, mode, rank);
}

/* Lock a pinned page exclusively if that takes no wait, and so in any order. */
static inline bool
fx_try_lock_page(Buffer buffer, int rank)
{
	if (!ConditionalLockBuffer(buffer))
		return false;
	fx_note_locked(buffer, BUFFER_LOCK_EXCLUSIVE, rank);
	return true;
}

/* Unlock and unpin a page. */
static inline void
fx_release_page(Buffer buffer)
{
	fx_note_unlocked(buffer);
	UnlockReleaseBuffer(buffer);
}

#endif							/* FX_LOCKS_H */
