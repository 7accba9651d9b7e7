/*-------------------------------------------------------------------------
 *
 * posting.c
 *	  Posting trees: descending, page copies, and building a new tree.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/bucket/posting.h"
#include "hash/storage/link.h"
#include "hash/storage/page.h"

/*
 * Return the root of the hash's posting tree, or InvalidBlockNumber if it has
 * none.  The caller holds the hash's bucket, and keeps it.
 */
BlockNumber
fh_find_root(FhIndex *index, Buffer bucket, uint32 hash)
{
	fx_assert_page_locked(bucket, BUFFER_LOCK_SHARE);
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
			fx_release_page(buffer);
		return fh_is_pointer(&tid) ?
			ItemPointerGetBlockNumberNoCheck(&tid) : InvalidBlockNumber;
	}
	return InvalidBlockNumber;
}

/*
 * Lock the hash's bucket and find its tree.  If it has none (any more), return
 * false with nothing locked.
 */
bool
fh_tree_open(FhTree *tree, FhIndex *index, uint32 hash, int mode)
{
	tree->index = index;
	tree->hash = hash;
	tree->bucket = fh_lock_bucket(index, hash, mode);
	tree->root = fh_find_root(index, tree->bucket, hash);
	if (tree->root == InvalidBlockNumber)
		fx_release_page(tree->bucket);

	return tree->root != InvalidBlockNumber;
}

/* Return the last branch that starts at or before tid. */
static int
choose_branch(Page page, FhTid tid)
{
	int			low = 0;
	int			high = fh_posting_count(page);

	while (high - low > 1)
	{
		int			middle = (low + high) / 2;

		if (fh_tid_pack(&fh_branches(page)[middle].low) <= tid)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/* Extend a path from its locked inner page at depth to the child of branch taken. */
void
fh_path_take(FhPath *path, int depth, Page page, int taken)
{
	const FhBranch *branch = &fh_branches(page)[taken];

	path->branches[depth] = taken;
	path->blocks[depth - 1] = branch->child;
	path->low[depth - 1] = taken > 0 ?
		fh_tid_pack(&branch[0].low) : path->low[depth];
	path->high[depth - 1] = taken + 1 < fh_posting_count(page) ?
		fh_tid_pack(&branch[1].low) - 1 : path->high[depth];
}

/*
 * Return the leaf whose range holds tid, locked in mode, and fill in the path
 * to it.  The caller holds the bucket in at least that mode.  No inner page
 * stays locked.
 */
Buffer
fh_tree_descend(const FhTree *tree, FhTid tid, int mode, FhPath *path)
{
	Buffer		buffer;
	int			depth;

	buffer = fh_follow_link(tree->index, BufferGetBlockNumber(tree->bucket),
							tree->root, FH_POSTING, tree->hash, FH_ANY_DEPTH, mode);
	depth = path->top = fh_head(BufferGetPage(buffer))->depth;
	path->blocks[depth] = tree->root;
	path->low[depth] = 0;
	path->high[depth] = FH_LAST_TID;

	for (; depth > 0; depth--)
	{
		Page		page = BufferGetPage(buffer);

		fh_path_take(path, depth, page, choose_branch(page, tid));
		fx_release_page(buffer);
		buffer = fh_tree_lock(tree, path, depth - 1, mode);
	}
	return buffer;
}

/* Lock the path's page at depth.  The caller holds the bucket in at least that mode. */
Buffer
fh_tree_lock(const FhTree *tree, const FhPath *path, int depth, int mode)
{
	BlockNumber from = depth < path->top ? path->blocks[depth + 1] :
	BufferGetBlockNumber(tree->bucket);

	return fh_follow_link(tree->index, from, path->blocks[depth], FH_POSTING,
						  tree->hash, depth, mode);
}

/* Copy a locked posting page, in its order. */
void
fh_node_read(FhIndex *index, Buffer buffer, FhNode *node)
{
	Page		page = BufferGetPage(buffer);

	node->depth = fh_head(page)->depth;
	node->count = fh_posting_count(page);
	for (int i = 0; i < node->count; i++)
	{
		bool		sound;

		if (node->depth == 0)
		{
			node->keys[i] = fh_tid_pack(&fh_leaf_tids(page)[i]);
			sound = fh_is_row(node->keys[i]);
		}
		else
		{
			node->keys[i] = fh_tid_pack(&fh_branches(page)[i].low);
			node->children[i] = fh_branches(page)[i].child;
			sound = i == 0 || node->keys[i - 1] < node->keys[i];
		}
		if (unlikely(!sound))
			fh_corrupt(index, BufferGetBlockNumber(buffer),
					   "Item %d of the posting page is malformed.", i);
	}
}

/* Initialize page as a posting page with count of the node's items, from first on. */
void
fh_node_format(Page page, uint32 hash, const FhNode *node, int first, int count)
{
	Assert(count <= fh_posting_capacity(node->depth));
	fh_init_page(page, FH_POSTING, hash, node->depth);
	for (int i = 0; i < count; i++)
	{
		ItemPointerData key = fh_tid_unpack(node->keys[first + i]);

		if (node->depth == 0)
			fh_leaf_tids(page)[i] = key;
		else
		{
			fh_branches(page)[i].low = key;
			fh_branches(page)[i].child = node->children[first + i];
		}
	}
	fh_page_set_used(page, count * (node->depth == 0 ? sizeof(ItemPointerData) :
									sizeof(FhBranch)));
}

/*
 * Rewrite an exclusively locked page, and unless lower is invalid one of its
 * children, in one record.  Both are released.
 */
void
fh_tree_store(const FhTree *tree, Buffer upper, const FhNode *above,
			  Buffer lower, const FhNode *below)
{
	PGAlignedBlock pages[2];
	FxWal		wal;

	fx_assert_page_locked(upper, BUFFER_LOCK_EXCLUSIVE);
	fh_begin_change(&wal, tree->index, tree->bucket);
	fx_wal_add(&wal, upper);
	fh_node_format(pages[0].data, tree->hash, above, 0, above->count);
	if (BufferIsValid(lower))
	{
		fx_wal_add(&wal, lower);
		fh_node_format(pages[1].data, tree->hash, below, 0, below->count);
	}

	fh_enter_change(&wal);
	for (int i = 1; i < wal.nblocks; i++)
		fx_wal_replace(&wal.blocks[i], pages[i - 1].data);
	fx_wal_finish(&wal);

	for (int i = 1; i < wal.nblocks; i++)
		fx_release_page(wal.blocks[i].buffer);
}

/* Give the tree that is being built a new top level, with an empty page. */
static void
open_level(FhTreeBuilder *builder, int depth)
{
	Assert(depth < FH_MAX_HEIGHT);
	builder->top = depth;
	builder->nodes[depth] = palloc(sizeof(FhNode));
	builder->nodes[depth]->depth = depth;
	builder->nodes[depth]->count = 0;
}

/* Start to build a posting tree.  sink writes each page, and returns its block. */
void
fh_tree_begin(FhTreeBuilder *builder, uint32 hash, FhPageSink sink, void *sink_arg)
{
	builder->sink = sink;
	builder->sink_arg = sink_arg;
	builder->hash = hash;
	builder->leaf_low = 0;
	open_level(builder, 0);
}

/* Write a node through the sink, empty it, and return its block. */
static BlockNumber
emit_node(FhTreeBuilder *builder, FhNode *node)
{
	PGAlignedBlock page;

	fh_node_format(page.data, builder->hash, node, 0, node->count);
	node->count = 0;
	return builder->sink(builder->sink_arg, page.data);
}

/* Write the open page of a depth, and enter it in the one above. */
static void
close_node(FhTreeBuilder *builder, int depth)
{
	FhNode	   *node = builder->nodes[depth];
	FhNode	   *parent;

	if (depth == builder->top)
		open_level(builder, depth + 1);
	parent = builder->nodes[depth + 1];
	if (parent->count == FH_INNER_CAPACITY)
		close_node(builder, depth + 1);

	parent->keys[parent->count] = depth == 0 ? builder->leaf_low : node->keys[0];
	parent->children[parent->count++] = emit_node(builder, node);
}

/* Add a TID, which must be above all before it, to the tree that is being built. */
void
fh_tree_add(FhTreeBuilder *builder, FhTid tid)
{
	FhNode	   *leaf = builder->nodes[0];

	if (leaf->count == FH_LEAF_CAPACITY)
	{
		close_node(builder, 0);
		builder->leaf_low = tid;
	}
	leaf->keys[leaf->count++] = tid;
}

/* Write what is left, and return the root. */
BlockNumber
fh_tree_finish(FhTreeBuilder *builder)
{
	BlockNumber root;

	for (int depth = 0; depth < builder->top; depth++)
		close_node(builder, depth);
	root = emit_node(builder, builder->nodes[builder->top]);

	for (int depth = 0; depth <= builder->top; depth++)
		pfree(builder->nodes[depth]);
	fx_count(FX_POSTINGS_CREATED, 1);

	return root;
}
