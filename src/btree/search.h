/*-------------------------------------------------------------------------
 *
 * search.h
 *	  Finding one entry from the root, with btree's own descent.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_SEARCH_H
#define FB_SEARCH_H

#include "access/itup.h"
#include "utils/relcache.h"

extern BlockNumber fb_find_leaf(Relation index, IndexTuple tuple);
extern IndexTuple fb_find_entry(Relation index, IndexTuple tuple);

#endif							/* FB_SEARCH_H */
