/*-------------------------------------------------------------------------
 *
 * announce.h
 *	  Finding the pages that new entries will need, without reading them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_ANNOUNCE_H
#define FB_ANNOUNCE_H

#include "btree/sort.h"

/* A copy of the page above the leaves that are being announced.  Starts as zero. */
typedef struct FbParent
{
	Page		copy;
	bool		valid;
} FbParent;

extern bool fb_announce_leaf(const FbSorted *sorted, FbParent *parent, uint32 *position);
extern void fb_announce_rows(const FbSorted *sorted, Relation heap, bool updates, uint32 *position);
extern void fb_announce_key(Relation index, Datum *values, bool *isnull);

#endif							/* FB_ANNOUNCE_H */
