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

/* An abort lets go of every page. */
void
fx_forget_locked_pages(void)
{
	nheld = 0;
}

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

/* Returns 0 if we hold no page. */
int
fx_highest_rank(void)
{
	int			highest = 0;

	for (int i = 0; i < nheld; i++)
		highest = Max(highest, held[i].rank);
	return highest;
}

static bool
suffices(const FxHeldPage *page, int mode)
{
	return page->mode == mode || page->mode == BUFFER_LOCK_EXCLUSIVE;
}

bool
fx_holds_page(Buffer buffer, int mode)
{
	for (int i = 0; i < nheld; i++)
	{
		if (held[i].buffer == buffer && suffices(&held[i], mode))
			return true;
	}
	return false;
}

bool
fx_holds_rank(int rank, int mode)
{
	for (int i = 0; i < nheld; i++)
	{
		if (held[i].rank == rank && suffices(&held[i], mode))
			return true;
	}
	return false;
}

/*
 * A lock on a shared page holds interrupts off, which gives away those that
 * core has taken for us too.  But so does the exit of a backend.
 */
bool
fx_holds_no_page(void)
{
	return nheld == 0 && (InterruptHoldoffCount == 0 || proc_exit_inprogress);
}

#endif							/* USE_ASSERT_CHECKING */
