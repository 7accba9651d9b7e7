/*-------------------------------------------------------------------------
 *
 * verify.c
 *	  Checking a fasthash index, for fasthash_verify().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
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

/*
 * Look a visible row up as a query would, so that an entry that is wrongly
 * marked dead shows too.  See FxMethod.verify_row.
 */
void
fh_verify_row(void *state, Snapshot snapshot, ItemPointer pointer, Datum *values, bool *isnull)
{
	FhVerifier *verifier = state;
	FhIndex    *index = &verifier->index;
	FhMatches  *matches = &verifier->matches;
	FhTid		tid = fh_tid_pack(pointer);
	uint32		hash = fh_hash_key(index->rel, fh_hashing(&index->state->meta), values, isnull);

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
