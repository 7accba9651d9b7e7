/*-------------------------------------------------------------------------
 *
 * scan.c
 *	  Index and bitmap scans.
 *
 * A scan returns entries in order of pass, hash and TID, and keeps its place by
 * those values alone.  Between calls it holds no lock and no pin, and whatever
 * has moved meanwhile, it repeats nothing and misses nothing.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "base/method.h"
#include "batch/flush.h"
#include "hash/bucket/lookup.h"
#include "hash/format/sort.h"
#include "hash/scan.h"
#include "hash/scan/caller.h"
#include "hash/scan/confirm.h"
#include "hash/scan/sweep.h"
#include "hash/storage/link.h"
#include "hash/storage/meta.h"
#include "storage/predicate.h"
#include "utils/snapmgr.h"

typedef enum FhPlace
{
	FH_UNSTARTED,
	FH_BEFORE_FIRST,
	FH_ON_ENTRY,
	FH_AFTER_LAST
} FhPlace;

/* What we have to find out about each row before returning it. */
typedef enum FhRowTest
{
	FH_TEST_NOTHING,
	FH_TEST_ALL_KEYS,			/* arrays too; see confirm.c */
	FH_TEST_PREDICATE,
	FH_TEST_KEY					/* and the predicate */
} FhRowTest;

/* Tells a version of a row from any that has its TID later. */
typedef struct FhVersion
{
	ItemPointerData tid;
	TransactionId xmin;
} FhVersion;

typedef struct FhScan
{
	FhIndex		index;
	FhProbes	probes;
	FhPlace		place;
	uint32		hash;			/* that of matches */
	FhMatches	matches;
	int			current;		/* in matches */
	FhMatches	dead;			/* those of matches yet to be marked */
	FhRowTest	test;
	FhRowReader *reader;		/* for that; opened at first need */
	FhConfirmer *confirmer;		/* likewise */
	List	   *returned;		/* the FhVersions that passed FH_TEST_KEY */
	bool		restarted;		/* so one of those can come again */
	FhSweep    *sweep;			/* if the table is read in our place */
} FhScan;

uint64		fh_scans_begun = 0;

IndexScanDesc
fh_begin_scan(Relation rel, int nkeys, int norderbys)
{
	IndexScanDesc desc = RelationGetIndexScan(rel, nkeys, norderbys);
	FhScan	   *scan = palloc(sizeof(FhScan));

	fh_open(&scan->index, rel, NULL);
	fh_probes_init(&scan->probes, desc);
	fh_matches_init(&scan->matches);
	fh_matches_init(&scan->dead);
	scan->place = FH_UNSTARTED;
	scan->reader = NULL;
	scan->confirmer = NULL;
	scan->returned = NIL;
	scan->restarted = false;
	scan->sweep = NULL;
	desc->opaque = scan;
	fh_scans_begun++;

	return desc;
}

static pg_noinline void
mark_dead(FhScan *scan)
{
	FhOwners	owners;

	fh_sort_tids(scan->dead.tids, scan->dead.count);
	owners = fh_share_owners(&scan->index, scan->hash);

	/*
	 * Since we read the TIDs, VACUUM can have removed their entries, and live
	 * rows of the same hash taken them over.  Any removal shows in one of the
	 * owners.
	 */
	if (fh_matches_are_current(&scan->matches, owners))
		fh_mark_dead(&scan->index, owners, scan->hash, scan->dead.tids, scan->dead.count);
	fh_release_owners(owners);
	scan->dead.count = 0;
}

/* Pass on what we have learnt about the current matches. */
static inline void
leave_matches(FhScan *scan)
{
	if (unlikely(scan->dead.count > 0))
		mark_dead(scan);
}

/* Let go of what belongs to the current keys. */
static inline void
leave_keys(FhScan *scan)
{
	leave_matches(scan);
	if (unlikely(scan->returned != NIL || scan->sweep != NULL))
	{
		list_free_deep(scan->returned);
		if (scan->sweep)
			fh_sweep_end(scan->sweep);
		scan->returned = NIL;
		scan->restarted = false;
		scan->sweep = NULL;
	}
}

void
fh_rescan(IndexScanDesc desc, ScanKey keys, int nkeys, ScanKey orderbys, int norderbys)
{
	FhScan	   *scan = desc->opaque;

	leave_keys(scan);
	if (keys && desc->numberOfKeys > 0)
		memmove(desc->keyData, keys, desc->numberOfKeys * sizeof(ScanKeyData));
	scan->place = FH_UNSTARTED;
}

void
fh_end_scan(IndexScanDesc desc)
{
	FhScan	   *scan = desc->opaque;

	leave_keys(scan);
	if (scan->confirmer)
		fh_confirm_end(scan->confirmer);
	if (scan->reader)
		fh_row_close(scan->reader);
	fh_probes_release(&scan->probes);
	fh_matches_release(&scan->matches);
	fh_matches_release(&scan->dead);
	pfree(scan);
}

/*
 * Choose what to find out about each row, which depends on what the caller can
 * be trusted to find out by itself.
 *
 * Logical replication and other extensions take the first row that a unique
 * index gives them.  An exclusion constraint rechecks the key, but not the
 * index's predicate, although under its dirty snapshot a TID can have passed to
 * another row since we read it.
 */
static FhRowTest
choose_row_test(IndexScanDesc desc, const FhProbes *probes)
{
	Relation	rel = desc->indexRelation;
	bool		trusted = fh_caller_rechecks(desc);

	/* A bitmap scan's caller has to recheck in a btree too. */
	if (desc->heapRelation == NULL)
		return FH_TEST_NOTHING;

	if (unlikely(!trusted))
		fh_check_scan_request(desc);

	/* Short arrays have too few combinations for a second pass. */
	if (likely(IsMVCCSnapshot(desc->xs_snapshot)))
		return probes->elements > FH_SHORT_ARRAY || (!trusted && rel->rd_index->indisunique) ?
			FH_TEST_ALL_KEYS : FH_TEST_NOTHING;
	if (!rel->rd_index->indisunique)
		return fx_is_partial(rel) ? FH_TEST_PREDICATE : FH_TEST_NOTHING;

	for (int i = 0; i < desc->numberOfKeys; i++)
	{
		if (desc->keyData[i].sk_flags & (SK_SEARCHARRAY | SK_SEARCHNOTNULL))
			return trusted ? FH_TEST_NOTHING : FH_TEST_ALL_KEYS;
	}
	return FH_TEST_KEY;
}

static void
start_scan(IndexScanDesc desc, bool forward)
{
	FhScan	   *scan = desc->opaque;

	fx_flush_for_scan(&scan->index.state->base, desc->xs_snapshot);
	fh_probes_compute(&scan->probes, &scan->index);
	scan->test = choose_row_test(desc, &scan->probes);
	scan->place = forward ? FH_BEFORE_FIRST : FH_AFTER_LAST;

	if (scan->probes.everything)
	{
		PredicateLockRelation(desc->indexRelation, desc->xs_snapshot);
		fx_count_search(desc);
		if (forward && scan->test != FH_TEST_ALL_KEYS && fh_sweep_can_serve(desc))
		{
			MemoryContext caller = MemoryContextSwitchTo(scan->probes.context);

			scan->sweep = fh_sweep_begin(desc);
			MemoryContextSwitchTo(caller);
		}
	}
}

/*
 * Replace the matches by the next ones in one direction, unsorted and possibly
 * none.  Returns false at the end of the scan.
 */
static bool
read_matches(IndexScanDesc desc, bool forward)
{
	FhScan	   *scan = desc->opaque;
	FhMatches  *matches = &scan->matches;
	FhPlace		end = forward ? FH_AFTER_LAST : FH_BEFORE_FIRST;
	FhTid		from = forward ? 0 : FH_LAST_TID;
	FhOwners	owners;

	CHECK_FOR_INTERRUPTS();
	leave_matches(scan);

	if (scan->place == FH_ON_ENTRY &&
		(forward ? matches->high < FH_LAST_TID : matches->low > 0))
		from = forward ? matches->high + 1 : matches->low - 1;
	else if (scan->place != end &&
			 fh_probes_step(&scan->probes, &scan->index, forward,
							scan->place != FH_ON_ENTRY))
	{
		scan->hash = scan->probes.hashes[scan->probes.current];

		/* This must come before any page is read; see fh_append(). */
		if (!scan->probes.everything)
		{
			PredicateLockPage(desc->indexRelation, fh_predicate_page(scan->hash),
							  desc->xs_snapshot);
			fx_count_search(desc);
		}
	}
	else
	{
		scan->place = end;
		return false;
	}

	/*
	 * A caller that has come back for more of a hash is likely to want it
	 * all.
	 */
	matches->all_lists = from != 0;

	owners = fh_share_owners(&scan->index, scan->hash);
	fh_test_for_old_snapshot(&scan->index, owners, desc->xs_snapshot);
	fh_find(&scan->index, owners, scan->hash, from, forward,
			desc->ignore_killed_tuples, matches);
	fh_release_owners(owners);
	scan->place = FH_ON_ENTRY;

	return true;
}

static inline bool
step(IndexScanDesc desc, bool forward)
{
	FhScan	   *scan = desc->opaque;

	if (scan->place == FH_ON_ENTRY)
	{
		scan->current += forward ? 1 : -1;
		if (scan->current >= 0 && scan->current < scan->matches.count)
			return true;
	}

	do
	{
		if (!read_matches(desc, forward))
			return false;
	} while (scan->matches.count == 0);

	if (scan->matches.count > 1)
		fh_sort_tids(scan->matches.tids, scan->matches.count);
	scan->current = forward ? 0 : scan->matches.count - 1;
	return true;
}

/* Note that the current entry's row is dead.  Scrolling can report it twice. */
static inline void
note_dead(FhScan *scan)
{
	if (scan->dead.count < scan->matches.count)
		fh_matches_add(&scan->dead, scan->matches.tids[scan->current]);
}

/* Remember the row that was read as returned, or say false if it is already. */
static bool
is_first_return(FhScan *scan)
{
	TupleTableSlot *slot = scan->reader->slot;
	bool		isnull;
	FhVersion	row = {slot->tts_tid,
	DatumGetTransactionId(slot_getsysattr(slot, MinTransactionIdAttributeNumber, &isnull))};
	MemoryContext caller;

	for (int i = 0; scan->restarted && i < list_length(scan->returned); i++)
	{
		FhVersion  *earlier = list_nth(scan->returned, i);

		if (ItemPointerEquals(&earlier->tid, &row.tid) && earlier->xmin == row.xmin)
			return false;
	}

	caller = MemoryContextSwitchTo(scan->probes.context);
	scan->returned = lappend(scan->returned, memcpy(palloc(sizeof(row)), &row, sizeof(row)));
	MemoryContextSwitchTo(caller);
	return true;
}

static FhRowStatus
read_row(IndexScanDesc desc, FhTid tid)
{
	FhScan	   *scan = desc->opaque;

	if (scan->reader == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(scan->probes.context);

		scan->reader = fh_row_open(desc->heapRelation, desc->indexRelation);
		MemoryContextSwitchTo(caller);
	}
	return fh_row_read(scan->reader, tid, desc->xs_snapshot);
}

/* Put a row to the tests for a snapshot that is not MVCC. */
static FhRowStatus
test_dirty_row(IndexScanDesc desc, FhTid tid)
{
	FhScan	   *scan = desc->opaque;
	FhRowStatus status = read_row(desc, tid);

	/* An exclusion constraint has its own rules for when to wait. */
	if (scan->test == FH_TEST_PREDICATE)
		return status == FH_ROW_UNREADABLE ? FH_ROW_FOUND : status;

	/*
	 * The row can have a new entry by the time its inserter is done, so start
	 * over.  Our caller does not know of that, and takes a row that comes
	 * twice for a damaged index.
	 */
	if (status == FH_ROW_UNREADABLE)
	{
		fh_row_wait(scan->reader, tid, desc->xs_snapshot);
		scan->place = FH_BEFORE_FIRST;
		scan->restarted = true;
	}
	if (status == FH_ROW_FOUND &&
		!(fh_row_meets(scan->reader, desc->keyData, desc->numberOfKeys) && is_first_return(scan)))
		return FH_ROW_ABSENT;
	return status;
}

/* Does the current entry's row pass the scan's test? */
static pg_noinline bool
row_passes(IndexScanDesc desc)
{
	FhScan	   *scan = desc->opaque;
	FhTid		tid = scan->matches.tids[scan->current];
	FhRowStatus status;

	if (scan->test != FH_TEST_ALL_KEYS)
		status = test_dirty_row(desc, tid);
	else
	{
		if (scan->confirmer == NULL)
			scan->confirmer = fh_confirm_begin(&scan->probes);
		status = fh_confirm_row(scan->confirmer, tid);
	}

	/* A standby's idea of what is dead need not be its primary's. */
	if (status == FH_ROW_DEAD && !desc->xactStartedInRecovery)
		note_dead(scan);
	return status == FH_ROW_FOUND;
}

/* Return the next row from the table, of a scan that reads that in our place. */
static pg_noinline bool
get_swept_tuple(IndexScanDesc desc)
{
	FhScan	   *scan = desc->opaque;

	desc->xs_recheck = scan->test != FH_TEST_KEY;
	while (fh_sweep_next(scan->sweep, &desc->xs_heaptid))
	{
		FhTid		tid = fh_tid_pack(&desc->xs_heaptid);
		FhRowStatus status;

		if (desc->xs_recheck)
			return true;
		while ((status = read_row(desc, tid)) == FH_ROW_UNREADABLE)
			fh_row_wait(scan->reader, tid, desc->xs_snapshot);
		if (status == FH_ROW_FOUND && fh_row_meets(scan->reader, desc->keyData, desc->numberOfKeys))
			return true;
	}
	return false;
}

bool
fh_get_tuple(IndexScanDesc desc, ScanDirection direction)
{
	FhScan	   *scan = desc->opaque;
	bool		forward = !ScanDirectionIsBackward(direction);

	if (scan->place == FH_UNSTARTED)
		start_scan(desc, forward);
	else if (desc->kill_prior_tuple && scan->place == FH_ON_ENTRY)
		note_dead(scan);

	if (unlikely(scan->sweep != NULL))
		return get_swept_tuple(desc);

	do
	{
		if (!step(desc, forward))
			return false;
	} while (unlikely(scan->test != FH_TEST_NOTHING) && !row_passes(desc));

	desc->xs_heaptid = fh_tid_unpack(scan->matches.tids[scan->current]);
	desc->xs_recheck = scan->test != FH_TEST_KEY && scan->test != FH_TEST_ALL_KEYS;
	return true;
}

int64
fh_get_bitmap(IndexScanDesc desc, TIDBitmap *bitmap)
{
	FhScan	   *scan = desc->opaque;
	int64		total = 0;

	start_scan(desc, true);
	while (read_matches(desc, true))
	{
		for (int done = 0; done < scan->matches.count;)
		{
			ItemPointerData tids[256];
			int			count = 0;

			while (count < (int) lengthof(tids) && done < scan->matches.count)
				tids[count++] = fh_tid_unpack(scan->matches.tids[done++]);
			tbm_add_tuples(bitmap, tids, count, true);
		}
		total += scan->matches.count;
	}
	return total;
}
