/*-------------------------------------------------------------------------
 *
 * posting_insert.c
 *	  Posting trees: moving a hash into one, and adding TIDs to it.
 *
 * A tree grows by steps that each claim one page and then link it in one
 * record.  Every state between steps is an ordinary tree.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/bucket/posting_insert.h"
#include "hash/bucket/shed.h"
#include "hash/format/sort.h"
#include "hash/storage/overflow.h"
#include "hash/storage/page.h"

/* An FhPageSink that writes to a free page of the index, by fh_claim_page(). */
static BlockNumber
claim_sink(void *index, Page page)
{
	return fh_claim_page(index, page);
}

/*
 * Give each much repeated hash of a loaded, exclusively locked bucket a tree.
 * Returns whether there was one; the copy is then current again.  Otherwise
 * the copy has merely been sorted.
 */
bool
fh_post_repeated(FhIndex *index, FhBucket *bucket)
{
	FhEntry    *entries = bucket->entries;
	int			count = bucket->nentries;
	int			kept = 0;

	fh_sort_entries(entries, count);
	for (int i = 0, repeats; i < count; i += repeats)
	{
		repeats = fh_count_repeats(entries + i, count - i);
		if (repeats < FH_POST_ENTRIES)
		{
			memmove(entries + kept, entries + i, repeats * sizeof(FhEntry));
			kept += repeats;
		}
		else
		{
			FhTreeBuilder builder;

			fh_tree_begin(&builder, entries[i].hash, claim_sink, index);
			for (int j = i; j < i + repeats; j++)
				fh_tree_add(&builder, fh_tid_pack(&entries[j].tid));
			entries[kept++] = fh_make_pointer(builder.hash, fh_tree_finish(&builder));
		}
	}
	if (kept == count)
		return false;

	bucket->nentries = kept;
	fh_bucket_store(index, bucket);
	fh_count_entries(index, kept - count);
	fh_bucket_load(index, bucket->buffer, bucket);
	return true;
}

/*
 * Remove a full leaf's dead TIDs and release it.  Returns whether that made
 * enough room to be worth doing again next time.
 */
static bool
shed_leaf(const FhTree *tree, Buffer leaf, FhNode *node)
{
	const uint8 *marks = fh_leaf_marks(BufferGetPage(leaf));
	FhEntry    *entries = palloc(FH_LEAF_CAPACITY * sizeof(FhEntry));
	int			doomed;

	fh_node_read(tree->index, leaf, node);
	for (int i = 0; i < node->count; i++)
	{
		entries[i] = fh_make_entry(tree->hash, node->keys[i]);
		entries[i].marked = fh_bit(marks, i);
	}

	doomed = fh_doom_dead(tree->index, BufferGetBlockNumber(leaf), entries, node->count);
	if (doomed == 0)
		fx_release_page(leaf);
	else
	{
		for (int i = node->count - 1; i >= 0; i--)
		{
			if (entries[i].doomed)
				node->keys[i] = node->keys[--node->count];
		}
		fh_tree_store(tree, leaf, node, InvalidBuffer, NULL);
	}
	pfree(entries);

	return doomed >= FH_STRIDE;
}

/*
 * Move the root's contents to a new page, which becomes its only child.  The
 * caller holds the bucket exclusively, and no page of the tree.  node is
 * scratch space.
 */
static void
raise_root(const FhTree *tree, const FhPath *path, FhNode *node)
{
	Buffer		root = fh_tree_lock(tree, path, path->top, BUFFER_LOCK_EXCLUSIVE);
	PGAlignedBlock child;

	if (path->top + 1 == FH_MAX_HEIGHT)
		fh_corrupt(tree->index, tree->root, "The posting tree is impossibly high.");

	fh_node_read(tree->index, root, node);
	fh_node_format(child.data, tree->hash, node, 0, node->count);
	node->depth++;
	node->count = 1;
	node->keys[0] = 0;
	node->children[0] = fh_claim_page(tree->index, child.data);
	fh_tree_store(tree, root, node, InvalidBuffer, NULL);
}

/*
 * Return how many items of a sorted node stay when it is split for tid.  Rows
 * mostly arrive in order, or nearly so, and then the old page should stay full.
 */
static int
choose_split(const FhNode *node, const FhPath *path, FhTid tid)
{
	int			nearly_all = node->count - node->count / 16;

	if (tid > node->keys[node->count - 1])
		return node->depth == 0 ? node->count : node->count - 1;
	if (path->high[node->depth] == FH_LAST_TID && tid > node->keys[nearly_all])
		return nearly_all;
	return node->count / 2;
}

/*
 * Split the path's page at depth, to make room for tid.  parent is locked
 * exclusively and has room, and above is a copy of it.  This releases the
 * parent; only the bucket stays locked.  node is scratch space.
 */
static void
split_page(const FhTree *tree, const FhPath *path, int depth, FhTid tid,
		   Buffer parent, FhNode *above, FhNode *node)
{
	Buffer		buffer = fh_tree_lock(tree, path, depth, BUFFER_LOCK_EXCLUSIVE);
	int			place = path->branches[depth + 1] + 1;
	int			stay;
	PGAlignedBlock right;

	fh_node_read(tree->index, buffer, node);
	fh_sort_tids(node->keys, node->count);
	if (node->keys[0] < path->low[depth] ||
		node->keys[node->count - 1] > path->high[depth])
		fh_corrupt(tree->index, path->blocks[depth],
				   "The posting page holds a TID outside its range.");
	stay = choose_split(node, path, tid);
	fh_node_format(right.data, tree->hash, node, stay, node->count - stay);
	node->count = stay;

	for (int i = above->count++; i > place; i--)
	{
		above->keys[i] = above->keys[i - 1];
		above->children[i] = above->children[i - 1];
	}
	above->keys[place] = depth == 0 ? node->keys[stay - 1] + 1 : node->keys[stay];
	above->children[place] = fh_claim_page(tree->index, right.data);

	fh_tree_store(tree, parent, above, buffer, node);
}

/*
 * Split the lowest page of the path whose parent has room, or else add a
 * level.  The caller holds the bucket exclusively and no page of the tree, and
 * has to descend again.  nodes is scratch space for two.
 */
static void
grow_tree(const FhTree *tree, const FhPath *path, FhTid tid, FhNode *nodes)
{
	for (int depth = 0; depth < path->top; depth++)
	{
		Buffer		parent = fh_tree_lock(tree, path, depth + 1, BUFFER_LOCK_EXCLUSIVE);

		fh_node_read(tree->index, parent, &nodes[0]);
		if (nodes[0].count < FH_INNER_CAPACITY)
		{
			split_page(tree, path, depth, tid, parent, &nodes[0], &nodes[1]);
			return;
		}
		fx_release_page(parent);
	}
	raise_root(tree, path, &nodes[0]);
}

/*
 * Return the leaf for tid, locked exclusively and with room for a TID, after
 * removing dead TIDs or splitting if need be.  The caller holds the bucket
 * exclusively.
 */
static Buffer
lock_leaf_with_room(const FhTree *tree, FhTid tid, FhPath *path)
{
	for (bool first = true;; first = false)
	{
		Buffer		leaf = fh_tree_descend(tree, tid, BUFFER_LOCK_EXCLUSIVE, path);
		FhNode	   *nodes;

		if (likely(fh_posting_count(BufferGetPage(leaf)) < FH_LEAF_CAPACITY))
			return leaf;

		nodes = palloc(2 * sizeof(FhNode));
		if (!first)
			fx_release_page(leaf);
		if (!first || !shed_leaf(tree, leaf, nodes))
			grow_tree(tree, path, tid, nodes);
		pfree(nodes);
	}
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
	Buffer		leaf = lock_leaf_with_room(tree, fh_tid_pack(&entries[0].tid), &path);
	Page		page = BufferGetPage(leaf);
	int			before = fh_posting_count(page);
	ItemPointerData *tids = fh_leaf_tids(page) + before;
	int			added = 0;
	FxWal		wal;
	FxWalBlock *block;

	count = Min(count, FH_LEAF_CAPACITY - before);
	block = fh_begin_addition(&wal, tree->index, move, leaf);

	fx_wal_enter(&wal);
	do
		tids[added] = entries[added].tid;
	while (++added < count && entries[added].hash == tree->hash &&
		   fh_tid_pack(&entries[added].tid) <= path.high[0]);
	fh_page_set_used(page, (before + added) * sizeof(ItemPointerData));
	fx_wal_bounds(block);
	fx_wal_range(block, tids, added * sizeof(ItemPointerData));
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
