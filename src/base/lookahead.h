/*-------------------------------------------------------------------------
 *
 * lookahead.h
 *	  Keeping announcements some way ahead of a reader that goes through pages in order.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_LOOKAHEAD_H
#define FX_LOOKAHEAD_H

#include "base/announce.h"

/*
 * Announce what the reader needs at *position, and advance that to where it needs
 * something else.  Returns whether this counts as one of the reads in flight.
 */
typedef bool (*FxAnnouncer) (void *arg, uint64 *position);

/* A position is whatever rises as the reader goes on, such as a hash.  It has 32 bits. */
typedef struct FxLookahead
{
	Relation	rel;
	FxAnnouncer announce;
	void	   *arg;
	uint64		next;			/* the first position that is not announced */
	uint64		end;
	int			distance;		/* or -1 until it is needed */

	/* A ring of the positions whose reads are in flight. */
	uint32		oldest;
	uint32		count;
	uint32		in_flight[FX_MAX_ANNOUNCED];
} FxLookahead;

extern void fx_lookahead_advance(FxLookahead *ahead, uint64 position);

static inline void
fx_lookahead_init(FxLookahead *ahead, Relation rel, FxAnnouncer announce, void *arg, uint64 end)
{
	ahead->rel = rel;
	ahead->announce = announce;
	ahead->arg = arg;
	ahead->next = 0;
	ahead->end = end;
	ahead->distance = -1;
	ahead->oldest = ahead->count = 0;
}

/* Called before the reader reads what it needs at a position.  No page may be locked. */
static inline void
fx_look_ahead(FxLookahead *ahead, uint64 position)
{
	if (fx_should_announce())
		fx_lookahead_advance(ahead, position);
}

#endif							/* FX_LOOKAHEAD_H */
