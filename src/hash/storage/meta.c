/*-------------------------------------------------------------------------
 *
 * meta.c
 *	  The metapage, and each backend's copy of it.
 *
 * Whoever locks the metapage gets an up-to-date copy along with it.  The copy
 * is only ever given what the page has, so refreshing it can lose nothing.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "hash/storage/meta.h"
#include "hash/storage/page.h"

/* Raise an error unless this library can read the metapage's version and features. */
static void
check_version(FhIndex *index, const FhMeta *meta)
{
	const char *name = RelationGetRelationName(index->rel);

	if (meta->magic != FH_MAGIC || meta->version == 0)
		fh_corrupt(index, FH_META_BLOCK, "The page is not a fasthash metapage.");
	if (meta->version > FH_VERSION)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("index \"%s\" has format version %u, but this library reads up to version %d",
						name, meta->version, FH_VERSION),
				 errhint("Install a newer fasthash, or REINDEX the index.")));
	if (meta->features & ~FH_KNOWN_FEATURES)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("index \"%s\" uses features 0x%X, which this library does not know",
						name, meta->features & ~FH_KNOWN_FEATURES),
				 errhint("Install a newer fasthash, or REINDEX the index.")));
}

/* Check the record of which columns are seeded, on which every hash depends. */
static void
check_seeding(FhIndex *index, const FhMeta *meta)
{
	int			ncolumns = IndexRelationGetNumberOfKeyAttributes(index->rel);

	if ((meta->seeded_columns != 0) != ((meta->features & FH_FEATURE_SEEDED) != 0) ||
		(uint64) meta->seeded_columns >> Min(ncolumns, 32) != 0)
		fh_corrupt(index, FH_META_BLOCK,
				   "The seeded columns 0x%X do not fit features 0x%X and %d columns.",
				   meta->seeded_columns, meta->features, ncolumns);
}

/* Do count slots from block first on lie within the index? */
static bool
slots_fit(const FhMeta *meta, BlockNumber first, uint32 count)
{
	return first != FH_META_BLOCK && fh_bit_of(meta, first) != 0 &&
		fh_block_after(meta, first, count - 1) < meta->nblocks;
}

/*
 * Return the highest entry count that we believe.  The count is only an
 * estimate, but one far beyond what the pages can hold is damage, and would
 * grow the index until the disk is full.
 */
static int64
max_plausible_entries(const FhMeta *meta)
{
	return 4 * (fh_is_packed(meta) ? FH_MAX_LISTED : FH_CAPACITY) * ((int64) meta->nblocks + 256);
}

/* Check the estimate of what lists save, or that there is none. */
static void
check_saving(FhIndex *index, const FhMeta *meta)
{
	if (fh_is_packed(meta) ? meta->saving >= FH_SAVING_SCALE || meta->sampled_entries < 0 :
		meta->saving != 0 || meta->sampled_entries != 0)
		fh_corrupt(index, FH_META_BLOCK, "A saving of %u at %lld entries does not fit features 0x%X.",
				   meta->saving, (long long) meta->sampled_entries, meta->features);
}

/* Check that no block is set aside twice, and return the number of slots. */
int64
fh_check_extents(FhIndex *index, const FhMeta *meta)
{
	FhExtentWalk walk = {0};
	BlockNumber previous = FH_META_BLOCK;

	while (fh_next_extent(meta, &walk))
	{
		if (walk.extent.first_block <= previous)
			fh_corrupt(index, FH_META_BLOCK, "The slots from block %u on overlap earlier ones.",
					   walk.extent.first_block);
		previous = walk.extent.last_block;
	}
	return (int64) walk.passed[FH_BUCKET_LEVEL] + walk.passed[FH_BUFFER_LEVEL];
}

/* Check the metapage's description of the write buffer, or that it has none. */
static void
check_buffer(FhIndex *index, const FhMeta *meta)
{
	if (meta->features & FH_FEATURE_BUFFER ?
		meta->base_buffers == 0 || meta->nbuffers < meta->base_buffers ||
		meta->nbuffers > Min(meta->nbuckets, FH_MAX_BUFFERS) ||
		!slots_fit(meta, meta->base_buffer_block, meta->base_buffers) :
		(meta->base_buffers | meta->base_buffer_block | meta->nbuffers) != 0)
		fh_corrupt(index, FH_META_BLOCK,
				   "The %u buffer pages, %u of them from block %u on, do not fit features 0x%X and %u buckets.",
				   meta->nbuffers, meta->base_buffers, meta->base_buffer_block,
				   meta->features, meta->nbuckets);

	/*
	 * We lock a bucket while we hold a buffer page.  If the levels shared a
	 * block, we could wait for our own lock.  Slots come only with new
	 * blocks.
	 */
	if (fh_has_buffer(meta) && (!index->state->ready || meta->nblocks != index->state->meta.nblocks))
		fh_check_extents(index, meta);
}

/*
 * Check a level's steps and copy them.  A step never changes once it is added,
 * so only the new ones are looked at.
 */
static pg_attribute_always_inline void
copy_steps(FhIndex *index, const FhMeta *meta, FhLevel level)
{
	FhState    *state = index->state;
	FhSpiral	spiral = fh_spiral(meta, level);
	uint32		slot = state->ready ? fh_spiral(&state->meta, level).size : spiral.base_size;

	for (; slot <= spiral.size && slot < spiral.max_size; slot = fh_step_end(level, slot))
	{
		int			step = fh_step_of(level, slot);
		uint32		first = Max(fh_step_start(level, slot), spiral.base_size);

		if (spiral.steps[step] == 0 ? first < spiral.size :
			!slots_fit(meta, spiral.steps[step], fh_step_end(level, slot) - first))
			fh_corrupt(index, FH_META_BLOCK, "Step %d of the %s cannot start at block %u.",
					   step, level == FH_BUCKET_LEVEL ? "buckets" : "buffer", spiral.steps[step]);
		fh_step_fields(&state->meta, level)[step] = spiral.steps[step];
	}
}

/* Check the locked metapage, and make it this backend's copy. */
static void
copy_meta(FhIndex *index, Buffer buffer)
{
	const FhMeta *meta = fh_meta(BufferGetPage(buffer));

	check_version(index, meta);
	fh_check_page(index, buffer, FH_META, 0, 0);
	check_seeding(index, meta);

	if (meta->group_shift < FH_MIN_GROUP_SHIFT ||
		meta->group_shift > FH_MAX_GROUP_SHIFT ||
		meta->base_buckets == 0 || meta->nbuckets < meta->base_buckets ||
		meta->nbuckets > FH_MAX_BUCKETS || meta->nblocks > MaxBlockNumber ||
		!slots_fit(meta, meta->base_block, meta->base_buckets))
		fh_corrupt(index, FH_META_BLOCK,
				   "The metapage's %u buckets, %u blocks and group shift %u do not fit together.",
				   meta->nbuckets, meta->nblocks, meta->group_shift);
	if (meta->entries < 0 || meta->entries > max_plausible_entries(meta) ||
		meta->dead < 0 || meta->dead > meta->entries)
		fh_corrupt(index, FH_META_BLOCK,
				   "The metapage counts %lld entries, %lld of them dead.",
				   (long long) meta->entries, (long long) meta->dead);

	check_saving(index, meta);
	check_buffer(index, meta);

	copy_steps(index, meta, FH_BUCKET_LEVEL);
	if (fh_has_buffer(meta))
		copy_steps(index, meta, FH_BUFFER_LEVEL);
	memcpy(&index->state->meta, meta, offsetof(FhMeta, steps));
	fx_count(FX_METAPAGE_LOCKS, 1);
}

/*
 * Return the metapage, locked in mode, and refresh our copy of it.  The caller
 * holds no bitmap page or unused page, as those are locked after it.
 */
Buffer
fh_lock_meta(FhIndex *index, int mode)
{
	Buffer		buffer = ReadBuffer(index->rel, FH_META_BLOCK);

	fx_lock_page(buffer, mode, FH_RANK_META);
	copy_meta(index, buffer);

	return buffer;
}

/* Lock the metapage exclusively if that takes no wait, or return invalid. */
Buffer
fh_try_lock_meta(FhIndex *index)
{
	Buffer		buffer = ReadBuffer(index->rel, FH_META_BLOCK);

	if (!fx_try_lock_page(buffer, FH_RANK_META))
	{
		ReleaseBuffer(buffer);
		return InvalidBuffer;
	}
	copy_meta(index, buffer);

	return buffer;
}

/* Refresh our copy of the metapage, under a share lock that is released again. */
void
fh_refresh_meta(FhIndex *index)
{
	fx_release_page(fh_lock_meta(index, BUFFER_LOCK_SHARE));
}

/*
 * Is the block set aside for a bucket's first page or a buffer page?  It must
 * not be a bitmap page.
 */
bool
fh_block_is_slot(const FhMeta *meta, BlockNumber block)
{
	FhExtentWalk walk = {0};

	while (fh_next_extent(meta, &walk))
	{
		if (block <= walk.extent.last_block)
			return block >= walk.extent.first_block;
	}
	return false;
}

/*
 * In the critical section of a record with the metapage, set its entry counts.
 * They are estimates, so they are clamped to their valid range.
 */
void
fh_log_meta_counts(FhIndex *index, FxWalBlock *block, int64 entries, int64 dead)
{
	FhMeta	   *copy = &index->state->meta;
	FhMeta	   *meta = fh_meta(block->page);

	fx_assert_page_locked(block->buffer, BUFFER_LOCK_EXCLUSIVE);
	copy->entries = meta->entries = Max(entries, 0);
	copy->dead = meta->dead = Max(Min(dead, meta->entries / 2), 0);
	fx_wal_range(block, &meta->entries, 2 * sizeof(int64));
}

/*
 * Set the counts in a record of their own, and release the exclusively locked
 * metapage.
 */
void
fh_store_meta_counts(FhIndex *index, Buffer buffer, int64 entries, int64 dead)
{
	FxWal		wal;
	FxWalBlock *block;

	fx_wal_begin(&wal, index->rel);
	block = fx_wal_add(&wal, buffer);
	fx_wal_enter(&wal);
	fh_log_meta_counts(index, block, entries, dead);
	fx_wal_finish(&wal);
	fx_release_page(buffer);
}

/* Return the file's length, which must not be less than our copy says. */
BlockNumber
fh_check_length(FhIndex *index)
{
	BlockNumber length = RelationGetNumberOfBlocks(index->rel);
	BlockNumber expected = Max(index->state->meta.nblocks, 1);

	if (length < expected)
		fh_corrupt(index, length, "The file ends here, but should have at least %u blocks.",
				   expected);
	return length;
}

/* Check the index and copy its metapage, when this backend first uses it. */
static pg_noinline void
prepare_state(FhIndex *index)
{
	/* First that there is a metapage, then that there is what it describes. */
	fh_check_length(index);
	fh_refresh_meta(index);
	fh_check_length(index);

	/* See counter.c. */
	index->state->uncredited = pg_prng_uint32(&pg_global_prng_state) % FH_CREDIT;
	index->state->ready = true;
}

/*
 * Set up a handle, which needs no closing and lasts for the transaction.  heap
 * may be NULL, and dead entries are then not removed.  This may lock the
 * metapage briefly.
 */
void
fh_open(FhIndex *index, Relation rel, Relation heap)
{
	index->rel = rel;
	index->state = (FhState *) fx_state_get(rel, &fh_method);
	index->heap = heap;
	index->updating = false;
	index->strategy = NULL;
	index->freed = 0;
	index->has_shed = false;
	index->has_merged = false;
	if (unlikely(!index->state->ready))
		prepare_state(index);
}
