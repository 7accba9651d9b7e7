/*-------------------------------------------------------------------------
 *
 * vacuum.c
 *	  VACUUM.
 *
 * The index is walked in hash order, under one bucket's lock at a time.  A
 * split never takes an entry out of its bucket's range of hashes, so each entry
 * is met exactly once.
 *
 * A buffer page is cleaned before its buckets.  Entries only move from the one to
 * the others, so none escapes, though a live one can be met in both places.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/fault.h"
#include "commands/vacuum.h"
#include "hash/bucket/announce.h"
#include "hash/bucket/bucket.h"
#include "hash/bucket/counter.h"
#include "hash/bucket/leak.h"
#include "hash/bucket/posting_pack.h"
#include "hash/bucket/saving.h"
#include "hash/storage/link.h"
#include "hash/storage/meta.h"
#include "hash/storage/page.h"
#include "hash/vacuum.h"

typedef struct FhVacuum
{
	FhIndex		index;
	IndexBulkDeleteResult *stats;
	IndexBulkDeleteCallback callback;
	void	   *callback_state;
	int64		chained;		/* entries left in chains and in the buffer */
	int64		returned;		/* what dissolved trees added to those */
	FhCensus	census;
	FhBucket	bucket;
} FhVacuum;

/* Put a row to the callback, and count it as gone or as staying. */
static inline bool
is_deleted(FhVacuum *vacuum, ItemPointer tid)
{
	bool		deleted = vacuum->callback(tid, vacuum->callback_state);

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
	FhPath		path;
	Buffer		buffer = fh_tree_descend(tree, from, BUFFER_LOCK_EXCLUSIVE, &path);
	FhLeaf		leaf = fh_leaf_read(tree->index, buffer, 0);
	int			doomed = 0;

	for (int depth = 0; depth <= path.top; depth++)
		fh_census_note(&vacuum->census, path.blocks[depth]);

	for (int i = 0; i < leaf.count; i++)
	{
		FhEntry    *entry = &leaf.entries[i];

		/* A merge can have put TIDs that we have seen into this leaf. */
		entry->doomed = fh_tid_pack(&entry->tid) >= from && is_deleted(vacuum, &entry->tid);
		doomed += entry->doomed;
	}

	if (doomed > 0)
		fh_leaf_remove_doomed(tree, buffer, &leaf);
	else
		fx_release_page(buffer);
	pfree(leaf.entries);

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
			vacuum->returned += Max(dissolved - 1, 0);
		}
		fx_release_page(tree.bucket);
	}
}

/* Clean and release a buffer page or the usual bucket, one page of plain entries for rows, without copying it. */
static void
vacuum_page(FhVacuum *vacuum, Buffer buffer)
{
	Page		page = BufferGetPage(buffer);
	FhBody	   *bodies = fh_body(page, 0);
	int			count = fh_page_count(page);
	uint16		gaps[FH_CAPACITY];
	int			ngaps = 0;

	for (int i = count - 1; i >= 0; i--)
	{
		ItemPointer tid = &bodies[-i].tid;

		if (unlikely(fh_tags(page)[i] == 0 || !fh_is_row(fh_tid_pack(tid))))
			fh_corrupt(&vacuum->index, BufferGetBlockNumber(buffer),
					   "Entry %d is malformed.", i);
		if (is_deleted(vacuum, tid))
			gaps[ngaps++] = i;
	}

	if (ngaps > 0)
	{
		FxWal		wal;

		fh_begin_change(&wal, &vacuum->index, buffer);
		fh_enter_change(&wal);
		fh_close_gaps(&wal.blocks[0], gaps, ngaps);
		fx_wal_finish(&wal);
	}
	fx_release_page(buffer);
	vacuum->chained += count - ngaps;
}

/*
 * Clean and release any bucket, then clean the trees that it had at that
 * moment.  Any later tree is made of entries that we have seen, or of new ones.
 */
static void
vacuum_any_bucket(FhVacuum *vacuum, Buffer buffer)
{
	FhIndex    *index = &vacuum->index;
	FhBucket   *bucket = &vacuum->bucket;
	int			doomed = 0;

	fh_bucket_load(index, buffer, bucket);
	for (int i = 0; i < bucket->nentries; i++)
	{
		FhEntry    *entry = &bucket->entries[i];

		entry->doomed = !fh_is_pointer(&entry->tid) && is_deleted(vacuum, &entry->tid);
		doomed += entry->doomed;
	}

	if (doomed > 0)
		fh_bucket_remove_doomed(index, bucket);
	fh_bucket_shorten(index, bucket);
	fx_release_page(buffer);

	vacuum->chained += bucket->nentries;
	for (int i = 0; i < bucket->noverflow; i++)
		fh_census_note(&vacuum->census, bucket->overflow[i]);
	for (int i = 0; i < bucket->nentries; i++)
	{
		if (unlikely(fh_is_pointer(&bucket->entries[i].tid)))
			vacuum_tree(vacuum, bucket->entries[i].hash);
	}
}

/* Clean the bucket that starts at a hash, and return its last hash. */
static uint32
vacuum_bucket(FhVacuum *vacuum, uint32 hash)
{
	Buffer		buffer = fh_lock_bucket(&vacuum->index, hash, BUFFER_LOCK_EXCLUSIVE);
	const FhPageHead *head = fh_head(BufferGetPage(buffer));
	uint32		last = fh_bucket_last_hash(head->owner);

	if (head->next == InvalidBlockNumber && !(head->flags & FH_HAS_POINTERS) && head->nlists == 0)
		vacuum_page(vacuum, buffer);
	else
		vacuum_any_bucket(vacuum, buffer);
	return last;
}

/* The same for a buffer page.  Without a buffer, all hashes are as one range. */
static uint32
vacuum_buffer_page(FhVacuum *vacuum, uint32 hash)
{
	Buffer		buffer;
	uint32		last;

	if (!fh_has_buffer(&vacuum->index.state->meta))
		return PG_UINT32_MAX;

	buffer = fh_lock_buffer_page(&vacuum->index, hash, BUFFER_LOCK_EXCLUSIVE);
	last = fh_bucket_last_hash(fh_head(BufferGetPage(buffer))->owner);
	vacuum_page(vacuum, buffer);
	fx_fault_point("buffer-vacuumed");
	return last;
}

static void
vacuum_entries(FhVacuum *vacuum)
{
	FhLevelAhead buffer_pages;
	FhLevelAhead buckets;

	fh_walk_ahead_init(&buffer_pages, &vacuum->index, FH_BUFFER_LEVEL);
	fh_walk_ahead_init(&buckets, &vacuum->index, FH_BUCKET_LEVEL);
	for (uint64 hash = 0; hash <= PG_UINT32_MAX;)
	{
		uint32		last;

		fx_look_ahead(&buffer_pages.window, hash);
		last = vacuum_buffer_page(vacuum, hash);
		while (hash <= last)
		{
			fx_vacuum_delay_point();
			fx_look_ahead(&buckets.window, hash);
			hash = (uint64) vacuum_bucket(vacuum, hash) + 1;
		}
	}
}

/*
 * Replace the metapage's count, which was before when we started, by our own.
 * Of the entries added meanwhile, about half went behind our back.
 */
static void
reset_count(FhVacuum *vacuum, int64 before)
{
	const FhMeta *copy = &vacuum->index.state->meta;
	Buffer		buffer = fh_lock_meta(&vacuum->index, BUFFER_LOCK_EXCLUSIVE);

	fh_store_meta_counts(&vacuum->index, buffer,
						 vacuum->chained + (copy->entries - before) / 2, 0);
}

IndexBulkDeleteResult *
fh_bulk_delete(IndexVacuumInfo *info, IndexBulkDeleteResult *stats,
			   IndexBulkDeleteCallback callback, void *callback_state)
{
	FhVacuum   *vacuum = palloc0(sizeof(FhVacuum));
	FhIndex    *index = &vacuum->index;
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

	vacuum_entries(vacuum);
	fx_fault_point("vacuum-walked");
	stats->pages_free = stats->pages_deleted = fh_reclaim_leaks(index, &vacuum->census);
	stats->pages_newly_deleted += index->freed;

	reset_count(vacuum, counted);
	if (index->state->meta.saving > 0)
		fh_update_saving(index);

	/* Other growth is left to inserts, so that we work on a full disk. */
	if (vacuum->returned > 0)
		fh_grow_after(index, vacuum->returned);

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
