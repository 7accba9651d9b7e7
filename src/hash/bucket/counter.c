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

#include "hash/bucket/announce.h"
#include "hash/bucket/counter.h"
#include "hash/bucket/saving.h"
#include "hash/bucket/split.h"
#include "hash/storage/meta.h"

/* Any credit pays for this many splits, if they are due. */
#define CREDIT_SPLITS	8

/* Growth may lag by this many buckets before it waits for a lock. */
#define PATIENT_LAG		4

/*
 * Split a level's pages until it suits the index's live entries and an incoming
 * weight, but no more than limit of them.
 */
static inline void
grow_level(FhIndex *index, FhLevel level, int64 incoming, uint32 limit, bool bulk)
{
	const FhMeta *meta = &index->state->meta;
	FhLevelAhead ahead;

	for (uint32 splits = 0; splits < limit; splits++)
	{
		uint32		size = fh_spiral(meta, level).size;
		uint32		wanted = level == FH_BUFFER_LEVEL ? fh_buffers_for(meta->nbuckets) :
		fh_buckets_wanted(index, incoming);

		if (wanted <= size)
			break;
		CHECK_FOR_INTERRUPTS();
		if (splits == 0)
			fh_split_ahead_init(&ahead, index, level, size + Min(wanted - size, limit));
		fx_look_ahead(&ahead.window, size);
		if (!fh_split(index, level, incoming, bulk || wanted - size > PATIENT_LAG))
			break;
	}
}

/* The same for the buckets, and then the buffer.  No page may be locked. */
static void
grow(FhIndex *index, int64 incoming, uint32 limit, bool bulk)
{
	const FhMeta *meta = &index->state->meta;

	fx_assert_no_page_locked();

	/* Otherwise it is a split that first comes upon repeats. */
	if ((meta->saving > 0 || index->has_merged) && fh_saving_is_stale(meta))
		fh_update_saving(index);

	grow_level(index, FH_BUCKET_LEVEL, incoming, limit, bulk);
	if (fh_has_buffer(meta))
		grow_level(index, FH_BUFFER_LEVEL, incoming, limit, bulk);
}

/*
 * The most splits that adding some entries pays for: twice their own share.  An
 * index that lags far behind, as after a change of fillfactor, thus catches up
 * as entries arrive, and no statement does work out of proportion to its size.
 */
static uint32
splits_paid_by(FhIndex *index, int64 entries)
{
	return 2 * fh_buckets_for(index->rel, entries);
}

/* Make room for entries of a given weight that are about to be added.  No page may be locked. */
void
fh_grow_before(FhIndex *index, int64 incoming)
{
	grow(index, incoming, splits_paid_by(index, incoming), true);
}

/* The same, for entries that the metapage counts already. */
void
fh_grow_after(FhIndex *index, int64 added)
{
	grow(index, 0, splits_paid_by(index, added), true);
}

/*
 * The slow part of fh_count_and_split().  A bulk operation can have too much to lose,
 * and waits for the metapage.
 */
void
fh_credit(FhIndex *index, bool bulk)
{
	FhState    *state = index->state;
	int64		phase = (uint64) state->uncredited % FH_CREDIT;
	int64		credit = state->uncredited - phase;
	Buffer		buffer;

	buffer = bulk ? fh_lock_meta(index, BUFFER_LOCK_EXCLUSIVE) : fh_try_lock_meta(index);
	if (!BufferIsValid(buffer))
	{
		fx_count(FX_CREDITS_DEFERRED, 1);
		return;
	}

	state->uncredited = phase;
	fh_store_meta_counts(index, buffer, state->meta.entries + credit, state->meta.dead);
	fx_count(FX_CREDITS, 1);

	grow(index, 0, bulk ? Max(splits_paid_by(index, credit), CREDIT_SPLITS) : CREDIT_SPLITS, bulk);
}
