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
extern OffsetNumber fb_choose_downlink(Relation index, const FbOrder *order, IndexTuple tuple,
									   bool by_key, Page page);
extern Buffer fb_try_descent(Relation index, const FbOrder *order, IndexTuple tuple, bool by_key,
							 uint32 level);
extern Buffer fb_lock_leaf(Relation index, Relation heap, const FbOrder *order,
						   IndexTuple tuple, bool by_key, BTStack *stack);
extern OffsetNumber fb_find_key(Relation index, const FbOrder *order, IndexTuple tuple, Page page);
extern IndexTuple fb_find_entry(Relation index, IndexTuple tuple);

#endif							/* FB_SEARCH_H */
