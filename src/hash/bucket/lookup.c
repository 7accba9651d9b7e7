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
	matches->all_lists = false;
	matches->context = CurrentMemoryContext;
}

void
fh_matches_release(FhMatches *matches)
{
	if (matches->tids != matches->few)
		pfree(matches->tids);
}

/* Make room for at least more TIDs. */
void
fh_matches_enlarge(FhMatches *matches, int more)
{
	int			allocated = pg_nextpower2_32(matches->count + more);
	FhTid	   *tids = MemoryContextAlloc(matches->context, allocated * sizeof(FhTid));

	memcpy(tids, matches->tids, matches->count * sizeof(FhTid));
	fh_matches_release(matches);
	matches->tids = tids;
	matches->allocated = allocated;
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

/* Are count marks, from position on, all set? */
static bool
all_marked(const uint8 *marks, int position, int count)
{
	int			end = position + count;

	while (position < end)
	{
		if (position % 8 == 0 && position + 64 <= end)
		{
			uint64		word;

			memcpy(&word, marks + position / 8, sizeof(word));
			if (word != PG_UINT64_MAX)
				return false;
			position += 64;
		}
		else if (!fh_bit(marks, position++))
			return false;
	}
	return true;
}

/* Is any of count marks from position on set, or one that shares a byte with them? */
static inline bool
maybe_marked(const uint8 *marks, uint32 position, uint32 count)
{
	uint8		seen = 0;

	for (uint32 i = position / 8; i <= (position + count - 1) / 8; i++)
		seen |= marks[i];
	return seen != 0;
}

/*
 * Return a TID that is above all in a list of page, and not above any in the next
 * list of its hash.  If there is no such list, that is beyond FH_LAST_TID.
 */
static inline FhTid
list_bound(FhIndex *index, Buffer buffer, Page page, int number)
{
	FhList		next;

	if (number + 1 == fh_head(page)->nlists || fh_list_hash(page, number + 1) != fh_list_hash(page, number))
		return FH_LAST_TID + 1;
	next = fh_get_list(index, buffer, page, number + 1);
	return Min(fh_list_first(next.bytes, next.nbytes), FH_LAST_TID);
}

/*
 * Add to the matches those TIDs of a list that are in range, and not set in marks
 * unless that is NULL.  They must all be below bound.
 */
static inline void
add_list_matches(FhIndex *index, Buffer buffer, int number, FhTid bound, const uint8 *marks, FhMatches *matches)
{
	FhList		list = fh_get_list(index, buffer, BufferGetPage(buffer), number);
	FhTid	   *tids;

	if (marks && !maybe_marked(marks, list.first, list.count))
		marks = NULL;
	if (marks && all_marked(marks, list.first, list.count))
	{
		fx_count(FX_ENTRIES_SKIPPED, list.count);
		return;
	}

	if (matches->count + list.count > matches->allocated)
		fh_matches_enlarge(matches, list.count);
	tids = matches->tids + matches->count;
	fh_read_list(index, buffer, number, &list, tids);
	if (unlikely(tids[list.count - 1] >= bound))
		fh_report_list(index, buffer, number + 1);

	if (marks == NULL && tids[0] >= matches->low && tids[list.count - 1] <= matches->high)
	{
		matches->count += list.count;
		return;
	}
	for (int i = 0; i < list.count && tids[i] <= matches->high; i++)
	{
		if (tids[i] < matches->low)
			continue;
		if (marks && fh_bit(marks, list.first + i))
			fx_count(FX_ENTRIES_SKIPPED, 1);
		else
			matches->tids[matches->count++] = tids[i];
	}
}

/*
 * Add to the matches the TIDs that a locked page has in lists of hash.  Going
 * forward, the range of matches is cut short after the list that gives the very
 * first of them, unless all_lists is set: the caller may want only one row.
 */
static pg_noinline void
find_in_lists(FhIndex *index, Buffer buffer, uint32 hash, bool forward, bool skip_marked, FhMatches *matches)
{
	Page		page = BufferGetPage(buffer);
	int			number = fh_search_lists(page, hash);
	bool		may_stop = forward && !matches->all_lists && matches->count == 0;

	for (FhTid bound = 0; number >= 0 && bound <= matches->high; number++)
	{
		bound = list_bound(index, buffer, page, number);
		if (bound > matches->low)
			add_list_matches(index, buffer, number, bound, skip_marked ? fh_list_marks(page) : NULL, matches);
		if (may_stop && matches->count > 0)
			matches->high = Min(matches->high, bound - 1);
	}
}

/* Are all TIDs of a locked posting leaf marked dead?  If so, count them as skipped. */
static bool
skip_dead_leaf(Buffer leaf)
{
	Page		page = BufferGetPage(leaf);

	if (!all_marked(fh_list_marks(page), 0, fh_head(page)->nlisted) ||
		!all_marked(fh_leaf_marks(page), 0, fh_posting_count(page)))
		return false;

	fx_count(FX_ENTRIES_SKIPPED, fh_total_count(page));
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
 * is not all dead, and narrow the range of matches to end in that leaf.  The
 * caller holds the bucket; no page of the tree stays locked.
 */
static void
find_in_tree(const FhTree *tree, FhTid from, bool forward, bool skip_marked,
			 FhMatches *matches)
{
	FhPath		path;
	Buffer		leaf = fh_tree_descend(tree, from, BUFFER_LOCK_SHARE, &path);
	Page		page;
	const uint8 *marks;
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
	if (fh_page_has_lists(page))
		find_in_lists(tree->index, leaf, tree->hash, forward, skip_marked, matches);
	marks = fh_leaf_marks(page);
	count = fh_posting_count(page);
	for (int i = 0; i < count; i++)
		add_match(tree->index, leaf, matches, &fh_leaf_tids(page)[i], skip_marked && fh_bit(marks, i));

	fx_release_page(leaf);
}

/* Add to the matches the plain entries that a locked chain page or buffer page has for hash. */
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
 * If the hash has a posting tree, one call covers only one leaf, and if it has
 * several lists, perhaps only one of them.  matches->low and high give the range that it covered.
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
		{
			if (fh_page_has_lists(BufferGetPage(buffer)))
				find_in_lists(index, buffer, hash, forward, skip_marked, matches);
			find_on_page(index, buffer, hash, skip_marked, matches);
		}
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
mark_if_among(uint8 *marks, int position, FhTid tid, const FhTid *tids, int count)
{
	if (fh_tids_contain(tids, count, tid))
	{
		fh_set_bit(marks, position);
		fx_count(FX_ENTRIES_MARKED, 1);
	}
}

/* Mark those TIDs in a locked page's lists of hash that are among the sorted tids. */
static void
mark_in_lists(FhIndex *index, Buffer buffer, uint32 hash, const FhTid *tids, int count)
{
	Page		page = BufferGetPage(buffer);
	uint8	   *marks = fh_list_marks(page);
	int			number = fh_search_lists(page, hash);

	for (FhTid bound = 0; number >= 0 && bound <= tids[count - 1]; number++)
	{
		FhList		list = fh_get_list(index, buffer, page, number);
		FhTid		listed[FH_LIST_TIDS];

		bound = list_bound(index, buffer, page, number);
		if (bound <= tids[0])
			continue;
		fh_read_list(index, buffer, number, &list, listed);
		for (int i = 0; i < list.count; i++)
			mark_if_among(marks, list.first + i, listed[i], tids, count);
	}
}

/* Mark those entries of hash on a locked chain page or buffer page whose TIDs are among the sorted tids. */
static void
mark_on_page(FhIndex *index, Buffer buffer, uint32 hash, const FhTid *tids, int count)
{
	Page		page = BufferGetPage(buffer);

	if (!BufferBeginSetHintBits(buffer))
		return;
	if (fh_page_has_lists(page))
		mark_in_lists(index, buffer, hash, tids, count);
	for (int i = 0; (i = fh_page_search(page, hash, i)) >= 0; i++)
		mark_if_among(fh_entry_marks(page), i, fh_tid_pack(&fh_body(page, i)->tid), tids, count);
	BufferFinishSetHintBits(buffer, false, true);
}

static void
mark_on_leaf(FhIndex *index, Buffer leaf, uint32 hash, const FhTid *tids, int count)
{
	Page		page = BufferGetPage(leaf);
	uint8	   *marks = fh_leaf_marks(page);

	if (!BufferBeginSetHintBits(leaf))
		return;
	mark_in_lists(index, leaf, hash, tids, count);
	for (int i = fh_posting_count(page) - 1; i >= 0; i--)
		mark_if_among(marks, i, fh_tid_pack(&fh_leaf_tids(page)[i]), tids, count);
	BufferFinishSetHintBits(leaf, false, true);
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
		mark_on_page(index, owners.buffer_page, hash, tids, count);

	if (tree.root != InvalidBlockNumber)
	{
		FhPath		path;
		Buffer		leaf = fh_tree_descend(&tree, tids[0], BUFFER_LOCK_SHARE, &path);

		mark_on_leaf(index, leaf, hash, tids, count);
		fx_release_page(leaf);
		return;
	}

	for (Buffer buffer = bucket; BufferIsValid(buffer);
		 buffer = fh_next_in_chain(index, bucket, buffer, BUFFER_LOCK_SHARE))
		mark_on_page(index, buffer, hash, tids, count);
}
