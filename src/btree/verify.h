/*-------------------------------------------------------------------------
 *
 * verify.h
 *	  Checking a fastbtree index, for fastbtree_verify().
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_VERIFY_H
#define FB_VERIFY_H

#include "storage/itemptr.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"

extern void *fb_verify_pages(Relation heap, Relation index);
extern void fb_verify_row(void *state, Snapshot snapshot, ItemPointer tid,
						  Datum *values, bool *isnull);

#endif							/* FB_VERIFY_H */
