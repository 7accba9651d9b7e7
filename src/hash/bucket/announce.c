/*-------------------------------------------------------------------------
 *
 * announce.c
 *	  Announcing buckets and buffer pages, and the rows that they lead to.
 *
 * A page's block is arithmetic on our copy of the metapage.  The copy can be out of
 * date, but the blocks that it describes exist.  No page may be locked in any call.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/bucket/announce.h"
#include "hash/bucket/lookup.h"

/* Rows to announce for one hash, or for one bucket that has to shed some. */
#define MAX_ROWS	32

/*
 * Announce the page that owns a hash on one level, and set *last_hash to the highest
 * that it owns.  Returns whether that has started a read.
 */
bool
fh_announce_owner(FhIndex *index, FhLevel level, uint32 hash, uint32 *last_hash)
{
	const FhMeta *meta = &index->state->meta;
	uint32		number = fh_bucket_of(fh_spiral(meta, level).size, hash);

	*last_hash = fh_bucket_last_hash(number);
	return fx_announce(index->rel, fh_slot_block(meta, level, fh_slot_of(number)));
}

/* Announce the pages that a lookup of a hash starts with.  Returns whether that has started a read. */
bool
fh_announce_owners(FhIndex *index, uint32 hash)
{
	uint32		last_hash;
	bool		started = fh_has_buffer(&index->state->meta) &&
	fh_announce_owner(index, FH_BUFFER_LEVEL, hash, &last_hash);

	return fh_announce_owner(index, FH_BUCKET_LEVEL, hash, &last_hash) || started;
}

/* Look a hash up, and announce its first rows.  Returns how many reads that has started. */
int
fh_announce_matches(FhIndex *index, Relation heap, uint32 hash)
{
	int64		lookups = fx_counters[FX_LOOKUPS];
	int64		pages = fx_counters[FX_LOOKUP_PAGES];
	int64		skipped = fx_counters[FX_ENTRIES_SKIPPED];
	FhOwners	owners = fh_share_owners(index, hash);
	ItemPointerData tids[MAX_ROWS];
	FhMatches	matches;
	int			count;

	fh_matches_init(&matches);
	fh_find(index, owners, hash, 0, true, true, &matches);
	fh_release_owners(owners);
	for (count = 0; count < Min(matches.count, MAX_ROWS); count++)
		tids[count] = fh_tid_unpack(matches.tids[count]);
	fh_matches_release(&matches);

	/* The real lookup is yet to come, and is the one that counts. */
	fx_counters[FX_LOOKUPS] = lookups;
	fx_counters[FX_LOOKUP_PAGES] = pages;
	fx_counters[FX_ENTRIES_SKIPPED] = skipped;

	return fx_announce_rows(heap, tids, count, MAX_ROWS);
}

/* If a hash's bucket has no room for incoming entries, announce the rows of its plain entries that are marked dead. */
void
fh_announce_marked(FhIndex *index, uint32 hash, int incoming)
{
	Buffer		buffer = fh_lock_bucket(index, hash, BUFFER_LOCK_SHARE);
	Page		page = BufferGetPage(buffer);
	int			entries = fh_page_count(page);
	ItemPointerData tids[MAX_ROWS];
	int			count = 0;

	for (int i = 0; entries + incoming > fh_entry_capacity(page) && i < entries && count < MAX_ROWS; i++)
	{
		if (fh_bit(fh_entry_marks(page), i) && fh_is_row(fh_tid_pack(&fh_body(page, i)->tid)))
			tids[count++] = fh_body(page, i)->tid;
	}
	fx_release_page(buffer);
	(void) fx_announce_rows(index->heap, tids, count, MAX_ROWS);
}

/* An FxAnnouncer. */
static bool
announce_next_page(void *arg, uint64 *hash)
{
	FhLevelAhead *ahead = arg;
	uint32		last_hash;
	bool		started = fh_announce_owner(ahead->index, ahead->level, (uint32) *hash, &last_hash);

	*hash = (uint64) last_hash + 1;
	return started;
}

/* Get ready for a walk through a level in the order of the hashes, which is not that of the file. */
void
fh_walk_ahead_init(FhLevelAhead *ahead, FhIndex *index, FhLevel level)
{
	bool		exists = level == FH_BUCKET_LEVEL || fh_has_buffer(&index->state->meta);

	ahead->index = index;
	ahead->level = level;
	fx_lookahead_init(&ahead->window, index->rel, announce_next_page, ahead,
					  exists ? (uint64) PG_UINT32_MAX + 1 : 0);
}

/* An FxAnnouncer.  A split reads the page that it halves, and the slot for the upper half. */
static bool
announce_next_split(void *arg, uint64 *position)
{
	FhLevelAhead *ahead = arg;
	const FhMeta *meta = &ahead->index->state->meta;
	FhSpiral	spiral = fh_spiral(meta, ahead->level);
	uint32		number = (uint32) (*position)++;
	bool		started = false;

	if (fh_slot_of(number) < spiral.size)
		started = fx_announce(ahead->index->rel, fh_slot_block(meta, ahead->level, fh_slot_of(number)));
	if (spiral.steps[fh_step_of(ahead->level, number)] != 0)
		started |= fx_announce(ahead->index->rel, fh_slot_block(meta, ahead->level, number));
	return started;
}

/* Get ready to split a level until it has wanted pages.  The positions are the numbers of those that split. */
void
fh_split_ahead_init(FhLevelAhead *ahead, FhIndex *index, FhLevel level, uint32 wanted)
{
	ahead->index = index;
	ahead->level = level;
	fx_lookahead_init(&ahead->window, index->rel, announce_next_split, ahead, wanted);
}
