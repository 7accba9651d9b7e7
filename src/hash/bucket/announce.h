/*-------------------------------------------------------------------------
 *
 * announce.h
 *	  Announcing buckets and buffer pages, and the rows that they lead to.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_ANNOUNCE_H
#define FH_ANNOUNCE_H

#include "base/lookahead.h"
#include "hash/storage/index.h"

/* For a reader of all of one level's pages, whose positions are hashes. */
typedef struct FhLevelAhead
{
	FxLookahead window;
	FhIndex    *index;
	FhLevel		level;
} FhLevelAhead;

extern bool fh_announce_owner(FhIndex *index, FhLevel level, uint32 hash, uint32 *last_hash);
extern bool fh_announce_owners(FhIndex *index, uint32 hash);
extern int	fh_announce_matches(FhIndex *index, Relation heap, uint32 hash);
extern void fh_announce_marked(FhIndex *index, uint32 hash, int incoming);
extern void fh_walk_ahead_init(FhLevelAhead *ahead, FhIndex *index, FhLevel level);
extern void fh_split_ahead_init(FhLevelAhead *ahead, FhIndex *index, FhLevel level, uint32 wanted);

#endif							/* FH_ANNOUNCE_H */
