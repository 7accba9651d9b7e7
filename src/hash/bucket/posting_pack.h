/*-------------------------------------------------------------------------
 *
 * posting_pack.h
 *	  Posting trees: giving pages back after VACUUM has thinned them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_POSTING_PACK_H
#define FH_POSTING_PACK_H

#include "hash/bucket/posting.h"

extern void fh_tree_pack(const FhTree *tree, FhTid tid);
extern int	fh_tree_dissolve(const FhTree *tree);

#endif							/* FH_POSTING_PACK_H */
