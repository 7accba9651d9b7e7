/*-------------------------------------------------------------------------
 *
 * scan.c
 *	  Index and bitmap scans.
 *
 * A scan returns entries in order of hash and then TID, and keeps its place by
 * those values alone.  Between calls it holds no lock and no pin, and whatever
 * has moved meanwhile, it repeats nothing and misses nothing.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/handler.h"
#include "hash/probe.h"
#include "hash/unique.h"
#include "shared/batch.h"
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
	FH_TEST_PREDICATE,
	FH_TEST_KEY					/* and the predicate */
} FhRowTest;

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
} FhScan;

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
	desc->opaque = scan;

	return desc;
}

static pg_noinline void
mark_dead(FhScan *scan)
{
	Buffer		bucket;

	fh_sort_tids(scan->dead.tids, scan->dead.count);
	bucket = fh_lock_bucket(&scan->index, scan->hash, BUFFER_LOCK_SHARE);
	if (fh_matches_are_current(&scan->matches, bucket))
		fh_mark_dead(&scan->index, bucket, scan->hash, scan->dead.tids, scan->dead.count);
	UnlockReleaseBuffer(bucket);
	scan->dead.count = 0;
}

/* Pass on what we have learnt about the current matches. */
static inline void
leave_matches(FhScan *scan)
{
	if (unlikely(scan->dead.count > 0))
		mark_dead(scan);
}

void
fh_rescan(IndexScanDesc desc, ScanKey keys, int nkeys, ScanKey orderbys, int norderbys)
{
	FhScan	   *scan = desc->opaque;

	leave_matches(scan);
	if (keys && desc->numberOfKeys > 0)
		memmove(desc->keyData, keys, desc->numberOfKeys * sizeof(ScanKeyData));
	scan->place = FH_UNSTARTED;
}

void
fh_end_scan(IndexScanDesc desc)
{
	FhScan	   *scan = desc->opaque;

	leave_matches(scan);
	if (scan->reader)
		fh_row_close(scan->reader);
	fh_probes_release(&scan->probes);
	fh_matches_release(&scan->matches);
	fh_matches_release(&scan->dead);
	pfree(scan);
}

/*
 * Scans with a dirty snapshot cannot be left to the caller's recheck.  Logical
 * replication takes the first row that a unique index gives it.  An exclusion
 * constraint rechecks the key, but not the index's predicate, although a TID
 * can have passed to another row since we read it.
 */
static FhRowTest
choose_row_test(IndexScanDesc desc)
{
	Relation	rel = desc->indexRelation;

	if (likely(IsMVCCSnapshot(desc->xs_snapshot)) || desc->heapRelation == NULL)
		return FH_TEST_NOTHING;
	if (!rel->rd_index->indisunique)
		return heap_attisnull(rel->rd_indextuple, Anum_pg_index_indpred, NULL) ?
			FH_TEST_NOTHING : FH_TEST_PREDICATE;

	/* Only the executor passes such keys, and it rechecks. */
	for (int i = 0; i < desc->numberOfKeys; i++)
	{
		if (desc->keyData[i].sk_flags & (SK_SEARCHARRAY | SK_SEARCHNOTNULL))
			return FH_TEST_NOTHING;
	}
	return FH_TEST_KEY;
}

static void
start_scan(IndexScanDesc desc, bool forward)
{
	FhScan	   *scan = desc->opaque;

	fx_batch_flush(&scan->index.state->base);
	fh_probes_compute(&scan->probes, &scan->index);
	scan->test = choose_row_test(desc);
	scan->place = forward ? FH_BEFORE_FIRST : FH_AFTER_LAST;

	if (scan->probes.everything)
	{
		PredicateLockRelation(desc->indexRelation, desc->xs_snapshot);
		fx_count_search(desc);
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
	Buffer		bucket;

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

	bucket = fh_lock_bucket(&scan->index, scan->hash, BUFFER_LOCK_SHARE);
	fx_test_for_old_snapshot(desc->xs_snapshot, desc->indexRelation, bucket);
	fh_find(&scan->index, bucket, scan->hash, from, forward,
			desc->ignore_killed_tuples, matches);
	UnlockReleaseBuffer(bucket);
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

/* Does the current entry's row pass the scan's test? */
static pg_noinline bool
row_passes(IndexScanDesc desc)
{
	FhScan	   *scan = desc->opaque;
	FhTid		tid = scan->matches.tids[scan->current];
	FhRowStatus status;

	if (scan->reader == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(scan->probes.context);

		scan->reader = fh_row_open(desc->heapRelation, desc->indexRelation);
		MemoryContextSwitchTo(caller);
	}

	status = fh_row_read(scan->reader, tid, desc->xs_snapshot);
	if (status == FH_ROW_UNREADABLE)
	{
		/* An exclusion constraint has its own rules for when to wait. */
		if (scan->test == FH_TEST_PREDICATE)
			return true;

		/*
		 * The row can have a new entry by the time its inserter is done.  So
		 * start over, as the callers with a dirty snapshot do after a wait.
		 */
		fh_row_wait(scan->reader, tid, desc->xs_snapshot);
		scan->place = FH_BEFORE_FIRST;
	}
	if (status == FH_ROW_DEAD && !desc->xactStartedInRecovery)
		fh_matches_add(&scan->dead, tid);
	return status == FH_ROW_FOUND &&
		(scan->test == FH_TEST_PREDICATE ||
		 fh_row_meets(scan->reader, desc->keyData, desc->numberOfKeys));
}

bool
fh_get_tuple(IndexScanDesc desc, ScanDirection direction)
{
	FhScan	   *scan = desc->opaque;
	bool		forward = !ScanDirectionIsBackward(direction);

	/* Scrolling to and fro can report an entry more than once. */
	if (scan->place == FH_UNSTARTED)
		start_scan(desc, forward);
	else if (desc->kill_prior_tuple && scan->place == FH_ON_ENTRY &&
			 scan->dead.count < scan->matches.count)
		fh_matches_add(&scan->dead, scan->matches.tids[scan->current]);

	do
	{
		if (!step(desc, forward))
			return false;
	} while (unlikely(scan->test != FH_TEST_NOTHING) && !row_passes(desc));

	desc->xs_heaptid = fh_tid_unpack(scan->matches.tids[scan->current]);
	desc->xs_recheck = scan->test != FH_TEST_KEY;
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
