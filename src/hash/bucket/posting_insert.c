/*-------------------------------------------------------------------------
 *
 * posting_insert.c
 *	  Posting trees: moving a hash into one, and adding TIDs to it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/bucket/posting_insert.h"
#include "hash/bucket/posting_split.h"
#include "hash/bucket/shed.h"
#include "hash/format/sort.h"
#include "hash/storage/overflow.h"

/* However many TIDs are waiting, a leaf that can be given room for this many is not split. */
#define AMPLE_ROOM	(FH_LEAF_CAPACITY / 8)

/* An FhPageSink that writes to a free page of the index, by fh_claim_page(). */
static BlockNumber
claim_sink(void *index, Page page)
{
	return fh_claim_page(index, page);
}

/*
 * Sort the copy of an exclusively locked bucket, and replace each much repeated
 * hash in it by a pointer to a new tree.  The trees are unreachable until the
 * caller stores the copy.
 */
void
fh_plant_trees(FhIndex *index, FhBucket *bucket)
{
	const FhMeta *meta = &index->state->meta;
	FhEntry    *entries = bucket->entries;
	int			count = bucket->nentries;
	int			kept = 0;

	fh_bucket_sort(bucket);
	for (int i = 0, repeats; i < count; i += repeats)
	{
		repeats = fh_count_repeats(entries + i, count - i);
		if (!fh_needs_tree(meta, entries + i, repeats))
		{
			if (kept < i)
				memmove(entries + kept, entries + i, repeats * sizeof(FhEntry));
			kept += repeats;
		}
		else
		{
			FhTreeBuilder builder;

			fh_tree_begin(&builder, entries[i].hash, fh_is_packed(meta), claim_sink, index);
			fh_tree_add(&builder, entries + i, repeats);
			entries[kept++] = fh_make_pointer(builder.hash, fh_tree_finish(&builder));
		}
	}
	bucket->nsorted = bucket->nentries = kept;
}

/*
 * Give each much repeated hash of a loaded, exclusively locked bucket a tree.
 * If there was one, store the bucket, with lists if they are worth it, and return
 * true.  Otherwise the copy has merely been sorted.
 */
bool
fh_post_repeated(FhIndex *index, FhBucket *bucket)
{
	int			before = bucket->nentries;

	fh_plant_trees(index, bucket);
	if (bucket->nentries == before)
		return false;

	fh_bucket_choose_packing(index, bucket);
	fh_bucket_store(index, bucket);
	fh_count_entries(index, bucket->nentries - before);
	return true;
}

/* Is any TID of a locked leaf marked dead? */
static bool
leaf_has_marks(Page page)
{
	const uint8 *end = fh_list_marks(page) + (fh_head(page)->nlisted + 7) / 8;
	uint8		marks = 0;

	for (const uint8 *byte = fh_leaf_marks(page); byte < end; byte++)
		marks |= *byte;
	return marks != 0;
}

/* Remove the dead TIDs of the path's exclusively locked leaf, and return it, locked likewise. */
static Buffer
shed_leaf(const FhTree *tree, const FhPath *path, Buffer buffer)
{
	FhLeaf		leaf;

	if (!tree->index->updating && !leaf_has_marks(BufferGetPage(buffer)))
		return buffer;

	leaf = fh_leaf_read(tree->index, buffer, 0);
	if (fh_doom_dead(tree->index, path->blocks[0], leaf.entries, leaf.count) > 0)
	{
		fh_leaf_remove_doomed(tree, buffer, &leaf);
		buffer = fh_tree_lock(tree, path, 0, BUFFER_LOCK_EXCLUSIVE);
	}
	pfree(leaf.entries);

	return buffer;
}

/*
 * Pack all TIDs of an exclusively locked leaf into lists, if that gives it room for
 * wanted more, and say whether it did.  The leaf is released.
 */
static bool
pack_leaf(const FhTree *tree, Buffer buffer, int wanted)
{
	Page		page = BufferGetPage(buffer);
	PGAlignedBlock packed;
	bool		worth = fh_leaf_capacity(page) >= wanted && fh_total_count(page) <= FH_MAX_LISTED;

	if (worth)
	{
		FhLeaf		leaf = fh_leaf_read(tree->index, buffer, 0);

		fh_finish_sorting(leaf.entries, leaf.nlisted, leaf.count);
		worth = fh_leaf_format(packed.data, tree->hash, leaf.entries, leaf.count, true) == leaf.count &&
			fh_free_count(packed.data) >= wanted;
		pfree(leaf.entries);
	}

	if (worth)
		fh_tree_store(tree, buffer, packed.data, InvalidBuffer, NULL);
	else
		fx_release_page(buffer);
	return worth;
}

/*
 * Remove the dead TIDs of the path's full, exclusively locked leaf, pack the others
 * if need be, and release it.  Returns whether that made enough room to be worth
 * doing again next time, when up to incoming TIDs are waiting.
 */
static bool
make_room_in_leaf(const FhTree *tree, const FhPath *path, Buffer buffer, int incoming)
{
	bool		packed = fh_is_packed(&tree->index->state->meta);
	int			wanted = Max(FH_STRIDE, fh_head(BufferGetPage(buffer))->nlisted / FH_LISTED_PER_FREE);
	bool		enough;

	buffer = shed_leaf(tree, path, buffer);
	enough = fh_free_count(BufferGetPage(buffer)) >= wanted;
	if (!enough && packed)
		return pack_leaf(tree, buffer, Max(wanted, Min(incoming, AMPLE_ROOM)));

	fx_release_page(buffer);
	return enough;
}

/* How many of count sorted entries have the first one's hash, and a TID of at most high? */
static int
count_up_to(const FhEntry *entries, int count, FhTid high)
{
	int			low = 1;

	while (low < count)
	{
		int			middle = (low + count) / 2;

		if (entries[middle].hash == entries[0].hash && fh_tid_pack(&entries[middle].tid) <= high)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/*
 * Return the leaf for the first of count sorted entries, locked exclusively and
 * with room for a TID, after making room or splitting if need be.  The caller holds
 * the bucket exclusively.
 */
static Buffer
lock_leaf_with_room(const FhTree *tree, const FhEntry *entries, int count, FhPath *path)
{
	FhTid		tid = fh_tid_pack(&entries[0].tid);

	for (bool first = true;; first = false)
	{
		Buffer		leaf = fh_tree_descend(tree, tid, BUFFER_LOCK_EXCLUSIVE, path);

		if (likely(fh_free_count(BufferGetPage(leaf)) > 0))
			return leaf;

		if (!first)
			fx_release_page(leaf);
		if (!first || !make_room_in_leaf(tree, path, leaf, count_up_to(entries, count, path->high[0])))
			fh_tree_grow(tree, path, tid);
	}
}

/*
 * Should a locked leaf be rewritten for count new TIDs?  Not if they can be appended, nor
 * if it is nearly full, nor if that would lose the marks of TIDs that can be shed.
 */
static bool
leaf_needs_merge(const FhTree *tree, Page page, int count)
{
	return count >= FH_MIN_MERGE && count > fh_free_count(page) && fh_is_packed(&tree->index->state->meta) &&
		fh_leaf_capacity(page) >= AMPLE_ROOM && fh_total_count(page) + AMPLE_ROOM <= FH_MAX_LISTED &&
		!leaf_has_marks(page);
}

/*
 * Lay out on page all TIDs of a locked leaf, and the first of count sorted new
 * entries for it.  Returns how many of those, which may be none.
 */
static int
merge_with_leaf(const FhTree *tree, Buffer buffer, const FhEntry *entries, int count, Page page)
{
	int			room = fh_free_count(BufferGetPage(buffer));
	FhLeaf		leaf = fh_leaf_read(tree->index, buffer, 0);
	FhEntry    *merged;
	int			added = 0;

	count = Min(count, FH_MAX_LISTED - leaf.count);
	merged = palloc((leaf.count + count) * sizeof(FhEntry));
	fh_finish_sorting(leaf.entries, leaf.nlisted, leaf.count);

	while (added == 0 && count > room)
	{
		int			fit;

		memcpy(merged, leaf.entries, leaf.count * sizeof(FhEntry));
		fh_merge_entries(merged, leaf.count, entries, count);
		fit = fh_leaf_format(page, tree->hash, merged, leaf.count + count, true);

		/* Only new entries may be left over. */
		if (fit == leaf.count + count || leaf.count == 0 ||
			fh_entry_compare(&merged[fit], &leaf.entries[leaf.count - 1]) > 0)
			added = fit - leaf.count;
		count = Min(count / 2, fit - leaf.count);
	}

	pfree(merged);
	pfree(leaf.entries);
	return added;
}

/*
 * Add the first of count sorted entries, and as many after it as go to the
 * same leaf.  Returns their number.  Nothing can fail once they are written.
 * They are the next ones of move, unless that is NULL.  The caller holds the
 * bucket exclusively, and keeps it.
 */
int
fh_tree_append(const FhTree *tree, const FhEntry *entries, int count, FhMove *move)
{
	FhPath		path;
	Buffer		leaf = lock_leaf_with_room(tree, entries, count, &path);
	Page		page = BufferGetPage(leaf);
	int			before = fh_posting_count(page);
	int			added;
	PGAlignedBlock merged;
	FxWal		wal;
	FxWalBlock *block;

	count = count_up_to(entries, count, path.high[0]);
	if (move == NULL && leaf_needs_merge(tree, page, count) &&
		(added = merge_with_leaf(tree, leaf, entries, count, merged.data)) > 0)
	{
		fh_tree_store(tree, leaf, merged.data, InvalidBuffer, NULL);
		return added;
	}

	added = Min(count, fh_free_count(page));
	block = fh_begin_addition(&wal, tree->index, move, leaf);

	fx_wal_enter(&wal);
	fh_put_tids(page, before, entries, added);
	fx_wal_bounds(block);
	fx_wal_range(block, fh_leaf_tids(page) + before, added * sizeof(ItemPointerData));
	if (move)
	{
		/* They were counted in the buffer, but posted TIDs need no buckets. */
		fh_move_take(&wal, move, added, fh_leaf_marks(page), before);
		fh_count_entries(tree->index, -added);
	}
	fx_wal_finish(&wal);

	fx_release_page(leaf);
	return added;
}
