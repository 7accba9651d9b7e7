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
#include "hash/format/sort.h"
#include "hash/storage/link.h"
#include "hash/storage/overflow.h"
#include "hash/storage/page.h"

/* A tree is dissolved at this many TIDs, which weigh far less than those that get one. */
#define DISSOLVE_PLAIN		(FH_POST_ENTRIES / 4)
#define DISSOLVE_PACKED		FH_POST_ENTRIES

/* Lay out on page the branches of two locked inner pages, or return false if they do not fit. */
static bool
join_nodes(const FhTree *tree, Buffer left, Buffer right, Page page)
{
	FhNode	   *nodes;

	if (fh_posting_count(BufferGetPage(left)) + fh_posting_count(BufferGetPage(right)) > FH_INNER_CAPACITY)
		return false;

	nodes = palloc(2 * sizeof(FhNode));
	fh_node_read(tree->index, left, &nodes[0]);
	fh_node_read(tree->index, right, &nodes[1]);
	memcpy(nodes[0].keys + nodes[0].count, nodes[1].keys, nodes[1].count * sizeof(FhTid));
	memcpy(nodes[0].children + nodes[0].count, nodes[1].children, nodes[1].count * sizeof(BlockNumber));
	fh_node_format(page, tree->hash, &nodes[0], 0, nodes[0].count + nodes[1].count);
	pfree(nodes);

	return true;
}

/* The same for the TIDs of two leaves. */
static bool
join_leaves(const FhTree *tree, Buffer left, Buffer right, Page page)
{
	bool		pack = fh_is_packed(&tree->index->state->meta);
	int			more = fh_total_count(BufferGetPage(right));
	FhLeaf		leaf;
	bool		fits;

	/* The other may have more TIDs than a new layout takes. */
	if (more == 0 || fh_total_count(BufferGetPage(left)) == 0)
	{
		memcpy(page, BufferGetPage(more == 0 ? left : right), BLCKSZ);
		return true;
	}

	/* Most leaves are too full, and are not decoded to find that out. */
	if (fh_free_count(BufferGetPage(left)) + fh_free_count(BufferGetPage(right)) < FH_LEAF_CAPACITY ||
		fh_total_count(BufferGetPage(left)) + more > FH_MAX_LISTED)
		return false;

	leaf = fh_leaf_read(tree->index, left, more);
	fh_read_entries(tree->index, right, leaf.entries + leaf.count);
	leaf.count += more;
	if (pack)
		fh_finish_sorting(leaf.entries, leaf.nlisted, leaf.count);
	fits = fh_leaf_format(page, tree->hash, leaf.entries, leaf.count, pack) == leaf.count;
	pfree(leaf.entries);

	return fits;
}

/*
 * Merge the path's page at depth into its left sibling if it fits there, and
 * say whether it did.  The caller holds the bucket exclusively and no page of
 * the tree, also on return.  above is scratch space.
 */
static bool
merge_left(const FhTree *tree, const FhPath *path, int depth, FhNode *above)
{
	FhIndex    *index = tree->index;
	PGAlignedBlock upper;
	PGAlignedBlock merged;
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

	if (!(depth == 0 ? join_leaves(tree, left, right, merged.data) : join_nodes(tree, left, right, merged.data)))
	{
		fx_release_page(right);
		fx_release_page(left);
		fx_release_page(parent);
		return false;
	}

	fh_node_read(index, parent, above);
	above->count--;
	for (int i = place; i < above->count; i++)
	{
		above->keys[i] = above->keys[i + 1];
		above->children[i] = above->children[i + 1];
	}

	fh_node_format(upper.data, tree->hash, above, 0, above->count);
	fh_tree_store(tree, parent, upper.data, left, merged.data);
	fh_free_page(index, right);
	return true;
}

/*
 * If the root has just one child, move that child's contents into the root,
 * free the child, and return true.  Locks are as for merge_left().
 */
static bool
lower_root(const FhTree *tree, const FhPath *path)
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
	fh_tree_store(tree, root, BufferGetPage(child), InvalidBuffer, NULL);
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
	FhNode	   *node = palloc(sizeof(FhNode));
	bool		changed;

	do
	{
		FhPath		path;

		fx_release_page(fh_tree_descend(tree, tid, BUFFER_LOCK_SHARE, &path));
		changed = lower_root(tree, &path);
		for (int depth = 0; depth < path.top && !changed; depth++)
		{
			changed = merge_left(tree, &path, depth, node);

			/* That has made siblings of the pages on either side of here. */
			if (changed)
				tid = path.low[depth];
		}
	} while (changed);

	pfree(node);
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
	FhBucket	bucket = {0};
	FhLeaf		rest;

	if (path.top > 0 || fh_total_count(BufferGetPage(leaf)) >
		(fh_is_packed(&tree->index->state->meta) ? DISSOLVE_PACKED : DISSOLVE_PLAIN))
	{
		fx_release_page(leaf);
		return -1;
	}
	rest = fh_leaf_read(tree->index, leaf, 0);
	fx_release_page(leaf);

	fh_bucket_load(tree->index, tree->bucket, &bucket);
	for (int i = 0; i < bucket.nentries; i++)
	{
		bucket.entries[i].doomed = bucket.entries[i].hash == tree->hash &&
			fh_is_pointer(&bucket.entries[i].tid);
	}
	fh_bucket_drop_doomed(&bucket);
	fh_bucket_reserve(&bucket, rest.count);
	memcpy(bucket.entries + bucket.nentries, rest.entries, rest.count * sizeof(FhEntry));
	bucket.nentries += rest.count;
	fh_bucket_choose_packing(tree->index, &bucket);
	fh_bucket_store(tree->index, &bucket);

	fh_free_page(tree->index, fh_tree_lock(tree, &path, 0, BUFFER_LOCK_EXCLUSIVE));
	fh_bucket_release(&bucket);
	pfree(rest.entries);
	fx_count(FX_POSTINGS_DISSOLVED, 1);

	return rest.count;
}
