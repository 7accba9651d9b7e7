/*-------------------------------------------------------------------------
 *
 * fastbtree.h
 *	  Declarations shared by the files of the fastbtree access method.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FASTBTREE_H
#define FASTBTREE_H

#include "btree/order.h"
#include "shared/batch.h"
#include "shared/method.h"

/* What a backend remembers about one index.  All of it starts as zero. */
typedef struct FbState
{
	FxState		base;
	bool		ready;			/* order is filled in */
	FbOrder		order;

	/* The insert cache; see cache.c. */
	BlockNumber leaf;			/* a guess, or P_NONE */
	Buffer		buffer;			/* where a leaf last was, or InvalidBuffer */
	int			credit;			/* earned by hits, spent by misses */
	int			pause;			/* length of the next pause, in entries */
	int			paused;			/* entries left of this one */
	LocationIndex upper;		/* the leaf's pd_upper as we left it, or 0 */
	XLogRecPtr	lsn;			/* of the leaf that we last wrote, if any */
	int			company;		/* hits to go until we count as alone there */
	bool		distinct;		/* the leaf was full, with no key twice */

	/* The batch; see insert.c. */
	bool		in_doubt;		/* core failed on its next entry */
} FbState;

static inline FbState *
fb_state(Relation index)
{
	return (FbState *) fx_state_get(index, sizeof(FbState));
}

/* cache.c */
extern Size fb_cache_insert(Relation index, FbState *state, char *tuples,
							Size size, bool unique);

/* handler.c */
extern const FxMethod fb_method;

extern void fb_init(void);

/* insert.c */
extern void fb_insert_init(void);
extern bool fb_insert(Relation index, Datum *values, bool *isnull,
					  ItemPointer tid, Relation heap, IndexUniqueCheck check,
					  bool unchanged, IndexInfo *info);

/* planner.c */
extern void fb_planner_init(void);
extern bool fb_family_is_silent(Oid family);

/* search.c */
extern BlockNumber fb_find_leaf(Relation index, IndexTuple tuple);
extern IndexTuple fb_find_entry(Relation index, IndexTuple tuple);

#endif							/* FASTBTREE_H */
