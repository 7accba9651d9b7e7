/*-------------------------------------------------------------------------
 *
 * split.h
 *	  Splitting a leaf to make room for many entries.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_SPLIT_H
#define FB_SPLIT_H

#include "btree/write.h"

/* A point in the sequence that a leaf's entries and its additions make together. */
typedef struct FbCut
{
	OffsetNumber offset;		/* the leaf's first entry after it */
	int			additions;		/* how many of those come before it */
	IndexTuple	before;
	IndexTuple	after;
} FbCut;

extern void fb_check_items(Relation index, Buffer buffer);
extern void fb_split(Relation index, Relation heap, Buffer buffer, const FbCut *cut);

#endif							/* FB_SPLIT_H */
