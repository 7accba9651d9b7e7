/*-------------------------------------------------------------------------
 *
 * unique.c
 *	  Keeping keys unique.  The index has only hashes, so keys come from the table.
 *
 * Comparing keys can run user code and read TOAST tables, so it is never done
 * under a buffer lock.  An insert notes under the lock which rows of its hash
 * are alive, compares without it, and goes round again until each of them is
 * known to have another key.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/liveness.h"
#include "hash/bucket/buffer.h"
#include "hash/bucket/lookup.h"
#include "hash/bucket/posting.h"
#include "hash/format/sort.h"
#include "hash/rows/row.h"
#include "hash/rows/unique.h"
#include "hash/storage/link.h"
#include "storage/predicate.h"
#include "utils/snapmgr.h"

/* Rows to look up under one lock.  Any others are looked up without it. */
#define MAX_FETCHES		16

typedef struct FhInsertCheck
{
	FhIndex    *index;
	const FhEntry *entry;
	Datum	   *values;
	bool	   *isnull;
	IndexUniqueCheck mode;
	FhRowReader *reader;		/* opened at first need */
	FhMatches	candidates;		/* rows with our hash that may be alive */
	FhMatches	cleared;		/* those that are not, or have another key */
	FhMatches	dead;			/* those to mark dead; both lists are sorted */
} FhInsertCheck;

typedef enum FhVerdict
{
	FH_LOOK_AGAIN,
	FH_MAYBE_DUPLICATE,			/* and the caller is to find out later */
	FH_OWN_ROW_DEAD
} FhVerdict;

/*
 * May we report a possible duplicate without having found one?  A deferred
 * constraint checks again later, but an upsert would retry for ever.
 */
static bool
may_skip_comparison(const FhInsertCheck *check)
{
	return check->mode == UNIQUE_CHECK_PARTIAL && !check->index->rel->rd_index->indimmediate;
}

/*
 * Add to the candidates those rows of one fh_find() that are not known to be
 * gone or to have another key, and mark the dead ones.  Only the dead remain
 * in found.  The caller holds the owners.
 */
static void
classify_matches(FhInsertCheck *check, FhOwners owners, FhMatches *found, FxLivenessCheck *liveness)
{
	int			ndead = 0;

	for (int i = 0; i < found->count; i++)
	{
		FhTid		tid = found->tids[i];
		FxLiveness	status;

		if (fh_tids_contain(check->dead.tids, check->dead.count, tid))
			status = FX_ROW_DEAD;
		else if (tid == fh_tid_pack(&check->entry->tid) ||
				 fh_tids_contain(check->cleared.tids, check->cleared.count, tid))
			continue;
		else
			status = fx_check_liveness(liveness, fh_tid_unpack(tid));

		if (status == FX_ROW_DEAD)
			found->tids[ndead++] = tid;
		else if (status != FX_ROW_GONE)
			fh_matches_add(&check->candidates, tid);

		/* One live row almost always settles a deferred check. */
		if (status == FX_ROW_LIVE && may_skip_comparison(check))
			liveness->fetches_left = 0;
	}

	found->count = ndead;
	if (ndead > 0)
	{
		fh_sort_tids(found->tids, ndead);
		fh_mark_dead(check->index, owners, check->entry->hash, found->tids, ndead);
	}
}

/*
 * List the rows that may have our key.  The caller holds the hash's owners,
 * the first of them exclusively, and keeps them.
 *
 * Returns false if the key is deferred, and there are too many rows to be worth it.
 */
static bool
find_candidates(FhInsertCheck *check, FhOwners owners)
{
	FhIndex    *index = check->index;
	uint32		hash = check->entry->hash;
	FxLivenessCheck liveness = {index->heap, MAX_FETCHES};
	FhMatches	found;
	FhTid		from = 0;

	fx_assert_page_locked(fh_first_owner(owners), BUFFER_LOCK_EXCLUSIVE);
	/* If an entry has gone, its TID can have come back with another key. */
	if (!fh_matches_are_current(&check->cleared, owners))
		check->cleared.count = check->dead.count = 0;

	check->candidates.count = 0;
	fh_matches_init(&found);
	do
	{
		fh_find(index, owners, hash, from, true, true, &found);
		if (unlikely(found.count > 0))
			classify_matches(check, owners, &found, &liveness);
		from = found.high + 1;
	} while (found.high < FH_LAST_TID && !(check->candidates.count > 0 && may_skip_comparison(check)));
	fx_end_liveness_check(&liveness);

	check->cleared.bucket = found.bucket;
	check->cleared.buffer_page = found.buffer_page;
	return found.high == FH_LAST_TID;
}

/*
 * Report that our key is taken, unless our own row is dead by now, as it can
 * be in a concurrent build.
 */
static void
report_duplicate(const FhInsertCheck *check)
{
	Relation	index = check->index->rel;
	ItemPointerData own = check->entry->tid;
	char	   *key;

	if (!table_index_fetch_tuple_check(check->index->heap, &own, SnapshotSelf, NULL))
		return;

	/* If we have read that the key is free, this is a serialization failure. */
	CheckForSerializableConflictIn(index, NULL, fh_predicate_page(check->entry->hash));

	key = BuildIndexValueDescription(index, check->values, check->isnull);
	ereport(ERROR,
			(errcode(ERRCODE_UNIQUE_VIOLATION),
			 errmsg("duplicate key value violates unique constraint \"%s\"",
					RelationGetRelationName(index)),
			 key ? errdetail("Key %s already exists.", key) : 0,
			 errtableconstraint(check->index->heap, RelationGetRelationName(index))));
}

/*
 * Compare the candidates' keys with ours.  This raises the error for a
 * duplicate, or waits for a transaction whose outcome decides.  No page may be
 * locked.
 */
static FhVerdict
compare_candidates(FhInsertCheck *check)
{
	if (check->reader == NULL)
		check->reader = fh_row_open(check->index->heap, check->index->rel);

	for (int i = 0; i < check->candidates.count; i++)
	{
		FhTid		tid = check->candidates.tids[i];
		SnapshotData dirty;
		FhRowStatus status;

		CHECK_FOR_INTERRUPTS();
		InitDirtySnapshot(dirty);
		status = fh_row_read(check->reader, tid, &dirty);

		if (status == FH_ROW_DEAD)
			fh_matches_add(&check->dead, tid);
		else if (status == FH_ROW_ABSENT ||
				 (status == FH_ROW_FOUND &&
				  !fh_row_has_key(check->reader, check->values, check->isnull)))
			fh_matches_add(&check->cleared, tid);
		else if (check->mode == UNIQUE_CHECK_PARTIAL)
			return FH_MAYBE_DUPLICATE;
		else if (TransactionIdIsValid(dirty.xmin) || TransactionIdIsValid(dirty.xmax))
		{
			fh_row_wait(check->reader, tid, &dirty);
			break;
		}
		else
		{
			report_duplicate(check);
			return FH_OWN_ROW_DEAD;
		}
	}

	fh_sort_tids(check->cleared.tids, check->cleared.count);
	fh_sort_tids(check->dead.tids, check->dead.count);
	return FH_LOOK_AGAIN;
}

/*
 * Check an entry's key as mode asks, and insert the entry unless mode is
 * UNIQUE_CHECK_EXISTING.  Returns false if the key may be a duplicate, which
 * only UNIQUE_CHECK_PARTIAL allows.
 *
 * No page may be locked, and none is on return.  This leaks memory in the
 * current context.
 */
bool
fh_insert_unique(FhIndex *index, const FhEntry *entry, Datum *values,
				 bool *isnull, IndexUniqueCheck mode)
{
	FhInsertCheck check = {index, entry, values, isnull, mode};
	FhVerdict	verdict = FH_LOOK_AGAIN;
	FhOwners	owners;
	bool		buffered = fh_has_buffer(&index->state->meta);

	fh_matches_init(&check.candidates);
	fh_matches_init(&check.cleared);
	fh_matches_init(&check.dead);
	for (;;)
	{
		owners = fh_lock_owners(index, entry->hash, BUFFER_LOCK_EXCLUSIVE, BUFFER_LOCK_SHARE);
		if (verdict != FH_LOOK_AGAIN || fh_key_is_exempt(index->rel, isnull))
			break;

		/*
		 * A deferred key may have very many rows until it is checked.  Do not
		 * compare with each of them at every insert.
		 */
		if (!find_candidates(&check, owners))
		{
			verdict = FH_MAYBE_DUPLICATE;
			break;
		}
		if (check.candidates.count == 0)
			break;
		fh_release_owners(owners);
		verdict = compare_candidates(&check);
	}

	/*
	 * We keep the exclusive lock under which we last looked, so of two
	 * writers of one key, the second finds the entry of the first.
	 */
	if (buffered)
		fx_release_page(owners.bucket);
	if (mode != UNIQUE_CHECK_EXISTING)
		fh_append_to_target(index, fh_first_owner(owners), buffered, entry, 1);
	fx_release_page(fh_first_owner(owners));

	if (check.reader)
		fh_row_close(check.reader);
	return verdict != FH_MAYBE_DUPLICATE;
}
