/*-------------------------------------------------------------------------
 *
 * link.h
 *	  From a hash to the locked pages that own it, and on along their links.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_LINK_H
#define FH_LINK_H

#include "hash/storage/index.h"

/* The locked pages from which all of a hash's entries are reached. */
typedef struct FhOwners
{
	Buffer		buffer_page;	/* invalid if the index has no buffer */
	Buffer		bucket;
} FhOwners;

extern Buffer fh_follow_link(FhIndex *index, BlockNumber from, BlockNumber block,
							 FhPageKind kind, uint32 owner, uint32 depth,
							 int mode);
extern Buffer fh_lock_bucket(FhIndex *index, uint32 hash, int mode);
extern Buffer fh_lock_buffer_page(FhIndex *index, uint32 hash, int mode);
extern FhOwners fh_lock_both_owners(FhIndex *index, uint32 hash, int mode, int bucket_mode);
extern Buffer fh_next_in_chain(FhIndex *index, Buffer bucket, Buffer current,
							   int mode);
extern void fh_begin_change(FxWal *wal, FhIndex *index, Buffer bucket);
extern void fh_enter_change(FxWal *wal);

/*
 * Lock a hash's owners.  With a write buffer, its page is locked in mode and
 * the bucket in bucket_mode.  Without one, the bucket is locked in mode.  No
 * page may be locked.
 */
static inline FhOwners
fh_lock_owners(FhIndex *index, uint32 hash, int mode, int bucket_mode)
{
	FhOwners	owners = {InvalidBuffer};

	if (fh_has_buffer(&index->state->meta))
		return fh_lock_both_owners(index, hash, mode, bucket_mode);
	owners.bucket = fh_lock_bucket(index, hash, mode);
	return owners;
}

/* Share-lock a hash's owners.  No page may be locked. */
static inline FhOwners
fh_share_owners(FhIndex *index, uint32 hash)
{
	return fh_lock_owners(index, hash, BUFFER_LOCK_SHARE, BUFFER_LOCK_SHARE);
}

/* Return the owner whose exclusive lock serializes the writers of a unique key. */
static inline Buffer
fh_first_owner(FhOwners owners)
{
	return owners.buffer_page != InvalidBuffer ? owners.buffer_page : owners.bucket;
}

/* Apply old_snapshot_threshold, in the versions that have it. */
static inline void
fh_test_for_old_snapshot(const FhIndex *index, FhOwners owners, Snapshot snapshot)
{
	fx_test_for_old_snapshot(snapshot, index->rel, owners.bucket);
	if (owners.buffer_page != InvalidBuffer)
	{
		fx_test_for_old_snapshot(snapshot, index->rel, owners.buffer_page);
	}
}

static inline void
fh_release_owners(FhOwners owners)
{
	if (owners.buffer_page != InvalidBuffer)
		fx_release_page(owners.buffer_page);
	fx_release_page(owners.bucket);
}

#endif							/* FH_LINK_H */
