/*-------------------------------------------------------------------------
 *
 * counter.c
 *	  Counting entries without a lock, and deciding when to grow.
 *
 * Each backend counts privately, and moves whole multiples of FH_CREDIT to the
 * metapage when it can get the lock without waiting.  The private count starts
 * at a random phase below FH_CREDIT, so that what a backend leaves behind is on
 * average what it started with: of many connections that insert one row each,
 * one in FH_CREDIT credits for all.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "hash/index.h"

/* The most splits that one insert pays for. */
#define MAX_SPLITS		8

/* Growth may lag by this many buckets before it waits for a lock. */
#define PATIENT_LAG		4

/*
 * Return how many buckets this many entries need.  The fullest of n buckets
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

/*
 * Split buckets until the index has room for its live entries and incoming
 * more.  Unless this is for a bulk operation, it does a bounded amount of work.
 * No page may be locked.
 */
void
fh_grow(FhIndex *index, int64 incoming, bool bulk)
{
	const FhMeta *meta = &index->state->meta;

	for (int splits = 0; bulk || splits < MAX_SPLITS; splits++)
	{
		uint32		wanted = fh_buckets_for(index->rel,
											meta->entries - meta->dead + incoming);

		if (wanted <= meta->nbuckets)
			break;
		CHECK_FOR_INTERRUPTS();
		if (!fh_split(index, incoming, bulk || wanted - meta->nbuckets > PATIENT_LAG))
			break;
	}
}

/*
 * The slow part of fh_settle().  A bulk operation can have too much to lose,
 * and waits for the metapage.
 */
void
fh_credit(FhIndex *index, bool bulk)
{
	FhState    *state = index->state;
	int64		phase = (uint64) state->uncredited % FH_CREDIT;
	Buffer		buffer;

	buffer = bulk ? fh_lock_meta(index, BUFFER_LOCK_EXCLUSIVE) : fh_try_lock_meta(index);
	if (!BufferIsValid(buffer))
	{
		fx_count(FX_CREDITS_DEFERRED, 1);
		return;
	}

	state->meta.entries += state->uncredited - phase;
	state->uncredited = phase;
	fh_store_meta_counts(index, buffer);
	fx_count(FX_CREDITS, 1);

	fh_grow(index, 0, bulk);
}
