/*-------------------------------------------------------------------------
 *
 * search.h
 *	  Descending from the root to a tuple's leaf.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_SEARCH_H
#define FB_SEARCH_H

#include "btree/order.h"

extern BlockNumber fb_find_leaf(Relation index, IndexTuple tuple);
extern Buffer fb_lock_leaf(Relation index, Relation heap, const FbOrder *order,
						   IndexTuple tuple, bool by_key, BTStack *stack);
extern IndexTuple fb_find_entry(Relation index, IndexTuple tuple);

#endif							/* FB_SEARCH_H */
