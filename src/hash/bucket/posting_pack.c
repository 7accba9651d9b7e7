/*-------------------------------------------------------------------------
 *
 * posting_pack.c
 *	  Posting trees: giving pages back after VACUUM has thinned them.
 *
 * Scans keep their place by TID and not by page, so TIDs can move freely.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/bucket/bucket.h"
#include "hash/bucket/posting_pack.h"
#include "hash/storage/link.h"
#include "hash/storage/overflow.h"
#include "hash/storage/page.h"

/*
 * Merge the path's page at depth into its left sibling if it fits there, and
 * say whether it did.  The caller holds the bucket exclusively and no page of
 * the tree, also on return.  nodes is scratch space for three.
 */
static bool
merge_left(const FhTree *tree, const FhPath *path, int depth, FhNode *nodes)
{
	FhIndex    *index = tree->index;
	FhNode	   *above = &nodes[0];
	FhNode	   *merged = &nodes[1];
	FhNode	   *moved = &nodes[2];
	int			place = path->branches[depth + 1];
	BlockNumber sibling;
	Buffer		parent;
	Buffer		left;
	Buffer		right;

	if (place == 0)
		return false;

	parent = fh_tree_lock(tree, path, depth + 1, BUFFER_LOCK_EXCLUSIVE);
	sibling = fh_branches(BufferGetPage(parent))[place - 1].child;
	if (sibling == path->blocks[depth])
		fh_corrupt(index, path->blocks[depth + 1], "Two branches lead to block %u.", sibling);
	left = fh_follow_link(index, path->blocks[depth + 1], sibling, FH_POSTING,
						  tree->hash, depth, BUFFER_LOCK_EXCLUSIVE);
	right = fh_tree_lock(tree, path, depth, BUFFER_LOCK_EXCLUSIVE);

	if (fh_posting_count(BufferGetPage(left)) + fh_posting_count(BufferGetPage(right)) >
		fh_posting_capacity(depth))
	{
		fx_release_page(right);
		fx_release_page(left);
		fx_release_page(parent);
		return false;
	}

	fh_node_read(index, parent, above);
	fh_node_read(index, left, merged);
	fh_node_read(index, right, moved);

	memcpy(merged->keys + merged->count, moved->keys, moved->count * sizeof(FhTid));
	if (depth > 0)
		memcpy(merged->children + merged->count, moved->children,
			   moved->count * sizeof(BlockNumber));
	merged->count += moved->count;

	above->count--;
	for (int i = place; i < above->count; i++)
	{
		above->keys[i] = above->keys[i + 1];
		above->children[i] = above->children[i + 1];
	}

	fh_tree_store(tree, parent, above, left, merged);
	fh_free_page(index, right);
	return true;
}

/*
 * If the root has just one child, move that child's contents into the root,
 * free the child, and return true.  Locks are as for merge_left().
 */
static bool
lower_root(const FhTree *tree, const FhPath *path, FhNode *node)
{
	Buffer		root;
	Buffer		child;

	if (path->top == 0)
		return false;
	root = fh_tree_lock(tree, path, path->top, BUFFER_LOCK_EXCLUSIVE);
	if (fh_posting_count(BufferGetPage(root)) > 1)
	{
		fx_release_page(root);
		return false;
	}

	child = fh_tree_lock(tree, path, path->top - 1, BUFFER_LOCK_EXCLUSIVE);
	fh_node_read(tree->index, child, node);
	fh_tree_store(tree, root, node, InvalidBuffer, NULL);
	fh_free_page(tree->index, child);
	return true;
}

/*
 * Merge the pages on the way to tid with those to their left, where they fit.
 * The caller holds the bucket exclusively, and keeps it.
 */
void
fh_tree_pack(const FhTree *tree, FhTid tid)
{
	FhNode	   *nodes = palloc(3 * sizeof(FhNode));
	bool		changed;

	do
	{
		FhPath		path;

		fx_release_page(fh_tree_descend(tree, tid, BUFFER_LOCK_SHARE, &path));
		changed = lower_root(tree, &path, nodes);
		for (int depth = 0; depth < path.top && !changed; depth++)
		{
			changed = merge_left(tree, &path, depth, nodes);

			/* That has made siblings of the pages on either side of here. */
			if (changed)
				tid = path.low[depth];
		}
	} while (changed);

	pfree(nodes);
}

/*
 * If a tree has few TIDs left, put them back into its bucket and return their
 * number.  Otherwise return -1.  The caller holds the bucket exclusively, and
 * keeps it.
 */
int
fh_tree_dissolve(const FhTree *tree)
{
	FhPath		path;
	Buffer		leaf = fh_tree_descend(tree, 0, BUFFER_LOCK_SHARE, &path);
	int			count = fh_posting_count(BufferGetPage(leaf));
	FhBucket	bucket = {0};
	FhNode	   *node;

	if (path.top > 0 || count > FH_DISSOLVE_ENTRIES)
	{
		fx_release_page(leaf);
		return -1;
	}
	node = palloc(sizeof(FhNode));
	fh_node_read(tree->index, leaf, node);
	fx_release_page(leaf);

	fh_bucket_load(tree->index, tree->bucket, &bucket);
	for (int i = 0; i < bucket.nentries; i++)
	{
		bucket.entries[i].doomed = bucket.entries[i].hash == tree->hash &&
			fh_is_pointer(&bucket.entries[i].tid);
	}
	fh_bucket_drop_doomed(&bucket);
	fh_bucket_reserve(&bucket, count);
	for (int i = 0; i < count; i++)
		bucket.entries[bucket.nentries++] = fh_make_entry(tree->hash, node->keys[i]);
	fh_bucket_store(tree->index, &bucket);

	fh_free_page(tree->index, fh_tree_lock(tree, &path, 0, BUFFER_LOCK_EXCLUSIVE));
	fh_bucket_release(&bucket);
	pfree(node);
	fx_count(FX_POSTINGS_DISSOLVED, 1);

	return count;
}
