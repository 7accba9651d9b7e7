/*-------------------------------------------------------------------------
 *
 * lookahead.c
 *	  Keeping announcements some way ahead of a reader that goes through pages in order.
 *
 * The server's read streams would keep the pages pinned.  Our readers wait for locks and
 * return to the executor, and their pins would stall VACUUM meanwhile.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/lookahead.h"
#include "miscadmin.h"

/* The slow part of fx_look_ahead(). */
void
fx_lookahead_advance(FxLookahead *ahead, uint64 position)
{
	if (ahead->distance <= 0)
		ahead->distance = fx_announce_distance(ahead->rel);

	while (ahead->count > 0 && ahead->in_flight[ahead->oldest] < position)
	{
		ahead->oldest = (ahead->oldest + 1) % FX_MAX_ANNOUNCED;
		ahead->count--;
	}
	ahead->next = Max(ahead->next, position);

	while (ahead->count < (uint32) ahead->distance && ahead->next < ahead->end && fx_should_announce())
	{
		uint64		start = ahead->next;

		CHECK_FOR_INTERRUPTS();
		if (ahead->announce(ahead->arg, &ahead->next))
			ahead->in_flight[(ahead->oldest + ahead->count++) % FX_MAX_ANNOUNCED] = (uint32) start;
		Assert(ahead->next > start);
	}
}
