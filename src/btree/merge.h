/*-------------------------------------------------------------------------
 *
 * merge.h
 *	  Merging a sorted batch into the leaves, one at a time.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_MERGE_H
#define FB_MERGE_H

#include "btree/cache.h"
#include "btree/sort.h"
#include "btree/write.h"

typedef struct FbMerge
{
	/* Set by the caller. */
	const FbSorted *sorted;
	Relation	heap;
	FbCache    *cache;
	bool		ascending;		/* the keys arrived in order, or nearly so */
	uint32		next;			/* the first position not yet dealt with */
	bool		passed_over;	/* some tuple before that has clashed */

	/* The leaf at hand. */
	BTStack		stack;
	Buffer		buffer;
	bool		deduplicate;
	uint32		end;			/* of the positions that belong on it */

	/* What is to go there: at most a little more than a page. */
	uint32		planned;		/* the position up to which that was worked
								 * out */
	Size		size;
	int			nadditions;
	FbAddition	additions[MaxIndexTuplesPerPage + 8];
} FbMerge;

extern uint32 fb_merge_leaf(FbMerge *merge);

#endif							/* FB_MERGE_H */
