/*-------------------------------------------------------------------------
 *
 * posting.h
 *	  Posting trees, which hold the TIDs of a much repeated hash.
 *
 * A tree's root never moves.  The lock on the first page of the hash's bucket
 * guards the whole tree: every function here expects it held, and held
 * exclusively if it changes anything.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_POSTING_H
#define FH_POSTING_H

#include "hash/storage/read.h"

/* A hash gets a posting tree from this weight, which so many entries have even when packed. */
#define FH_POST_ENTRIES			(FH_CAPACITY / 2)
#define FH_POST_LISTED			(FH_POST_ENTRIES * FH_ENTRY_BITS / FH_LEAST_LISTED_BITS)

typedef struct FhTree
{
	FhIndex    *index;
	Buffer		bucket;
	uint32		hash;
	BlockNumber root;
} FhTree;

/* The way from the root to a leaf, indexed by depth: the leaf comes first. */
typedef struct FhPath
{
	int			top;			/* the root's depth */
	BlockNumber blocks[FH_MAX_HEIGHT];
	int			branches[FH_MAX_HEIGHT];	/* taken on each inner page */
	FhTid		low[FH_MAX_HEIGHT]; /* each page's range */
	FhTid		high[FH_MAX_HEIGHT];
} FhPath;

/* A copy of an inner page. */
typedef struct FhNode
{
	uint32		depth;
	int			count;
	FhTid		keys[FH_INNER_CAPACITY];	/* where the children start */
	BlockNumber children[FH_INNER_CAPACITY];
} FhNode;

/* A copy of a leaf's entries, as fh_read_entries() gives them. */
typedef struct FhLeaf
{
	FhEntry    *entries;
	int			count;
	int			nlisted;
} FhLeaf;

/* Writes a finished page somewhere, and returns its block. */
typedef BlockNumber (*FhPageSink) (void *arg, Page page);

/* Makes a new tree from TIDs in ascending order. */
typedef struct FhTreeBuilder
{
	FhPageSink	sink;
	void	   *sink_arg;
	uint32		hash;
	bool		pack;
	int			top;
	FhEntry    *pending;		/* for the next leaf */
	int			npending;
	int			max_pending;
	FhNode	   *nodes[FH_MAX_HEIGHT];	/* the open page of each depth from 1 */
} FhTreeBuilder;

extern BlockNumber fh_find_root(FhIndex *index, Buffer bucket, uint32 hash);
extern bool fh_tree_open(FhTree *tree, FhIndex *index, uint32 hash, int mode);
extern void fh_path_take(FhPath *path, int depth, Page page, int taken);
extern Buffer fh_tree_descend(const FhTree *tree, FhTid tid, int mode,
							  FhPath *path);
extern Buffer fh_tree_lock(const FhTree *tree, const FhPath *path, int depth,
						   int mode);
extern void fh_node_read(FhIndex *index, Buffer buffer, FhNode *node);
extern void fh_node_format(Page page, uint32 hash, const FhNode *node,
						   int first, int count);
extern FhLeaf fh_leaf_read(FhIndex *index, Buffer buffer, int more);
extern int	fh_leaf_format(Page page, uint32 hash, const FhEntry *entries, int count, bool pack);
extern void fh_tree_store(const FhTree *tree, Buffer upper, Page above, Buffer lower, Page below);
extern void fh_leaf_remove_doomed(const FhTree *tree, Buffer buffer, const FhLeaf *leaf);
extern void fh_tree_begin(FhTreeBuilder *builder, uint32 hash, bool pack, FhPageSink sink,
						  void *sink_arg);
extern void fh_tree_add(FhTreeBuilder *builder, const FhEntry *entries, int count);
extern BlockNumber fh_tree_finish(FhTreeBuilder *builder);

/* Should count sorted entries of one hash have a posting tree? */
static inline bool
fh_needs_tree(const FhMeta *meta, const FhEntry *entries, Size count)
{
	return count >= FH_POST_ENTRIES &&
		(!fh_is_packed(meta) || count >= FH_POST_LISTED || fh_weigh_entries(entries, count) >= FH_POST_ENTRIES);
}

#endif							/* FH_POSTING_H */
