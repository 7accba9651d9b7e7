/*-------------------------------------------------------------------------
 *
 * lookup.c
 *	  Finding a hash's entries under its locked owners, and marking them dead.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/bucket/lookup.h"
#include "hash/bucket/posting.h"
#include "hash/format/sort.h"
#include "hash/storage/link.h"
#include "hash/storage/page.h"

/* The most leaves of dead entries that one search passes over under its lock. */
#define MAX_DEAD_LEAVES		64

/* Start an empty list of TIDs.  If it grows, it does so in the current memory context. */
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

/* Check a TID from buffer's page, and list it if it is in range and not to be skipped. */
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

/* Are all TIDs of a locked posting leaf marked dead?  If so, count them as skipped. */
static bool
skip_dead_leaf(Buffer leaf)
{
	Page		page = BufferGetPage(leaf);
	const uint8 *marks = fh_leaf_marks(page);
	int			count = fh_posting_count(page);
	int			position = 0;

	for (; position + 64 <= count; position += 64)
	{
		uint64		word;

		memcpy(&word, marks + position / 8, sizeof(word));
		if (word != PG_UINT64_MAX)
			return false;
	}
	for (; position + 8 <= count; position += 8)
	{
		if (marks[position / 8] != PG_UINT8_MAX)
			return false;
	}
	if (position < count && (uint8) (marks[position / 8] | 0xFF << (count - position)) != PG_UINT8_MAX)
		return false;

	fx_count(FX_ENTRIES_SKIPPED, count);
	return true;
}

/*
 * Advance the path from its leaf, whose TIDs are all marked dead, through that
 * leaf's siblings to one that has a live TID.  Returns that, share-locked, or
 * InvalidBuffer if the search should end with the leaf at which the path then
 * stands.  The caller holds the bucket, and no page of the tree.
 */
static Buffer
pass_dead_leaves(const FhTree *tree, FhPath *path, bool forward)
{
	Buffer		parent;
	Buffer		leaf = InvalidBuffer;

	if (path->top == 0)
		return InvalidBuffer;

	parent = fh_tree_lock(tree, path, 1, BUFFER_LOCK_SHARE);
	for (int passed = 1; passed < MAX_DEAD_LEAVES; passed++)
	{
		int			next = path->branches[1] + (forward ? 1 : -1);

		if (next < 0 || next >= fh_posting_count(BufferGetPage(parent)))
			break;
		fh_path_take(path, 1, BufferGetPage(parent), next);
		leaf = fh_tree_lock(tree, path, 0, BUFFER_LOCK_SHARE);
		fx_count(FX_LOOKUP_PAGES, 1);
		if (!skip_dead_leaf(leaf))
			break;
		fx_release_page(leaf);
		leaf = InvalidBuffer;
	}
	fx_release_page(parent);

	return leaf;
}

/*
 * List the TIDs of the posting leaf that covers from, or of the next one that
 * is not all dead, and narrow the range of matches to end with that leaf.  The
 * caller holds the bucket; no page of the tree stays locked.
 */
static void
find_in_tree(const FhTree *tree, FhTid from, bool forward, bool skip_marked,
			 FhMatches *matches)
{
	FhPath		path;
	Buffer		leaf = fh_tree_descend(tree, from, BUFFER_LOCK_SHARE, &path);
	Page		page;
	int			count;

	fx_count(FX_LOOKUP_PAGES, path.top + 1);
	if (skip_marked && skip_dead_leaf(leaf))
	{
		fx_release_page(leaf);
		leaf = pass_dead_leaves(tree, &path, forward);
	}

	if (forward)
		matches->high = path.high[0];
	else
		matches->low = path.low[0];
	if (!BufferIsValid(leaf))
		return;

	page = BufferGetPage(leaf);
	count = fh_posting_count(page);
	for (int i = 0; i < count; i++)
		add_match(tree->index, leaf, matches, &fh_leaf_tids(page)[i],
				  skip_marked && fh_bit(fh_leaf_marks(page), i));

	fx_release_page(leaf);
}

/* List the TIDs that a locked chain page or buffer page has for hash. */
static pg_attribute_always_inline void
find_on_page(FhIndex *index, Buffer buffer, uint32 hash, bool skip_marked, FhMatches *matches)
{
	Page		page = BufferGetPage(buffer);

	for (int i = 0; (i = fh_page_search(page, hash, i)) >= 0; i++)
		add_match(index, buffer, matches, &fh_body(page, i)->tid,
				  skip_marked && fh_bit(fh_entry_marks(page), i));
	fx_count(FX_LOOKUP_PAGES, 1);
}

/*
 * Copy a hash's TIDs into matches, unsorted, starting at from and going in one
 * direction.  The caller holds the hash's owners, and keeps them.
 *
 * If the hash has a posting tree, one call covers only one leaf.  matches->low
 * and high give the range that it covered.
 */
void
fh_find(FhIndex *index, FhOwners owners, uint32 hash, FhTid from, bool forward,
		bool skip_marked, FhMatches *matches)
{
	Buffer		bucket = owners.bucket;
	FhTree		tree = {index, bucket, hash, fh_find_root(index, bucket, hash)};

	matches->count = 0;
	matches->low = forward ? from : 0;
	matches->high = forward ? FH_LAST_TID : from;
	matches->bucket = fh_page_version(bucket);
	fx_count(FX_LOOKUPS, 1);

	if (tree.root != InvalidBlockNumber)
	{
		fx_count(FX_LOOKUP_PAGES, 1);
		find_in_tree(&tree, from, forward, skip_marked, matches);
	}
	else
	{
		for (Buffer buffer = bucket; BufferIsValid(buffer);
			 buffer = fh_next_in_chain(index, bucket, buffer, BUFFER_LOCK_SHARE))
			find_on_page(index, buffer, hash, skip_marked, matches);
	}

	/*
	 * This comes last, when the range is known.  A TID beyond it may be in
	 * the tree by the time that its own range is read.
	 */
	if (owners.buffer_page != InvalidBuffer)
	{
		fx_assert_page_locked(owners.buffer_page, BUFFER_LOCK_SHARE);
		matches->buffer_page = fh_page_version(owners.buffer_page);
		find_on_page(index, owners.buffer_page, hash, skip_marked, matches);
	}
}

/* Set the dead mark at position if tid is among the sorted tids. */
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

/* Mark those entries of hash on a locked page whose TIDs are among the sorted tids. */
static void
mark_on_page(Page page, uint32 hash, const FhTid *tids, int count)
{
	for (int i = 0; (i = fh_page_search(page, hash, i)) >= 0; i++)
		mark_if_listed(fh_entry_marks(page), i, &fh_body(page, i)->tid, tids, count);
}

/*
 * Mark entries whose rows are dead to all transactions.  The tids are sorted,
 * and come from one call of fh_find().  The caller holds the hash's owners,
 * which must have kept their numbers and generations since that call.
 *
 * A share lock is enough, as the worst that a race does is lose a mark.  The
 * page is not dirtied, so eviction loses marks too.
 */
void
fh_mark_dead(FhIndex *index, FhOwners owners, uint32 hash, const FhTid *tids, int count)
{
	Buffer		bucket = owners.bucket;
	FhTree		tree = {index, bucket, hash, fh_find_root(index, bucket, hash)};

	if (owners.buffer_page != InvalidBuffer)
		mark_on_page(BufferGetPage(owners.buffer_page), hash, tids, count);

	if (tree.root != InvalidBlockNumber)
	{
		FhPath		path;
		Buffer		leaf = fh_tree_descend(&tree, tids[0], BUFFER_LOCK_SHARE, &path);
		Page		page = BufferGetPage(leaf);

		for (int i = fh_posting_count(page) - 1; i >= 0; i--)
			mark_if_listed(fh_leaf_marks(page), i, &fh_leaf_tids(page)[i], tids, count);
		fx_release_page(leaf);
		return;
	}

	for (Buffer buffer = bucket; BufferIsValid(buffer);
		 buffer = fh_next_in_chain(index, bucket, buffer, BUFFER_LOCK_SHARE))
		mark_on_page(BufferGetPage(buffer), hash, tids, count);
}
