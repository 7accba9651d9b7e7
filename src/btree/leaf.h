/*-------------------------------------------------------------------------
 *
 * leaf.h
 *	  Adding an entry to a leaf that was not reached from the root.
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
	FB_NOT_OURS,				/* may belong here, but only core can tell */
} FbVerdict;

/* An entry that is looking for its leaf. */
typedef struct FbNewEntry
{
	Relation	index;
	const FbOrder *order;
	IndexTuple	tuple;
	bool		unique;			/* leave an equal key to core */
	XLogRecPtr	last_lsn;		/* of the leaf that we last wrote, if any */
} FbNewEntry;

extern FbVerdict fb_leaf_insert(const FbNewEntry *entry, Buffer buffer);
extern bool fb_leaf_is_distinct(const FbNewEntry *entry, Page page);

#endif							/* FB_LEAF_H */
