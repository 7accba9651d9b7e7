/*-------------------------------------------------------------------------
 *
 * fill.h
 *	  Choosing where to split a leaf.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_FILL_H
#define FB_FILL_H

#include "btree/plan.h"
#include "btree/split.h"

/* In pages. */
typedef struct FbDemand
{
	double		plain;
	double		deduplicated;	/* once additions have joined equal entries */
} FbDemand;

extern FbDemand fb_estimate_demand(const FbPlan *plan);
extern FbCut fb_choose_cut(const FbPlan *plan, FbDemand demand);

/* The macros for these insist on btree's OID. */
static inline const BTOptions *
fb_options(Relation index)
{
	static const BTOptions defaults = {.fillfactor = BTREE_DEFAULT_FILLFACTOR,.deduplicate_items = true};

	return index->rd_options ? (const BTOptions *) index->rd_options : &defaults;
}

#endif							/* FB_FILL_H */
