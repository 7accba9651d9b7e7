/*-------------------------------------------------------------------------
 *
 * vacuum.c
 *	  VACUUM.
 *
 * The index is walked in hash order, under one bucket's lock at a time.  A
 * split never takes an entry out of its bucket's range of hashes, so each entry
 * is met exactly once.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/vacuum.h"
#include "common/fault.h"
#include "hash/handler.h"
#include "hash/leak.h"
#include "hash/posting.h"

typedef struct FhVacuum
{
	FhIndex		index;
	IndexBulkDeleteResult *stats;
	IndexBulkDeleteCallback callback;
	void	   *callback_state;
	int64		chained;		/* entries left in bucket chains */
	bool		crowded;		/* dissolved trees have added to those */
	FhCensus	census;
	FhBucket	bucket;
	FhNode		leaf;
} FhVacuum;

/* Put a row to the callback, and count it as gone or as staying. */
static inline bool
is_deleted(FhVacuum *vacuum, ItemPointerData tid)
{
	bool		deleted = vacuum->callback(&tid, vacuum->callback_state);

	if (deleted)
		vacuum->stats->tuples_removed++;
	else
		vacuum->stats->num_index_tuples++;
	return deleted;
}

/* Clean the leaf of an open tree from a TID on, and return its range's end. */
static FhTid
vacuum_leaf(FhVacuum *vacuum, const FhTree *tree, FhTid from)
{
	FhNode	   *node = &vacuum->leaf;
	FhPath		path;
	Buffer		leaf = fh_tree_descend(tree, from, BUFFER_LOCK_EXCLUSIVE, &path);
	int			before;

	for (int depth = 0; depth <= path.top; depth++)
		fh_census_note(&vacuum->census, path.blocks[depth]);

	fh_node_read(tree->index, leaf, node);
	before = node->count;
	for (int i = before - 1; i >= 0; i--)
	{
		if (node->keys[i] >= from && is_deleted(vacuum, fh_tid_unpack(node->keys[i])))
			node->keys[i] = node->keys[--node->count];
	}

	if (node->count < before)
		fh_tree_store(tree, leaf, node, InvalidBuffer, NULL);
	else
		UnlockReleaseBuffer(leaf);

	fh_tree_pack(tree, from);
	return path.high[0];
}

static void
vacuum_tree(FhVacuum *vacuum, uint32 hash)
{
	FhTree		tree;

	for (FhTid from = 0; from <= FH_LAST_TID;)
	{
		int			dissolved;

		fx_vacuum_delay_point();

		/* Only VACUUM takes a tree away. */
		if (!fh_tree_open(&tree, &vacuum->index, hash, BUFFER_LOCK_EXCLUSIVE))
			fh_corrupt(&vacuum->index,
					   fh_bucket_block(&vacuum->index.state->meta, vacuum->bucket.number),
					   "The pointer of hash %u cannot be found.", hash);

		from = vacuum_leaf(vacuum, &tree, from) + 1;
		if (from > FH_LAST_TID && (dissolved = fh_tree_dissolve(&tree)) >= 0)
		{
			vacuum->chained += dissolved - 1;
			vacuum->crowded |= dissolved > 1;
		}
		UnlockReleaseBuffer(tree.bucket);
	}
}

/*
 * Clean the bucket that starts at a hash, then the trees that it had at that
 * moment.  Any later tree is made of entries that we have seen, or of new ones.
 * Returns the bucket's last hash.
 */
static uint32
vacuum_bucket(FhVacuum *vacuum, uint32 hash)
{
	FhIndex    *index = &vacuum->index;
	FhBucket   *bucket = &vacuum->bucket;
	int			before;

	fh_bucket_load(index, fh_lock_bucket(index, hash, BUFFER_LOCK_EXCLUSIVE), bucket);
	before = bucket->nentries;
	for (int i = 0; i < before; i++)
	{
		FhEntry    *entry = &bucket->entries[i];

		entry->doomed = !fh_is_pointer(&entry->tid) && is_deleted(vacuum, entry->tid);
	}
	fh_bucket_drop_doomed(bucket);

	if (bucket->nentries < before || fh_chain_pages(before) <= bucket->noverflow)
		fh_bucket_store(index, bucket);
	UnlockReleaseBuffer(bucket->buffer);

	vacuum->chained += bucket->nentries;
	for (int i = 0; i < bucket->noverflow; i++)
		fh_census_note(&vacuum->census, bucket->overflow[i]);
	for (int i = 0; i < bucket->nentries; i++)
	{
		if (unlikely(fh_is_pointer(&bucket->entries[i].tid)))
			vacuum_tree(vacuum, bucket->entries[i].hash);
	}

	return fh_bucket_last_hash(bucket->number);
}

/*
 * Replace the metapage's count, which was before when we started, by our own.
 * Of the entries added meanwhile, about half went behind our back.
 */
static void
reset_count(FhVacuum *vacuum, int64 before)
{
	FhMeta	   *copy = &vacuum->index.state->meta;
	Buffer		buffer = fh_lock_meta(&vacuum->index, BUFFER_LOCK_EXCLUSIVE);

	copy->entries = vacuum->chained + (copy->entries - before) / 2;
	copy->dead = 0;
	fh_store_meta_counts(&vacuum->index, buffer);
}

IndexBulkDeleteResult *
fh_bulk_delete(IndexVacuumInfo *info, IndexBulkDeleteResult *stats,
			   IndexBulkDeleteCallback callback, void *callback_state)
{
	FhVacuum   *vacuum = palloc0(sizeof(FhVacuum));
	FhIndex    *index = &vacuum->index;
	int64		frees = fx_counters[FX_OVERFLOW_FREES];
	int64		counted;

	if (stats == NULL)
		stats = palloc0(sizeof(IndexBulkDeleteResult));
	stats->num_index_tuples = 0;
	vacuum->stats = stats;
	vacuum->callback = callback;
	vacuum->callback_state = callback_state;

	fh_open(index, info->index, NULL);
	index->strategy = info->strategy;
	fh_refresh_meta(index);
	counted = index->state->meta.entries;
	fh_census_begin(&vacuum->census, &index->state->meta);

	for (uint64 hash = 0; hash <= PG_UINT32_MAX;)
	{
		fx_vacuum_delay_point();
		hash = (uint64) vacuum_bucket(vacuum, hash) + 1;
	}

	fx_fault_point("vacuum-walked");
	stats->pages_free = stats->pages_deleted = fh_reclaim_leaks(index, &vacuum->census);
	stats->pages_newly_deleted += fx_counters[FX_OVERFLOW_FREES] - frees;

	reset_count(vacuum, counted);

	/* Other growth is left to inserts, so that we work on a full disk. */
	if (vacuum->crowded)
		fh_grow(index, 0, true);

	fh_bucket_release(&vacuum->bucket);
	pfree(vacuum);
	return stats;
}

/*
 * Without rows to delete there is nothing to do.  Whatever leaks a page also
 * leaves dead rows, so the pass that reclaims it is sure to come.
 */
IndexBulkDeleteResult *
fh_vacuum_cleanup(IndexVacuumInfo *info, IndexBulkDeleteResult *stats)
{
	if (stats != NULL)
		stats->num_pages = RelationGetNumberOfBlocks(info->index);
	return stats;
}
