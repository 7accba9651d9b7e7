/*-------------------------------------------------------------------------
 *
 * split.c
 *	  Splitting the next bucket, or the next buffer page.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "base/fault.h"
#include "hash/bucket/chain.h"
#include "hash/bucket/saving.h"
#include "hash/bucket/shed.h"
#include "hash/bucket/split.h"
#include "hash/storage/extend.h"
#include "hash/storage/link.h"
#include "hash/storage/meta.h"
#include "hash/storage/page.h"

/*
 * More buckets to a buffer page make for smaller moves, and fewer for more
 * buffer pages to log after each checkpoint.  This is no part of the format.
 */
#define BUCKETS_PER_BUFFER	32

/* Return how many buffer pages so many buckets need. */
uint32
fh_buffers_for(uint32 nbuckets)
{
	return nbuckets / BUCKETS_PER_BUFFER;
}

/*
 * Return how many buckets this many plain entries need.  The fullest of n buckets
 * holds log2(1 + 1/n) of them, just under 1 / (n ln 2).
 */
uint32
fh_buckets_for(Relation rel, double entries)
{
	const FhOptions *options = (const FhOptions *) rel->rd_options;
	int			fillfactor = options ? options->fillfactor : FH_DEFAULT_FILLFACTOR;
	double		buckets = ceil(entries / (M_LN2 * FH_CAPACITY * fillfactor / 100));

	return (uint32) Min(Max(buckets, 1), FH_MAX_BUCKETS);
}

/* Return how many buckets an index needs for its live entries, and for an incoming weight. */
uint32
fh_buckets_wanted(FhIndex *index, int64 incoming)
{
	const FhMeta *meta = &index->state->meta;

	/*
	 * The dead may be the very repeats that give the saving, so only one of
	 * the two counts.
	 */
	double		weight = Min(meta->entries - meta->dead, fh_weight_of(meta->entries, meta->saving));

	return fh_buckets_for(index->rel, weight + incoming);
}

/* Put the entries that bucket owns first, and return how many they are. */
static int
partition(FhEntry *entries, int count, uint32 bucket)
{
	int			owned = 0;

	/* Which way an entry goes is unpredictable, so do not branch on it. */
	for (int i = 0; i < count; i++)
	{
		FhEntry		entry = entries[i];

		entries[i] = entries[owned];
		entries[owned] = entry;
		owned += fh_bucket_owns(bucket, entry.hash);
	}
	return owned;
}

/*
 * Lay out the two halves of a loaded bucket or buffer page, and write their
 * overflow pages.  The caller holds it exclusively.
 */
static void
prepare_halves(FhIndex *index, FhBucket *bucket, FhChain *low, FhChain *high)
{
	uint32		lower = 2 * bucket->number;
	int			nlow = 0;

	if (!bucket->pack)
		nlow = partition(bucket->entries, bucket->nentries, lower);
	else
	{
		fh_bucket_sort(bucket);
		while (nlow < bucket->nentries && !fh_bucket_owns(lower + 1, bucket->entries[nlow].hash))
			nlow += fh_count_repeats(bucket->entries + nlow, bucket->nentries - nlow);
	}

	fh_chain_lay_out(low, lower, bucket->entries, nlow, bucket->pack);
	fh_chain_lay_out(high, lower + 1, bucket->entries + nlow, bucket->nentries - nlow, bucket->pack);
	fh_chain_claim(index, low, 1);
	fh_chain_claim(index, high, 1);
}

/*
 * Replace a loaded bucket or buffer page by its two halves, in one WAL record
 * with the metapage.  live is the index's estimated number of live entries, or
 * negative if none seems dead.
 *
 * The caller holds the page exclusively, and keeps it; it is then the lower
 * half.
 */
static void
write_halves(FhIndex *index, FhLevel level, FhBucket *bucket, int64 live)
{
	FhMeta	   *copy = &index->state->meta;
	uint32		number = bucket->number;
	FhChain		halves[2] = {{0}};
	Page		low;
	Page		high;
	FxWal		wal;
	FxWalBlock *added;
	FxWalBlock *meta;
	uint32	   *size;

	prepare_halves(index, bucket, &halves[0], &halves[1]);
	low = fh_chain_page(&halves[0], 0);
	high = fh_chain_page(&halves[1], 0);
	fh_head(low)->kind = fh_head(high)->kind = fh_spiral(copy, level).kind;

	fh_begin_change(&wal, index, bucket->buffer);
	added = fx_wal_add(&wal, fh_lock_unused(index, fh_slot_block(copy, level, number),
											BUFFER_LOCK_EXCLUSIVE, FH_RANK_OWNED));
	fh_reserve_block(index, added->buffer);
	meta = fx_wal_add(&wal, fh_lock_meta(index, BUFFER_LOCK_EXCLUSIVE));
	size = fh_size_field(fh_meta(meta->page), level);
	if (*size != number)
		fh_corrupt(index, FH_META_BLOCK, "Number %u is next to split, but the metapage has %u next.",
				   number, *size);
	fx_fault_point("split-ready");

	fh_enter_change(&wal);
	fh_head(low)->generation = fh_head(high)->generation =
		fh_head(wal.blocks[0].page)->generation;
	fx_wal_image(&wal.blocks[0]);
	fx_wal_replace(&wal.blocks[0], low);
	fx_wal_image(added);
	fx_wal_replace(added, high);
	*size = *fh_size_field(copy, level) = number + 1;
	fx_wal_range(meta, size, sizeof(uint32));
	if (level == FH_BUCKET_LEVEL)
		fh_log_meta_counts(index, meta, copy->entries, live < 0 ? 0 : copy->entries - live);
	fx_wal_finish(&wal);

	fx_release_page(meta->buffer);
	fx_release_page(added->buffer);
	fh_chain_release(&halves[0]);
	fh_chain_release(&halves[1]);
	fx_count(level == FH_BUCKET_LEVEL ? FX_SPLITS : FX_BUFFER_SPLITS, 1);

	/* The old pages' owner leads VACUUM to the lower half, which we hold. */
	fh_bucket_free_overflow(index, bucket, 0);
}

/*
 * Record on the metapage that about live entries are not dead, and say whether
 * the buckets have room for those and an incoming weight.  This locks and releases
 * the metapage.
 */
static bool
is_large_enough(FhIndex *index, int64 live, int64 incoming)
{
	const FhMeta *copy = &index->state->meta;
	Buffer		buffer = fh_lock_meta(index, BUFFER_LOCK_EXCLUSIVE);

	fh_store_meta_counts(index, buffer, copy->entries, copy->entries - live);

	return fh_buckets_wanted(index, incoming) <= copy->nbuckets;
}

/*
 * Split the bucket or buffer page that our copy of the metapage has next, to make room for
 * an incoming weight besides the entries that are counted.  No page may be locked.
 *
 * Returns true if the copy has changed and growth should be considered again,
 * and false if the page is busy and we were not to wait.
 */
bool
fh_split(FhIndex *index, FhLevel level, int64 incoming, bool wait)
{
	const FhMeta *meta = &index->state->meta;
	FhSpiral	spiral = fh_spiral(meta, level);
	uint32		number = spiral.size;
	FhBucket	bucket = {0};
	Buffer		buffer;
	int64		live = -1;
	bool		unsampled;

	/* No bucket may come to lie under two buffer pages. */
	Assert(level == FH_BUCKET_LEVEL || number < meta->nbuckets);

	if (spiral.steps[fh_step_of(level, number)] == 0)
		fh_add_step(index, level, number);

	buffer = fh_read_page(index, fh_slot_block(meta, level, fh_slot_of(number)));
	if (wait)
		fx_lock_page(buffer, BUFFER_LOCK_EXCLUSIVE, fh_level_rank(level));
	else if (!fx_try_lock_page(buffer, fh_level_rank(level)))
	{
		ReleaseBuffer(buffer);
		return false;
	}

	/*
	 * Another backend can have split it first.  But only the holder of this
	 * lock adds a bucket, so if the bucket is still there, it is still next.
	 */
	if (fh_head(BufferGetPage(buffer))->owner != number)
		fh_refresh_meta(index);
	if (fh_spiral(meta, level).size != number)
	{
		fx_release_page(buffer);
		return true;
	}
	fh_check_page(index, buffer, spiral.kind, number, 0);

	/*
	 * A bucket is a fair sample of the index.  If it has dead entries so have
	 * the others, which will shed them when they fill up.  As the fullest, it
	 * may have done so already, for a batch.  The sample leaves out what
	 * waits in a write buffer, which thus counts as dead: neither needs room
	 * in the buckets.
	 */
	fh_bucket_load(index, buffer, &bucket);
	if (level == FH_BUCKET_LEVEL && (fh_shed_bucket(index, &bucket) > 0 || index->has_shed))
		live = bucket.nentries / log2(1 + 1.0 / number);

	/*
	 * If it has repeats that the metapage does not know of, the index may
	 * need no more buckets.
	 */
	unsampled = level == FH_BUCKET_LEVEL && fh_bucket_choose_packing(index, &bucket) &&
		fh_is_packed(meta) && fh_saving_is_stale(meta);

	if (live >= 0 && is_large_enough(index, live, incoming))
		fx_count(FX_SPLITS_AVOIDED, 1);
	else if (!unsampled)
		write_halves(index, level, &bucket, live);

	fh_bucket_release(&bucket);
	fx_release_page(buffer);
	if (unsampled)
		fh_update_saving(index);
	return true;
}
