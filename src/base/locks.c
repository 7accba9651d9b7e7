/*-------------------------------------------------------------------------
 *
 * locks.c
 *	  The list of locked pages that assert builds keep.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/locks.h"
#include "miscadmin.h"
#include "storage/ipc.h"

#ifdef USE_ASSERT_CHECKING

typedef struct FxHeldPage
{
	Buffer		buffer;
	int			mode;
	int			rank;
} FxHeldPage;

static FxHeldPage held[16];
static int	nheld;

/* Empty the list at an abort, which releases every page. */
void
fx_forget_locked_pages(void)
{
	nheld = 0;
}

/* Add a page that has just been locked to the list. */
void
fx_note_locked(Buffer buffer, int mode, int rank)
{
	Assert(nheld < (int) lengthof(held));
	held[nheld].buffer = buffer;
	held[nheld].mode = mode;
	held[nheld++].rank = rank;
}

void
fx_note_unlocked(Buffer buffer)
{
	int			i = nheld - 1;

	while (i >= 0 && held[i].buffer != buffer)
		i--;
	Assert(i >= 0);
	held[i] = held[--nheld];
}

/* Return the highest rank of the pages that we hold, or 0 if we hold none. */
int
fx_highest_rank(void)
{
	int			highest = 0;

	for (int i = 0; i < nheld; i++)
		highest = Max(highest, held[i].rank);
	return highest;
}

static bool
is_held_in_mode(const FxHeldPage *page, int mode)
{
	return page->mode == mode || page->mode == BUFFER_LOCK_EXCLUSIVE;
}

/* Do we hold this page in at least the given mode? */
bool
fx_holds_page(Buffer buffer, int mode)
{
	for (int i = 0; i < nheld; i++)
	{
		if (held[i].buffer == buffer && is_held_in_mode(&held[i], mode))
			return true;
	}
	return false;
}

/* Do we hold some page of this rank in at least the given mode? */
bool
fx_holds_rank(int rank, int mode)
{
	for (int i = 0; i < nheld; i++)
	{
		if (held[i].rank == rank && is_held_in_mode(&held[i], mode))
			return true;
	}
	return false;
}

/*
 * Is no page locked, by us or by core?  A lock on a shared page holds
 * interrupts off, which reveals those that are not in our list.  But so does
 * the exit of a backend.
 */
bool
fx_holds_no_page(void)
{
	return nheld == 0 && (InterruptHoldoffCount == 0 || proc_exit_inprogress);
}

#endif							/* USE_ASSERT_CHECKING */
