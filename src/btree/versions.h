/*-------------------------------------------------------------------------
 *
 * versions.h
 *	  Deleting old versions of rows from a leaf, in place of a split.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_VERSIONS_H
#define FB_VERSIONS_H

#include "btree/order.h"

/* How well deleting goes for a statement.  Starts as zero. */
typedef struct FbDeletion
{
	BlockNumber exhausted;		/* the last leaf that had no more to give */
	int			failures;		/* leaves in a row that gave nothing */
	int			leaves_to_skip;
} FbDeletion;

extern bool fb_delete_if_mostly_dead(FbDeletion *deletion, Relation index, Relation heap, Buffer buffer);
extern bool fb_delete_before_split(FbDeletion *deletion, Relation index, Relation heap, Buffer buffer,
								   Size wanted);

#endif							/* FB_VERSIONS_H */
