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

/* A batch's hash with this many entries may well have a posting tree. */
#define MAYBE_POSTED		8

#define MAX_SAMPLES			32
#define ENTRIES_PER_SAMPLE	64

/*
 * Count the sorted entries that will stay in bucket chains, and not go to
 * posting trees.  No page may be locked.
 */
static int64
count_unposted(FhIndex *index, const FhEntry *entries, Size count)
{
	int64		unposted = 0;

	for (Size i = 0, repeats; i < count; i += repeats)
	{
		FhTree		tree;

		repeats = fh_count_repeats(entries + i, count - i);
		if (repeats >= FH_POST_ENTRIES)
			unposted++;
		else if (repeats >= MAYBE_POSTED &&
				 fh_tree_open(&tree, index, entries[i].hash, BUFFER_LOCK_SHARE))
			fx_release_page(tree.bucket);
		else
			unposted += repeats;
		CHECK_FOR_INTERRUPTS();
	}
	return unposted;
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
 * Estimate how many of count sorted entries will need new room in the buckets.
 * No page may be locked.
 */
int64
fh_forecast_growth(FhIndex *index, const FhEntry *entries, Size count)
{
	if (!index->updating)
		return index->rel->rd_index->indisunique ? sample_new_hashes(index, entries, count) :
			count_unposted(index, entries, count);

	/*
	 * The versions that we replace cannot go before we commit, but those
	 * before them can.
	 */
	return index->state->meta.dead > 0 ? 0 : count_unposted(index, entries, count);
}
