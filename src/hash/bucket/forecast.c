/*-------------------------------------------------------------------------
 *
 * forecast.c
 *	  Estimating by how much a batch will fill the buckets.
 *
 * An index grows before it gets a batch.  Too low an estimate costs some WAL, as the
 * splits then move new entries; too high a one leaves the index too large for good.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/bucket/forecast.h"
#include "hash/bucket/lookup.h"
#include "hash/bucket/posting.h"
#include "hash/bucket/saving.h"

/* A batch's hash with this many entries may well have a posting tree. */
#define MAYBE_POSTED		8

#define MAX_SAMPLES			32
#define ENTRIES_PER_SAMPLE	64

/* A new version joins its old one in a list, where about this many take the room of one entry. */
#define LISTED_PER_PLAIN	3

/* Of a batch's repeated hashes, the first so many stand for all. */
#define WEIGHED_HASHES		256

/*
 * Estimate the weight of the sorted entries that will stay in bucket chains, and
 * not go to posting trees.  No page may be locked.
 */
static int64
weigh_unposted(FhIndex *index, const FhEntry *entries, Size count)
{
	const FhMeta *meta = &index->state->meta;
	int64		plain = 0;
	int64		listed = 0;
	int			nweighed = 0;
	double		sample_entries = 0;
	double		sample_weight = 0;

	for (Size i = 0, repeats; i < count; i += repeats)
	{
		FhTree		tree;

		repeats = fh_count_repeats(entries + i, count - i);
		if (repeats == 1 || fh_needs_tree(meta, entries + i, repeats))
			plain++;
		else if (repeats >= MAYBE_POSTED &&
				 fh_tree_open(&tree, index, entries[i].hash, BUFFER_LOCK_SHARE))
			fx_release_page(tree.bucket);
		else if (!fh_is_packed(meta))
			plain += repeats;
		else
		{
			listed += repeats;
			if (nweighed++ < WEIGHED_HASHES)
			{
				sample_entries += repeats;
				sample_weight += fh_weigh_entries(entries + i, repeats);
			}
		}
		CHECK_FOR_INTERRUPTS();
	}

	/* They weigh less than by themselves if they join the index's lists. */
	return Min(plain + fh_weight_of(listed, fh_saving_of(sample_entries, sample_weight)),
			   fh_weight_of(plain + listed, meta->saving));
}

/*
 * Estimate how many of the entries have a hash that is new to a unique index.
 * Any other is likely to take the place of a deleted row's entry.  No page may
 * be locked.
 */
static int64
sample_new_hashes(FhIndex *index, const FhEntry *entries, Size count)
{
	int			samples = Min(MAX_SAMPLES, count / ENTRIES_PER_SAMPLE + 1);
	int			absent = 0;
	FhMatches	matches;

	fh_matches_init(&matches);
	for (int i = 0; i < samples; i++)
	{
		uint32		hash = entries[count / samples * i].hash;
		FhOwners	owners = fh_share_owners(index, hash);

		fh_find(index, owners, hash, 0, true, false, &matches);
		fh_release_owners(owners);
		absent += matches.count == 0;
	}
	fh_matches_release(&matches);
	return (int64) count * absent / samples;
}

/*
 * Estimate the weight that count sorted entries will add to the buckets.
 * No page may be locked.
 */
int64
fh_forecast_growth(FhIndex *index, const FhEntry *entries, Size count)
{
	if (!index->updating)
		return index->rel->rd_index->indisunique ? sample_new_hashes(index, entries, count) :
			weigh_unposted(index, entries, count);

	/*
	 * The versions that we replace cannot go before we commit, but those
	 * before them can.
	 */
	if (index->state->meta.dead > 0)
		return 0;
	return weigh_unposted(index, entries, count) / (fh_is_packed(&index->state->meta) ? LISTED_PER_PLAIN : 1);
}
