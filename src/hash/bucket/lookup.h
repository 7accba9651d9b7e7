/*-------------------------------------------------------------------------
 *
 * lookup.h
 *	  Finding a hash's entries in a locked bucket, and marking them dead.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_LOOKUP_H
#define FH_LOOKUP_H

#include "hash/storage/index.h"

/* Some of one hash's TIDs: all that it has between low and high. */
typedef struct FhMatches
{
	FhTid	   *tids;
	int			count;
	int			allocated;
	FhTid		low;
	FhTid		high;

	/* While these are unchanged, the entries are the same ones. */
	uint32		bucket;
	uint32		generation;

	MemoryContext context;
	FhTid		few[8];
} FhMatches;

extern void fh_matches_init(FhMatches *matches);
extern void fh_matches_release(FhMatches *matches);
extern void fh_matches_enlarge(FhMatches *matches);
extern void fh_find(FhIndex *index, Buffer bucket, uint32 hash, FhTid from,
					bool forward, bool skip_marked, FhMatches *matches);
extern void fh_mark_dead(FhIndex *index, Buffer bucket, uint32 hash,
						 const FhTid *tids, int count);

static inline void
fh_matches_add(FhMatches *matches, FhTid tid)
{
	if (unlikely(matches->count == matches->allocated))
		fh_matches_enlarge(matches);
	matches->tids[matches->count++] = tid;
}

/* Has a locked bucket kept every entry that it had when matches was read? */
static inline bool
fh_matches_are_current(const FhMatches *matches, Buffer bucket)
{
	const FhPageHead *head = fh_head(BufferGetPage(bucket));

	return head->owner == matches->bucket && head->generation == matches->generation;
}

#endif							/* FH_LOOKUP_H */
