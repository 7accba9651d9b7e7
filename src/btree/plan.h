/*-------------------------------------------------------------------------
 *
 * plan.h
 *	  Working out which of a batch's tuples go where on a leaf.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_PLAN_H
#define FB_PLAN_H

#include "base/liveness.h"
#include "btree/sort.h"
#include "btree/write.h"

/* What a split leaves on a page that has only one key. */
#define FB_SINGLE_KEY_SIZE	(FB_USABLE_SPACE * BTREE_SINGLEVAL_FILLFACTOR / 100)

/* One visit to a leaf. */
typedef struct FbPlan
{
	const FbSorted *sorted;
	Buffer		buffer;			/* the leaf, locked exclusively */
	bool		deduplicate;
	bool		has_rivals;		/* other loaders' entries may come late */
	FxLivenessCheck liveness;	/* for keys that must be unique */
	uint32		next;			/* the first position not yet dealt with */
	uint32		end;			/* of the positions that belong on the leaf */

	/* What is to go there: at most a little more than a page. */
	uint32		planned;		/* the position up to which that is known */
	bool		passed_over;	/* some tuple before that is left for core */
	bool		met_versions;	/* a unique key is there, of rows that are
								 * gone */
	Size		size;
	int			nadditions;
	FbAddition	additions[MaxIndexTuplesPerPage + 8];
} FbPlan;

extern uint32 fb_find_end(const FbPlan *plan);
extern void fb_plan_additions(FbPlan *plan);

#endif							/* FB_PLAN_H */
