/*-------------------------------------------------------------------------
 *
 * core.h
 *	  Handing an entry to btree's own insertion.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_CORE_H
#define FB_CORE_H

#include "btree/cache.h"

extern bool fb_insert_by_core(Relation index, Relation heap, FbCache *cache,
							  IndexTuple tuple, IndexUniqueCheck check,
							  bool unchanged);

#endif							/* FB_CORE_H */
