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
#include "btree/plan.h"
#include "btree/versions.h"

typedef struct FbMerge
{
	/* Set by the caller. */
	FbSorted	sorted;
	Relation	heap;
	FbCache    *cache;
	FbDeletion *deletion;
	bool		updates;		/* some tuples are new versions of rows */

	/* The leaf at hand. */
	BTStack		stack;
	FbPlan		plan;
} FbMerge;

extern bool fb_merge_leaf(FbMerge *merge, uint32 *position);

#endif							/* FB_MERGE_H */
