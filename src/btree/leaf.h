/*-------------------------------------------------------------------------
 *
 * leaf.h
 *	  Adding entries to a leaf that was not reached from the root.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_LEAF_H
#define FB_LEAF_H

#include "btree/order.h"

typedef enum FbVerdict
{
	FB_FITS,
	FB_GO_LEFT,					/* not above the leaf's first entry */
	FB_GO_RIGHT,				/* not below its high key */
	FB_NO_LEAF,					/* not a live leaf with entries */
	FB_FULL,					/* belongs here, but has no room */
	FB_BUSY,					/* locked, or in mid-split */
	FB_NOT_OURS,				/* belongs here, but core does it better */
} FbVerdict;

/* Index tuples, packed end to end, that are to be inserted in that order. */
typedef struct FbRun
{
	Relation	index;
	const FbOrder *order;
	char	   *tuples;
	Size		size;
	bool		unique;			/* leave equal keys to core */
	XLogRecPtr	last_lsn;		/* of the leaf that we last wrote, if any */

	/* How much of it fb_leaf_insert() wrote. */
	Size		written;
	int			count;
} FbRun;

/*
 * Copy a tuple of the given size.  For a memcpy() of such a length, compilers
 * choose a string instruction, which is slow to start on so few bytes.
 */
static inline void
fb_copy_tuple(char *to, IndexTuple tuple, Size size)
{
	Assert(size == MAXALIGN(size));
	for (Size done = 0; done < size; done += MAXIMUM_ALIGNOF)
		memcpy(to + done, (char *) tuple + done, MAXIMUM_ALIGNOF);
}

extern FbVerdict fb_leaf_insert(FbRun *run, Buffer buffer);
extern bool fb_leaf_is_distinct(const FbRun *run, Page page);

#endif							/* FB_LEAF_H */
