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

/* Copy a locked inner page. */
void
fh_node_read(FhIndex *index, Buffer buffer, FhNode *node)
{
	Page		page = BufferGetPage(buffer);

	node->depth = fh_head(page)->depth;
	node->count = fh_posting_count(page);
	Assert(node->depth > 0);
	for (int i = 0; i < node->count; i++)
	{
		node->keys[i] = fh_tid_pack(&fh_branches(page)[i].low);
		node->children[i] = fh_branches(page)[i].child;
		if (unlikely(i > 0 && node->keys[i - 1] >= node->keys[i]))
			fh_corrupt(index, BufferGetBlockNumber(buffer),
					   "Item %d of the posting page is malformed.", i);
	}
}

/* Initialize page as an inner page with count of the node's branches, from first on. */
void
fh_node_format(Page page, uint32 hash, const FhNode *node, int first, int count)
{
	Assert(node->depth > 0 && count <= FH_INNER_CAPACITY);
	fh_init_page(page, FH_POSTING, hash, node->depth);
	for (int i = 0; i < count; i++)
	{
		fh_branches(page)[i].low = fh_tid_unpack(node->keys[first + i]);
		fh_branches(page)[i].child = node->children[first + i];
	}
	fh_page_set_used(page, count * sizeof(FhBranch));
}

/* Copy a locked leaf to new memory, with room for more entries.  The caller frees that. */
FhLeaf
fh_leaf_read(FhIndex *index, Buffer buffer, int more)
{
	Page		page = BufferGetPage(buffer);
	FhLeaf		leaf = {NULL, fh_total_count(page), fh_head(page)->nlisted};

	leaf.entries = palloc((leaf.count + more) * sizeof(FhEntry));
	fh_read_entries(index, buffer, leaf.entries);
	return leaf;
}

/* Initialize page as a leaf, and fill it by fh_fill_page(). */
int
fh_leaf_format(Page page, uint32 hash, const FhEntry *entries, int count, bool pack)
{
	fh_init_page(page, FH_POSTING, hash, 0);
	return fh_fill_page(page, entries, count, pack);
}

/*
 * Overwrite an exclusively locked page with above, and unless lower is invalid
 * one of its children with below, in one record.  Both are released.
 */
void
fh_tree_store(const FhTree *tree, Buffer upper, Page above, Buffer lower, Page below)
{
	FxWal		wal;

	fx_assert_page_locked(upper, BUFFER_LOCK_EXCLUSIVE);
	fh_begin_change(&wal, tree->index, tree->bucket);
	fx_wal_add(&wal, upper);
	if (BufferIsValid(lower))
		fx_wal_add(&wal, lower);

	fh_enter_change(&wal);
	for (int i = 1; i < wal.nblocks; i++)
		fx_wal_replace(&wal.blocks[i], i == 1 ? above : below);
	fx_wal_finish(&wal);

	for (int i = 1; i < wal.nblocks; i++)
		fx_release_page(wal.blocks[i].buffer);
}

/* Remove from an exclusively locked leaf the entries that are doomed in its copy, and release it. */
void
fh_leaf_remove_doomed(const FhTree *tree, Buffer buffer, const FhLeaf *leaf)
{
	PGAlignedBlock page;

	fh_copy_without_doomed(page.data, BufferGetPage(buffer), leaf->entries);
	fh_tree_store(tree, buffer, page.data, InvalidBuffer, NULL);
}

/* Start to build a posting tree.  sink writes each page, and returns its block. */
void
fh_tree_begin(FhTreeBuilder *builder, uint32 hash, bool pack, FhPageSink sink, void *sink_arg)
{
	builder->sink = sink;
	builder->sink_arg = sink_arg;
	builder->hash = hash;
	builder->pack = pack;
	builder->top = 0;
	builder->npending = 0;

	/*
	 * A leaf is written when these are full, and another entry is known to
	 * follow.
	 */
	builder->max_pending = pack ? FH_MAX_LISTED : FH_LEAF_CAPACITY;
	builder->pending = palloc(builder->max_pending * sizeof(FhEntry));
}

/* Write the open inner page of a depth through the sink, empty it, and return its block. */
static BlockNumber
emit_node(FhTreeBuilder *builder, int depth)
{
	FhNode	   *node = builder->nodes[depth];
	PGAlignedBlock page;

	fh_node_format(page.data, builder->hash, node, 0, node->count);
	node->count = 0;
	return builder->sink(builder->sink_arg, page.data);
}

/* Enter a written child, whose range starts at low, in the open page of a depth. */
static void
add_branch(FhTreeBuilder *builder, int depth, FhTid low, BlockNumber child)
{
	FhNode	   *node;

	if (depth > builder->top)
	{
		Assert(depth < FH_MAX_HEIGHT);
		builder->top = depth;
		builder->nodes[depth] = palloc(sizeof(FhNode));
		builder->nodes[depth]->depth = depth;
		builder->nodes[depth]->count = 0;
		low = 0;
	}

	node = builder->nodes[depth];
	if (node->count == FH_INNER_CAPACITY)
		add_branch(builder, depth + 1, node->keys[0], emit_node(builder, depth));
	node->keys[node->count] = low;
	node->children[node->count++] = child;
}

/* Write a leaf of the first pending entries, and return its block.  Unless it is the root, it gets a branch. */
static BlockNumber
emit_leaf(FhTreeBuilder *builder, bool more_follow)
{
	PGAlignedBlock page;
	int			taken = fh_leaf_format(page.data, builder->hash, builder->pending, builder->npending, builder->pack);
	BlockNumber block = builder->sink(builder->sink_arg, page.data);

	builder->npending -= taken;
	if (builder->top > 0 || builder->npending > 0 || more_follow)
		add_branch(builder, 1, fh_tid_pack(&builder->pending[0].tid), block);
	memmove(builder->pending, builder->pending + taken, builder->npending * sizeof(FhEntry));

	return block;
}

/* Add sorted entries, which must be above all before them, to the tree that is being built. */
void
fh_tree_add(FhTreeBuilder *builder, const FhEntry *entries, int count)
{
	for (int done = 0, part; done < count; done += part)
	{
		if (builder->npending == builder->max_pending)
			emit_leaf(builder, true);
		part = Min(count - done, builder->max_pending - builder->npending);
		memcpy(builder->pending + builder->npending, entries + done, part * sizeof(FhEntry));
		builder->npending += part;
	}
}

/* Write what is left, and return the root. */
BlockNumber
fh_tree_finish(FhTreeBuilder *builder)
{
	BlockNumber block;

	do
		block = emit_leaf(builder, false);
	while (builder->npending > 0);

	for (int depth = 1; depth <= builder->top; depth++)
	{
		block = emit_node(builder, depth);
		if (depth < builder->top)
			add_branch(builder, depth + 1, builder->nodes[depth]->keys[0], block);
		pfree(builder->nodes[depth]);
	}
	pfree(builder->pending);
	fx_count(FX_POSTINGS_CREATED, 1);

	return block;
}
