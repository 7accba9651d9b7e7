/*-------------------------------------------------------------------------
 *
 * write.h
 *	  Putting entries on a locked leaf, and logging that.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_WRITE_H
#define FB_WRITE_H

#include "btree/order.h"

/*
 * The rank of the leaf that a batch is merged into; see locks.h.  The cache's
 * lock is not tracked, as its index's comparisons may run queries.
 */
#define FB_LEAF_RANK	1

/* An entry for a leaf: one tuple of a sorted batch, or a posting list of several. */
typedef struct FbAddition
{
	IndexTuple	tuple;
	uint32		first;			/* position in the batch */
	uint16		count;
	OffsetNumber place;			/* of the leaf's entry that it goes before */
} FbAddition;

/* What an entry takes of a page. */
static inline Size
fb_footprint(IndexTuple tuple)
{
	return IndexTupleSize(tuple) + sizeof(ItemIdData);
}

static inline Size
fb_free_space(Page page)
{
	return ((PageHeader) page)->pd_upper - ((PageHeader) page)->pd_lower;
}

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

/* Store a tuple at the end of the hole, and point item at it. */
static inline void
fb_store_tuple(Page page, IndexTuple tuple, ItemId item)
{
	PageHeader	header = (PageHeader) page;
	Size		size = IndexTupleSize(tuple);

	Assert(fb_free_space(page) >= fb_footprint(tuple));
	header->pd_lower += sizeof(ItemIdData);
	header->pd_upper -= size;
	ItemIdSetNormal(item, header->pd_upper, size);
	fb_copy_tuple((char *) page + header->pd_upper, tuple, size);
}

extern void fb_write_entry(Relation index, Buffer buffer, IndexTuple tuple,
						   OffsetNumber place);
extern void fb_write_additions(Relation index, Buffer buffer,
							   const FbAddition *additions, int count);

#endif							/* FB_WRITE_H */
