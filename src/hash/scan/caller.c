/*-------------------------------------------------------------------------
 *
 * caller.c
 *	  Telling the executor's index scans from those of other callers.
 *
 * An entry has only a hash, so a scan can come across the row of another key.
 * The executor rechecks each row when the scan asks it to.  Other extensions
 * take any unique index for a btree, and never look at xs_recheck, so for them
 * the scan has to fetch and check each row itself.
 *
 * Nothing in a scan says who began it.  So once a plan is set up, we put a flag
 * on the scan keys of its index scan nodes.  A node that we miss is only slower.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/method.h"
#include "hash/scan/caller.h"
#include "nodes/nodeFuncs.h"

/* Plan walker: flag the first key of each index scan of the given FxMethod. */
static bool
flag_scan_keys(PlanState *state, void *method)
{
	if (IsA(state, IndexScanState))
	{
		IndexScanState *node = (IndexScanState *) state;

		if (node->iss_NumScanKeys > 0 && fx_method_of(node->iss_RelationDesc) == method)
			node->iss_ScanKeys[0].sk_flags |= FH_SK_CALLER_RECHECKS;
	}
	return planstate_tree_walker(state, flag_scan_keys, method);
}

/* Flag the scans that a started plan is going to make of the method's indexes. */
void
fh_flag_executor_scans(PlanState *plan, const FxMethod *method)
{
	flag_scan_keys(plan, unconstify(FxMethod *, method));
}

/*
 * Raise an error if the scan asks for index tuples, or for anything but
 * equality.  An extension that takes the index for a btree can do so.
 */
void
fh_check_scan_request(IndexScanDesc desc)
{
	const char *name = RelationGetRelationName(desc->indexRelation);

	if (desc->xs_want_itup)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("fasthash index \"%s\" cannot return its keys", name),
				 errhint("Give the extension that scans it a btree index instead.")));

	for (int i = 0; i < desc->numberOfKeys; i++)
	{
		ScanKey		key = &desc->keyData[i];

		if ((key->sk_flags & SK_ROW_HEADER) ||
			(!(key->sk_flags & SK_ISNULL) && key->sk_strategy != FX_EQUAL_STRATEGY))
			ereport(ERROR,
					(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					 errmsg("fasthash index \"%s\" can be searched only for equal keys", name),
					 errhint("Give the extension that scans it a btree index instead.")));
	}
}
