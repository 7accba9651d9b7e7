/*-------------------------------------------------------------------------
 *
 * posting_split.c
 *	  Posting trees: splitting a page, or adding a level.
 *
 * A tree grows by steps that each claim one page and then link it in one
 * record.  Every state between steps is an ordinary tree.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/bucket/posting_split.h"
#include "hash/format/sort.h"
#include "hash/storage/overflow.h"

/* Images of the two pages that one is split into. */
typedef struct FhHalves
{
	PGAlignedBlock left;
	PGAlignedBlock right;
	FhTid		low;			/* where the range of the right one starts */
} FhHalves;

/*
 * Move the root's contents to a new page, which becomes its only child.  The
 * caller holds the bucket exclusively, and no page of the tree.  node is
 * scratch space.
 */
static void
raise_root(const FhTree *tree, const FhPath *path, FhNode *node)
{
	Buffer		root = fh_tree_lock(tree, path, path->top, BUFFER_LOCK_EXCLUSIVE);
	PGAlignedBlock page;

	if (path->top + 1 == FH_MAX_HEIGHT)
		fh_corrupt(tree->index, tree->root, "The posting tree is impossibly high.");

	node->depth = path->top + 1;
	node->count = 1;
	node->keys[0] = 0;
	node->children[0] = fh_claim_page(tree->index, BufferGetPage(root));
	fh_node_format(page.data, tree->hash, node, 0, 1);
	fh_tree_store(tree, root, page.data, InvalidBuffer, NULL);
}

/*
 * Return how many of the sorted keys of the path's page at depth stay when it is
 * split for tid.  Rows mostly arrive in order, or nearly so, and then the old page
 * should stay full.
 */
static int
choose_split(const FhTree *tree, const FhPath *path, int depth, const FhTid *keys, int count, FhTid tid)
{
	int			nearly_all = count - Max(count / 16, 1);

	if (count < 2)
		fh_corrupt(tree->index, path->blocks[depth], "The posting page is full with %d items.", count);
	if (keys[0] < path->low[depth] || keys[count - 1] > path->high[depth])
		fh_corrupt(tree->index, path->blocks[depth], "The posting page holds a TID outside its range.");

	if (tid > keys[count - 1])
		return depth == 0 ? count : count - 1;
	if (path->high[depth] == FH_LAST_TID && tid > keys[nearly_all])
		return nearly_all;
	return count / 2;
}

/* Divide the path's locked inner page at depth, to make room for tid. */
static void
halve_node(const FhTree *tree, const FhPath *path, int depth, Buffer buffer, FhTid tid, FhHalves *halves)
{
	FhNode	   *node = palloc(sizeof(FhNode));
	int			stay;

	fh_node_read(tree->index, buffer, node);
	stay = choose_split(tree, path, depth, node->keys, node->count, tid);
	fh_node_format(halves->left.data, tree->hash, node, 0, stay);
	fh_node_format(halves->right.data, tree->hash, node, stay, node->count - stay);
	halves->low = node->keys[stay];
	pfree(node);
}

/* The same for its leaf.  Each half is the leaf less the other half, and so is sure to fit. */
static void
halve_leaf(const FhTree *tree, const FhPath *path, Buffer buffer, FhTid tid, FhHalves *halves)
{
	FhLeaf		leaf = fh_leaf_read(tree->index, buffer, 0);
	FhTid	   *keys = palloc(leaf.count * sizeof(FhTid));
	int			stay;

	for (int i = 0; i < leaf.count; i++)
		keys[i] = fh_tid_pack(&leaf.entries[i].tid);
	fh_sort_tids(keys, leaf.count);
	stay = choose_split(tree, path, 0, keys, leaf.count, tid);
	halves->low = keys[stay - 1] + 1;

	if (stay == leaf.count)
	{
		memcpy(halves->left.data, BufferGetPage(buffer), BLCKSZ);
		fh_init_page(halves->right.data, FH_POSTING, tree->hash, 0);
	}
	else
	{
		/* Such a split would move nothing, and be tried for ever. */
		if (halves->low > keys[leaf.count - 1])
			fh_corrupt(tree->index, path->blocks[0], "The posting page holds one TID twice.");

		for (int i = 0; i < leaf.count; i++)
			leaf.entries[i].doomed = fh_tid_pack(&leaf.entries[i].tid) >= halves->low;
		fh_copy_without_doomed(halves->left.data, BufferGetPage(buffer), leaf.entries);
		for (int i = 0; i < leaf.count; i++)
			leaf.entries[i].doomed = !leaf.entries[i].doomed;
		fh_copy_without_doomed(halves->right.data, BufferGetPage(buffer), leaf.entries);
	}
	pfree(keys);
	pfree(leaf.entries);
}

/*
 * Split the path's page at depth, to make room for tid.  parent is locked
 * exclusively and has room, and above is a copy of it.  This releases the
 * parent; only the bucket stays locked.
 */
static void
split_page(const FhTree *tree, const FhPath *path, int depth, FhTid tid, Buffer parent, FhNode *above)
{
	Buffer		buffer = fh_tree_lock(tree, path, depth, BUFFER_LOCK_EXCLUSIVE);
	int			place = path->branches[depth + 1] + 1;
	FhHalves	halves = {0};
	PGAlignedBlock page;

	if (depth == 0)
		halve_leaf(tree, path, buffer, tid, &halves);
	else
		halve_node(tree, path, depth, buffer, tid, &halves);

	for (int i = above->count++; i > place; i--)
	{
		above->keys[i] = above->keys[i - 1];
		above->children[i] = above->children[i - 1];
	}
	above->keys[place] = halves.low;
	above->children[place] = fh_claim_page(tree->index, halves.right.data);

	fh_node_format(page.data, tree->hash, above, 0, above->count);
	fh_tree_store(tree, parent, page.data, buffer, halves.left.data);
}

/*
 * Split the lowest page of the path whose parent has room, or else add a
 * level.  The caller holds the bucket exclusively and no page of the tree, and
 * has to descend again.
 */
void
fh_tree_grow(const FhTree *tree, const FhPath *path, FhTid tid)
{
	FhNode	   *node = palloc(sizeof(FhNode));
	int			depth;

	for (depth = 0; depth < path->top; depth++)
	{
		Buffer		parent = fh_tree_lock(tree, path, depth + 1, BUFFER_LOCK_EXCLUSIVE);

		fh_node_read(tree->index, parent, node);
		if (node->count < FH_INNER_CAPACITY)
		{
			split_page(tree, path, depth, tid, parent, node);
			break;
		}
		fx_release_page(parent);
	}
	if (depth == path->top)
		raise_root(tree, path, node);
	pfree(node);
}
