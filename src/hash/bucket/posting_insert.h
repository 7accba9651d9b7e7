/*-------------------------------------------------------------------------
 *
 * posting_insert.h
 *	  Posting trees: moving a hash into one, and adding TIDs to it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_POSTING_INSERT_H
#define FH_POSTING_INSERT_H

#include "hash/bucket/bucket.h"
#include "hash/bucket/move.h"
#include "hash/bucket/posting.h"

extern void fh_plant_trees(FhIndex *index, FhBucket *bucket);
extern bool fh_post_repeated(FhIndex *index, FhBucket *bucket);
extern int	fh_tree_append(const FhTree *tree, const FhEntry *entries, int count, FhMove *move);

#endif							/* FH_POSTING_INSERT_H */
