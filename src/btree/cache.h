/*-------------------------------------------------------------------------
 *
 * cache.h
 *	  The insert cache: which leaf to try, and whether to try at all.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_CACHE_H
#define FB_CACHE_H

#include "btree/order.h"

/* All of it starts as zero. */
typedef struct FbCache
{
	/* The leaf that we last wrote. */
	BlockNumber leaf;			/* a guess, or P_NONE */
	Buffer		buffer;			/* where a leaf last was, or InvalidBuffer */
	LocationIndex upper;		/* its pd_upper as we left it, or 0 */
	bool		rightmost;		/* as we left it */
	XLogRecPtr	lsn;			/* as we left it */
	bool		full_of_distinct;	/* it had no room, and no key twice */

	/* How well guessing goes. */
	int			credit;			/* earned by hits, spent by misses */
	int			entries_to_skip;	/* before the next guess */
	int			next_skip;		/* how many to skip when credit next runs out */
	int			contended_for;	/* entries to go until we count as alone */
} FbCache;

extern bool fb_cache_insert(FbCache *cache, Relation index, const FbOrder *order,
							IndexTuple tuple, bool unique);
extern void fb_cache_note_visit(FbCache *cache, Buffer buffer);
extern void fb_cache_note_write(FbCache *cache, Buffer buffer, int entries);
extern void fb_cache_note_descent(FbCache *cache, Buffer buffer);
extern void fb_cache_forget_leaf(FbCache *cache);

#endif							/* FB_CACHE_H */
