/*-------------------------------------------------------------------------
 *
 * saving.c
 *	  Estimating how much room lists save in the buckets.
 *
 * An index grows by the weight of its entries: the room that they take once they
 * are packed.  An insert cannot tell what its entry will weigh, and the pages in
 * use say little, as a bucket is packed only when it is full.  So the metapage goes
 * on counting entries, and has a factor that comes from a sample of the buckets.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "hash/bucket/bucket.h"
#include "hash/bucket/saving.h"
#include "hash/storage/link.h"
#include "hash/storage/meta.h"

/* One bucket in so many is sampled, within these limits. */
#define SAMPLE_SHARE	8
#define MIN_SAMPLES		4
#define MAX_SAMPLES		64

/* Less than this counts as none, so that an index of distinct keys is never sampled. */
#define MIN_SAVING		(FH_SAVING_SCALE / 64)

/* No entry weighs less. */
#define LEAST_WEIGHT	((double) FH_LEAST_LISTED_BITS / FH_ENTRY_BITS)

/* What the whole index would hold if it were like one bucket. */
typedef struct FhSample
{
	double		entries;
	double		weight;
} FhSample;

/* Return the saving of entries that have the given weight. */
uint32
fh_saving_of(double entries, double weight)
{
	double		saving = entries > 0 ? FH_SAVING_SCALE * (1 - Max(weight / entries, LEAST_WEIGHT)) : 0;

	return saving < MIN_SAVING ? 0 : (uint32) saving;
}

/*
 * Estimate the weight of an index that has so many entries, by a straight line
 * through the samples.  Their mean weight would be far off if each bucket has
 * only a few keys, and their weight per entry if only a few keys are repeated.
 */
static double
extrapolate_weight(const FhSample *samples, int count, double entries)
{
	FhSample	mean = {0, 0};
	double		variance = 0;
	double		covariance = 0;
	double		slope;

	for (int i = 0; i < count; i++)
	{
		mean.entries += samples[i].entries / count;
		mean.weight += samples[i].weight / count;
	}
	for (int i = 0; i < count; i++)
	{
		variance += (samples[i].entries - mean.entries) * (samples[i].entries - mean.entries);
		covariance += (samples[i].entries - mean.entries) * (samples[i].weight - mean.weight);
	}

	slope = variance >= 1 ? covariance / variance : mean.entries > 0 ? mean.weight / mean.entries : 1;
	return mean.weight + Min(Max(slope, LEAST_WEIGHT), 1) * (entries - mean.entries);
}

/* Estimate from a sample of the buckets what packing them saves.  No page may be locked. */
uint32
fh_sample_saving(FhIndex *index)
{
	uint32		nbuckets = index->state->meta.nbuckets;
	double		entries = index->state->meta.entries;
	int			wanted = Max(nbuckets / SAMPLE_SHARE, MIN_SAMPLES);
	int			count = 0;
	double		seen = 0;
	FhSample	samples[MAX_SAMPLES];
	FhBucket	bucket = {0};

	/*
	 * Neighboring buckets are as fair a sample as any.  With few keys they
	 * can all be empty, so go on until they have had their share of the
	 * entries.
	 */
	for (; count < (int) Min(nbuckets, MAX_SAMPLES) && (count < wanted || seen < wanted * entries / nbuckets); count++)
	{
		uint32		number = fh_bucket_at_rank(nbuckets, count);
		Buffer		buffer = fh_lock_bucket(index, fh_bucket_first_hash(number), BUFFER_LOCK_SHARE);
		double		share;

		fh_bucket_load(index, buffer, &bucket);
		fx_release_page(buffer);
		CHECK_FOR_INTERRUPTS();

		fh_bucket_sort(&bucket);
		share = log2(1 + 1.0 / bucket.number);
		seen += bucket.nentries;
		samples[count].entries = bucket.nentries / share;
		samples[count].weight = fh_weigh_entries(bucket.entries, bucket.nentries) / share;
	}
	fh_bucket_release(&bucket);

	return fh_saving_of(entries, extrapolate_weight(samples, count, entries));
}

/* Sample a packed index, and record its saving on the metapage.  No page may be locked. */
void
fh_update_saving(FhIndex *index)
{
	uint32		saving = fh_sample_saving(index);
	Buffer		buffer = fh_lock_meta(index, BUFFER_LOCK_EXCLUSIVE);
	FhMeta	   *copy = &index->state->meta;
	FhMeta	   *meta = fh_meta(BufferGetPage(buffer));
	FxWal		wal;
	FxWalBlock *block;

	Assert(fh_is_packed(meta));
	fx_wal_begin(&wal, index->rel);
	block = fx_wal_add(&wal, buffer);
	fx_wal_enter(&wal);
	copy->sampled_entries = meta->sampled_entries = meta->entries;
	copy->saving = meta->saving = saving;
	fx_wal_range(block, &meta->sampled_entries, sizeof(meta->sampled_entries));
	fx_wal_range(block, &meta->saving, sizeof(meta->saving));
	fx_wal_finish(&wal);
	fx_release_page(buffer);
}
