/*-------------------------------------------------------------------------
 *
 * shed.c
 *	  Removing dead entries to make room, without VACUUM.
 *
 * Only the table can confirm that a row is dead.  We check the entries that
 * a scan has marked, and, when rows are being updated, those that share their
 * hash with another and so may be of an old version.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/tableam.h"
#include "base/announce.h"
#include "base/fault.h"
#include "executor/instrument.h"
#include "hash/bucket/shed.h"
#include "utils/snapmgr.h"

/* Entries that are checked against the table at a time: a slice. */
#define SLICE				32

/* Marked entries that are checked under one lock.  The others can wait. */
#define MAX_MARKED			4096

/* The search for old versions ends when fewer than one in this many is dead ... */
#define MIN_YIELD			8

/* ... or when it has had to read this many of the table's pages. */
#define MAX_GUESS_READS		32

typedef struct FhShedding
{
	FhIndex    *index;
	BlockNumber block;
	TransactionId horizon;
	int			asked;
	int			doomed;
	int			nslice;
	FhEntry    *slice[SLICE];
} FhShedding;

/* Return the first entry of the slice whose row nobody can see, or nslice. */
static int
first_dead(const FhShedding *shedding)
{
	Relation	heap = shedding->index->heap;
	SnapshotData anybody;
	int			i;

	InitNonVacuumableSnapshot(anybody, GlobalVisTestFor(heap));
	for (i = 0; i < shedding->nslice; i++)
	{
		ItemPointerData tid = shedding->slice[i]->tid;

		if (!table_index_fetch_tuple_check(heap, &tid, &anybody, NULL))
			break;
	}
	return i;
}

/*
 * Look up the slice's rows in the table, set doomed on the entries whose rows
 * nobody can see, and empty the slice.  This locks table pages under the
 * bucket's lock.
 */
static void
check_slice(FhShedding *shedding)
{
	TM_IndexDelete tids[SLICE];
	TM_IndexStatus status[SLICE] = {{0}};
	TM_IndexDeleteOp request = {0};
	int			count = shedding->nslice;
	int			first = first_dead(shedding);
	TransactionId horizon;

	fx_table_visits += count;
	shedding->asked += count;
	shedding->nslice = 0;

	/* The table insists on a request with something to delete. */
	if (first == count)
		return;
	status[first].knowndeletable = true;

	for (int i = first; i < count; i++)
	{
		tids[i - first].tid = shedding->slice[i]->tid;
		tids[i - first].id = i;
		status[i].idxoffnum = FirstOffsetNumber + i;
	}
	request.irel = shedding->index->rel;
	request.iblknum = shedding->block;
	request.ndeltids = count - first;
	request.deltids = tids;
	request.status = status;

	horizon = table_index_delete_tuples(shedding->index->heap, &request);
	if (TransactionIdFollows(horizon, shedding->horizon))
		shedding->horizon = horizon;

	for (int i = 0; i < request.ndeltids; i++)
	{
		bool		dead = status[tids[i].id].knowndeletable;

		shedding->slice[tids[i].id]->doomed = dead;
		shedding->doomed += dead;
	}
}

/* Add an entry to the slice.  If that fills it, check it and return true. */
static bool
add_to_slice(FhShedding *shedding, FhEntry *entry)
{
	if (fh_is_pointer(&entry->tid))
		return false;

	/* A damaged page can hold one TID twice, which the table cannot sort. */
	for (int i = 0; i < shedding->nslice; i++)
	{
		if (fh_tid_pack(&shedding->slice[i]->tid) == fh_tid_pack(&entry->tid))
			return false;
	}

	shedding->slice[shedding->nslice++] = entry;
	if (shedding->nslice < SLICE)
		return false;
	check_slice(shedding);
	return true;
}

/* Is a cancel waiting?  A buffer lock holds interrupts off, so we must stop ourselves. */
static bool
cancel_is_pending(void)
{
	return QueryCancelPending || ProcDiePending;
}

static int64
pages_read(void)
{
	return pgBufferUsage.shared_blks_read + pgBufferUsage.local_blks_read;
}

/*
 * Check the entries that share their tag with another, as the versions of an
 * updated row do.  Stops when too few turn out dead, or too many pages are
 * read.
 */
static void
doom_old_versions(FhShedding *shedding, FhEntry *entries, int count)
{
	uint8		seen[(PG_UINT16_MAX + 1) / 8] = {0};
	uint8		repeated[(PG_UINT16_MAX + 1) / 8] = {0};
	int64		read_limit = pages_read() + MAX_GUESS_READS;
	int			known = shedding->doomed;

	for (int i = 0; i < count; i++)
	{
		uint16		tag = (uint16) entries[i].hash;

		if (!entries[i].doomed)
			fh_set_bit(fh_bit(seen, tag) ? repeated : seen, tag);
	}

	shedding->asked = 0;
	for (int i = 0; i < count; i++)
	{
		if (entries[i].marked || !fh_bit(repeated, (uint16) entries[i].hash))
			continue;
		if (add_to_slice(shedding, &entries[i]) &&
			((shedding->doomed - known) * MIN_YIELD < shedding->asked ||
			 pages_read() > read_limit || cancel_is_pending()))
			break;
	}
	check_slice(shedding);
}

/*
 * Set doomed on the entries whose rows are dead, and return their number.
 * They are copies of those from the given block on, in a bucket that the
 * caller holds exclusively until it has removed them.  This logs the recovery
 * conflict that must precede the removal.
 */
int
fh_doom_dead(FhIndex *index, BlockNumber block, FhEntry *entries, int count)
{
	FhShedding	shedding = {.index = index,.block = block};

	fx_assert_rank_locked(FH_RANK_BUCKET, BUFFER_LOCK_EXCLUSIVE);
	if (index->heap == NULL)
		return 0;

	for (int i = 0; i < count; i++)
	{
		if (entries[i].marked && add_to_slice(&shedding, &entries[i]) &&
			(shedding.asked >= MAX_MARKED || cancel_is_pending()))
			break;
	}
	check_slice(&shedding);

	if (index->updating && !cancel_is_pending())
		doom_old_versions(&shedding, entries, count);

	if (shedding.doomed > 0)
	{
		fx_wal_log_conflict(index->rel, index->heap, shedding.horizon);
		fx_count(FX_ENTRIES_SHED, shedding.doomed);
		fx_fault_point("shed-announced");
	}
	return shedding.doomed;
}

/*
 * Remove the dead entries of a loaded, exclusively locked bucket, and return
 * how many went.  The copy is current afterwards.
 */
int
fh_shed_bucket(FhIndex *index, FhBucket *bucket)
{
	int			doomed = fh_doom_dead(index, BufferGetBlockNumber(bucket->buffer),
									  bucket->entries, bucket->nentries);

	if (doomed > 0)
	{
		fh_bucket_remove_doomed(index, bucket);
		fh_count_entries(index, -doomed);
		index->has_shed = true;
	}
	return doomed;
}
