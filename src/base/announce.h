/*-------------------------------------------------------------------------
 *
 * announce.h
 *	  Telling the kernel which pages we are about to read, while reads are slow.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_ANNOUNCE_H
#define FX_ANNOUNCE_H

#include "executor/instrument.h"
#include "storage/itemptr.h"
#include "utils/relcache.h"

/* The most reads of one relation that we keep in flight. */
#define FX_MAX_ANNOUNCED	256

/* The setting fasthash.debug_read_delay. */
extern int	fx_debug_read_delay;

/* The count of this backend's reads from which fx_announce() is to be called. */
extern int64 fx_announce_from;

/* Rises whenever a write to an index has to read its table. */
extern uint64 fx_table_visits;

extern int	fx_announce_distance(Relation rel);
extern bool fx_announce(Relation rel, BlockNumber block);
extern int	fx_announce_rows(Relation heap, const ItemPointerData *tids, int count, int limit);
extern void fx_postpone_timing(void);

/* Are reads slow, or is it time to find out?  Never while nothing is read. */
static inline bool
fx_should_announce(void)
{
	return unlikely(pgBufferUsage.shared_blks_read >= fx_announce_from);
}

#endif							/* FX_ANNOUNCE_H */
