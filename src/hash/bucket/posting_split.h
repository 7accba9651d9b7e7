/*-------------------------------------------------------------------------
 *
 * posting_split.h
 *	  Posting trees: splitting a page, or adding a level.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_POSTING_SPLIT_H
#define FH_POSTING_SPLIT_H

#include "hash/bucket/posting.h"

extern void fh_tree_grow(const FhTree *tree, const FhPath *path, FhTid tid);

#endif							/* FH_POSTING_SPLIT_H */
