/*-------------------------------------------------------------------------
 *
 * lookup.c
 *	  Finding a hash's entries in a locked bucket, and marking them dead.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/posting.h"

/* Any memory that matches comes to need is taken from the current context. */
void
fh_matches_init(FhMatches *matches)
{
	matches->tids = matches->few;
	matches->count = 0;
	matches->allocated = lengthof(matches->few);
	matches->context = CurrentMemoryContext;
}

void
fh_matches_release(FhMatches *matches)
{
	if (matches->tids != matches->few)
		pfree(matches->tids);
}

void
fh_matches_enlarge(FhMatches *matches)
{
	FhTid	   *tids = MemoryContextAlloc(matches->context,
										  2 * matches->allocated * sizeof(FhTid));

	memcpy(tids, matches->tids, matches->count * sizeof(FhTid));
	fh_matches_release(matches);
	matches->tids = tids;
	matches->allocated *= 2;
}

static inline void
add_match(FhIndex *index, Buffer buffer, FhMatches *matches,
		  const ItemPointerData *found, bool skip)
{
	FhTid		tid = fh_tid_pack(found);

	if (unlikely(!fh_is_row(tid)))
		fh_corrupt(index, BufferGetBlockNumber(buffer), "An entry has an impossible TID.");
	if (tid < matches->low || tid > matches->high)
		return;
	if (skip)
		fx_count(FX_ENTRIES_SKIPPED, 1);
	else
		fh_matches_add(matches, tid);
}

/* Return the root of the hash's posting tree, or invalid if it has none. */
BlockNumber
fh_find_root(FhIndex *index, Buffer bucket, uint32 hash)
{
	if (!(fh_head(BufferGetPage(bucket))->flags & FH_HAS_POINTERS))
		return InvalidBlockNumber;

	for (Buffer buffer = bucket; BufferIsValid(buffer);
		 buffer = fh_next_in_chain(index, bucket, buffer, BUFFER_LOCK_SHARE))
	{
		Page		page = BufferGetPage(buffer);
		int			position = fh_page_search(page, hash, 0);
		ItemPointerData tid;

		if (position < 0)
			continue;

		/* A pointer is its hash's only entry. */
		tid = fh_body(page, position)->tid;
		if (buffer != bucket)
			UnlockReleaseBuffer(buffer);
		return fh_is_pointer(&tid) ?
			ItemPointerGetBlockNumberNoCheck(&tid) : InvalidBlockNumber;
	}
	return InvalidBlockNumber;
}

static void
find_in_tree(const FhTree *tree, FhTid from, bool skip_marked, FhMatches *matches)
{
	FhPath		path;
	Buffer		leaf = fh_tree_descend(tree, from, BUFFER_LOCK_SHARE, &path);
	Page		page = BufferGetPage(leaf);
	int			count = fh_posting_count(page);

	matches->low = Max(matches->low, path.low[0]);
	matches->high = Min(matches->high, path.high[0]);
	for (int i = 0; i < count; i++)
		add_match(tree->index, leaf, matches, &fh_leaf_tids(page)[i],
				  skip_marked && fh_bit(fh_leaf_marks(page), i));

	UnlockReleaseBuffer(leaf);
	fx_count(FX_LOOKUP_PAGES, path.top + 1);
}

/*
 * Copy a hash's TIDs, unsorted, starting at from and going in one direction.
 * This reads at most one posting leaf, so matches may end short of the last
 * TID, or of the first.
 */
void
fh_find(FhIndex *index, Buffer bucket, uint32 hash, FhTid from, bool forward,
		bool skip_marked, FhMatches *matches)
{
	const FhPageHead *head = fh_head(BufferGetPage(bucket));
	FhTree		tree = {index, bucket, hash, fh_find_root(index, bucket, hash)};

	matches->count = 0;
	matches->low = forward ? from : 0;
	matches->high = forward ? FH_LAST_TID : from;
	matches->bucket = head->owner;
	matches->generation = head->generation;
	fx_count(FX_LOOKUPS, 1);

	if (tree.root != InvalidBlockNumber)
	{
		fx_count(FX_LOOKUP_PAGES, 1);
		find_in_tree(&tree, from, skip_marked, matches);
		return;
	}

	for (Buffer buffer = bucket; BufferIsValid(buffer);
		 buffer = fh_next_in_chain(index, bucket, buffer, BUFFER_LOCK_SHARE))
	{
		Page		page = BufferGetPage(buffer);

		for (int i = 0; (i = fh_page_search(page, hash, i)) >= 0; i++)
			add_match(index, buffer, matches, &fh_body(page, i)->tid,
					  skip_marked && fh_bit(fh_entry_marks(page), i));
		fx_count(FX_LOOKUP_PAGES, 1);
	}
}

static inline void
mark_if_listed(uint8 *marks, int position, const ItemPointerData *tid,
			   const FhTid *tids, int count)
{
	if (fh_tids_contain(tids, count, fh_tid_pack(tid)))
	{
		fh_set_bit(marks, position);
		fx_count(FX_ENTRIES_MARKED, 1);
	}
}

/*
 * Mark entries of one fh_find(), given in order, whose rows are dead to all.
 * The bucket must have kept its number and generation since.
 *
 * A share lock is enough, as the worst that a race does is lose a mark.  The
 * page is not dirtied, so eviction loses marks too.
 */
void
fh_mark_dead(FhIndex *index, Buffer bucket, uint32 hash, const FhTid *tids, int count)
{
	FhTree		tree = {index, bucket, hash, fh_find_root(index, bucket, hash)};

	if (tree.root != InvalidBlockNumber)
	{
		FhPath		path;
		Buffer		leaf = fh_tree_descend(&tree, tids[0], BUFFER_LOCK_SHARE, &path);
		Page		page = BufferGetPage(leaf);

		for (int i = fh_posting_count(page) - 1; i >= 0; i--)
			mark_if_listed(fh_leaf_marks(page), i, &fh_leaf_tids(page)[i], tids, count);
		UnlockReleaseBuffer(leaf);
		return;
	}

	for (Buffer buffer = bucket; BufferIsValid(buffer);
		 buffer = fh_next_in_chain(index, bucket, buffer, BUFFER_LOCK_SHARE))
	{
		Page		page = BufferGetPage(buffer);

		for (int i = 0; (i = fh_page_search(page, hash, i)) >= 0; i++)
			mark_if_listed(fh_entry_marks(page), i, &fh_body(page, i)->tid, tids, count);
	}
}
