/*-------------------------------------------------------------------------
 *
 * buffer.h
 *	  Adding entries by way of the write buffer, if there is one.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_BUFFER_H
#define FH_BUFFER_H

#include "hash/bucket/append.h"

/* A bucket that gets this many entries of a batch takes them directly. */
#define FH_DENSE_ENTRIES	16

extern int	fh_append_buffered(FhIndex *index, Buffer buffer_page, const FhEntry *entries, int count);

/* Should a batch of count entries go straight to the buckets? */
static inline bool
fh_batch_is_dense(const FhMeta *meta, Size count)
{
	return !fh_has_buffer(meta) || count / FH_DENSE_ENTRIES >= meta->nbuckets;
}

/* Lock the page that a hash's new entries go to.  No page may be locked. */
static inline Buffer
fh_lock_target(FhIndex *index, uint32 hash, bool buffered)
{
	return buffered ? fh_lock_buffer_page(index, hash, BUFFER_LOCK_EXCLUSIVE) :
		fh_lock_bucket(index, hash, BUFFER_LOCK_EXCLUSIVE);
}

/* As fh_append(), for such a page. */
static inline int
fh_append_to_target(FhIndex *index, Buffer target, bool buffered, const FhEntry *entries, int count)
{
	return buffered ? fh_append_buffered(index, target, entries, count) :
		fh_append(index, target, entries, count);
}

/* Add one entry, with no check of its key.  No page may be locked. */
static inline void
fh_add_entry(FhIndex *index, const FhEntry *entry)
{
	bool		buffered = fh_has_buffer(&index->state->meta);
	Buffer		target = fh_lock_target(index, entry->hash, buffered);

	fh_append_to_target(index, target, buffered, entry, 1);
	fx_release_page(target);
}

#endif							/* FH_BUFFER_H */
