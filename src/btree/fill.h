/*-------------------------------------------------------------------------
 *
 * fill.h
 *	  Choosing how full a split leaves its left page.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_FILL_H
#define FB_FILL_H

#include "btree/plan.h"

/* Entries that come to this share of a page are sure to be got onto it. */
#define FB_ROOMY_FILL		0.92

/* In pages. */
typedef struct FbDemand
{
	double		plain;
	double		deduplicated;	/* once additions have joined equal entries */
} FbDemand;

extern FbDemand fb_estimate_demand(const FbPlan *plan);
extern Size fb_choose_left_size(const FbPlan *plan, FbDemand demand, bool ascending);

/* The macros for these insist on btree's OID. */
static inline const BTOptions *
fb_options(Relation index)
{
	static const BTOptions defaults = {.fillfactor = BTREE_DEFAULT_FILLFACTOR,.deduplicate_items = true};

	return index->rd_options ? (const BTOptions *) index->rd_options : &defaults;
}

#endif							/* FB_FILL_H */
