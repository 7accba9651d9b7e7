/*-------------------------------------------------------------------------
 *
 * verify.c
 *	  Checking a fasthash index, for fasthash_verify().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "hash/bucket/announce.h"
#include "hash/bucket/lookup.h"
#include "hash/check/survey.h"
#include "hash/format/key.h"
#include "hash/format/sort.h"
#include "hash/storage/link.h"
#include "hash/storage/meta.h"
#include "hash/storage/page.h"
#include "hash/verify.h"

typedef struct FhVerifier
{
	FhIndex		index;
	uint32		hash;			/* that of matches; at first none */
	FhMatches	matches;		/* sorted */
	BlockNumber block;			/* their bucket's */

	/* A ring of the rows whose buckets are being read. */
	int			oldest;
	int			nqueued;
	FhEntry		queue[FX_MAX_ANNOUNCED];
} FhVerifier;

/* Check every invariant of the format.  See FxMethod.verify_pages. */
void *
fh_verify_pages(Relation heap, Relation index)
{
	FhVerifier *verifier = palloc0(sizeof(FhVerifier));
	FhSurvey	survey;

	fh_open(&verifier->index, index, heap);
	fh_check_row_shape(&verifier->index);
	fh_survey(&verifier->index, &survey);
	fh_matches_init(&verifier->matches);

	return verifier;
}

/* Look a visible row up as a query would, so that an entry that is wrongly marked dead shows too. */
static void
look_up(FhVerifier *verifier, Snapshot snapshot, uint32 hash, ItemPointer pointer)
{
	FhIndex    *index = &verifier->index;
	FhMatches  *matches = &verifier->matches;
	FhTid		tid = fh_tid_pack(pointer);

	if (hash != verifier->hash || tid < matches->low || tid > matches->high)
	{
		FhOwners	owners = fh_share_owners(index, hash);

		verifier->hash = hash;
		verifier->block = BufferGetBlockNumber(owners.bucket);
		fh_find(index, owners, hash, tid, true, !TransactionStartedDuringRecovery(), matches);
		fh_test_for_old_snapshot(index, owners, snapshot);
		fh_release_owners(owners);
		fh_sort_tids(matches->tids, matches->count);
	}

	if (!fh_tids_contain(matches->tids, matches->count, tid))
		fh_corrupt(index, verifier->block, "The bucket has no live entry for row (%u,%u) of table \"%s\".",
				   ItemPointerGetBlockNumber(pointer), ItemPointerGetOffsetNumber(pointer),
				   RelationGetRelationName(index->heap));
}

/* Look up the oldest of the queued rows, until no more than keep are left. */
static void
shorten_queue(FhVerifier *verifier, Snapshot snapshot, int keep)
{
	for (; verifier->nqueued > keep; verifier->nqueued--)
	{
		FhEntry    *row = &verifier->queue[verifier->oldest];

		look_up(verifier, snapshot, row->hash, &row->tid);
		verifier->oldest = (verifier->oldest + 1) % FX_MAX_ANNOUNCED;
	}
}

/* See FxMethod.verify_row.  A row whose bucket has to be read waits for some others. */
void
fh_verify_row(void *state, Snapshot snapshot, ItemPointer pointer, Datum *values, bool *isnull)
{
	FhVerifier *verifier = state;
	FhIndex    *index = &verifier->index;
	uint32		hash = fh_hash_key(index->rel, fh_hashing(&index->state->meta), values, isnull);
	int			distance = fx_should_announce() ? fx_announce_distance(index->rel) : 0;

	if (distance > 0 && fh_announce_owners(index, hash))
	{
		shorten_queue(verifier, snapshot, distance - 1);
		verifier->queue[(verifier->oldest + verifier->nqueued++) % FX_MAX_ANNOUNCED] =
			fh_make_entry(hash, fh_tid_pack(pointer));
	}
	else
		look_up(verifier, snapshot, hash, pointer);
}

/* See FxMethod.finish_rows. */
void
fh_finish_verifying_rows(void *state, Snapshot snapshot)
{
	shorten_queue(state, snapshot, 0);
}
