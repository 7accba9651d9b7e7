/*-------------------------------------------------------------------------
 *
 * lookup.h
 *	  Finding a hash's entries under its locked owners, and marking them dead.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_LOOKUP_H
#define FH_LOOKUP_H

#include "hash/storage/link.h"

/* While a page's number and generation are unchanged, it has lost no entry. */
typedef struct FhPageVersion
{
	uint32		number;
	uint32		generation;
} FhPageVersion;

/* Some of one hash's TIDs: all that it has between low and high. */
typedef struct FhMatches
{
	FhTid	   *tids;
	int			count;
	int			allocated;
	FhTid		low;
	FhTid		high;
	bool		all_lists;		/* fh_find() is not to stop after one list */

	FhPageVersion bucket;
	FhPageVersion buffer_page;	/* if there is one */

	MemoryContext context;
	FhTid		few[8];
} FhMatches;

extern void fh_matches_init(FhMatches *matches);
extern void fh_matches_release(FhMatches *matches);
extern void fh_matches_enlarge(FhMatches *matches, int more);
extern void fh_find(FhIndex *index, FhOwners owners, uint32 hash, FhTid from,
					bool forward, bool skip_marked, FhMatches *matches);
extern void fh_mark_dead(FhIndex *index, FhOwners owners, uint32 hash,
						 const FhTid *tids, int count);

static inline void
fh_matches_add(FhMatches *matches, FhTid tid)
{
	if (unlikely(matches->count == matches->allocated))
		fh_matches_enlarge(matches, 1);
	matches->tids[matches->count++] = tid;
}

/* Return the number and generation of a locked bucket or buffer page. */
static inline FhPageVersion
fh_page_version(Buffer buffer)
{
	const FhPageHead *head = fh_head(BufferGetPage(buffer));
	FhPageVersion version = {head->owner, head->generation};

	return version;
}

static inline bool
fh_page_is_unchanged(FhPageVersion then, Buffer buffer)
{
	FhPageVersion now = fh_page_version(buffer);

	return now.number == then.number && now.generation == then.generation;
}

/*
 * Have a hash's locked owners kept every entry that they had when matches was
 * read?  Both count: a TID can be removed from one, and come back in the other.
 */
static inline bool
fh_matches_are_current(const FhMatches *matches, FhOwners owners)
{
	return fh_page_is_unchanged(matches->bucket, owners.bucket) &&
		(owners.buffer_page == InvalidBuffer || fh_page_is_unchanged(matches->buffer_page, owners.buffer_page));
}

#endif							/* FH_LOOKUP_H */
