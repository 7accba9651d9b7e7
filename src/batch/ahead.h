/*-------------------------------------------------------------------------
 *
 * ahead.h
 *	  Reading ahead for a flush, and for a row that is not batched.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_AHEAD_H
#define FX_AHEAD_H

#include "base/lookahead.h"
#include "batch/ops.h"
#include "nodes/execnodes.h"

typedef struct FxFlushAhead
{
	FxFlush    *flush;
	uint64		table_visits;	/* fx_table_visits, as the flush began */
	FxLookahead pages;			/* of the index */
	FxLookahead rows;			/* the table's, which those tell */
} FxFlushAhead;

extern void fx_flush_ahead_init(FxFlushAhead *ahead, FxFlush *flush);
extern void fx_announce_row(const IndexInfo *info, ItemPointer tid);

/* Called before the page for a position is written.  No page may be locked. */
static inline void
fx_flush_look_ahead(FxFlushAhead *ahead, uint32 position)
{
	/*
	 * Most flushes never read the table, and would look at each page twice
	 * for nothing.
	 */
	if (fx_should_announce())
		fx_lookahead_advance(fx_table_visits == ahead->table_visits ? &ahead->pages : &ahead->rows, position);
}

#endif							/* FX_AHEAD_H */
