/*-------------------------------------------------------------------------
 *
 * arbiter.c
 *	  Looking for an upsert's key, so that its insertion needs no second descent.
 *
 * ON CONFLICT scans its arbiter for each row's key, under a dirty snapshot.  Core's
 * scan forgets its leaf when it finds nothing.  So while the keys turn out to be new,
 * we descend in its place, and leave the leaf in the insert cache.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/activity.h"
#include "btree/arbiter.h"
#include "btree/form.h"
#include "btree/insert.h"
#include "btree/search.h"
#include "btree/state.h"
#include "catalog/pg_am.h"

/* Fill in the index's columns from a scan, or return false unless that is for one whole, short key. */
static bool
get_key(IndexScanDesc scan, Datum *values, bool *isnull)
{
	Relation	index = scan->indexRelation;

	if (scan->numberOfKeys != IndexRelationGetNumberOfKeyAttributes(index))
		return false;

	for (int i = 0; i < IndexRelationGetNumberOfAttributes(index); i++)
	{
		ScanKey		key = &scan->keyData[i];

		values[i] = (Datum) 0;
		isnull[i] = i >= scan->numberOfKeys;
		if (isnull[i])
			continue;

		/* btree keeps flags of its own in the high bits. */
		if (key->sk_attno != i + 1 || key->sk_strategy != BTEqualStrategyNumber ||
			(key->sk_flags & PG_UINT16_MAX) != 0 || OidIsValid(key->sk_subtype))
			return false;
		values[i] = key->sk_argument;
	}
	return fb_values_are_short(index, values, isnull);
}

/* Given the first leaf that could hold a tuple's key, is the key nowhere in the index? */
static bool
leaf_lacks_key(Relation index, const FbOrder *order, IndexTuple tuple, Page page)
{
	int			place = fb_find_key(index, order, tuple, page);

	if (place <= PageGetMaxOffsetNumber(page))
		return fb_compare_with_entry(index, order, tuple, fb_page_tuple(page, place), true) != 0;
	return P_RIGHTMOST(BTPageGetOpaque(page)) ||
		fb_compare_with_pivot(index, order, tuple, fb_page_tuple(page, P_HIKEY)) < 0;
}

/* Is a scan that has not begun sure to find nothing? */
static pg_noinline bool
finds_nothing(IndexScanDesc scan)
{
	Relation	index = scan->indexRelation;
	FbState    *state = fb_state(index);
	Datum		values[INDEX_MAX_KEYS];
	bool		isnull[INDEX_MAX_KEYS];
	FbSmallTuple small;
	IndexTuple	tuple;
	Buffer		buffer;
	bool		absent = false;

	if (!state->expects_new_key || (index->rd_rel->relam == BTREE_AM_OID && !fb_accelerate_btree) ||
		!get_key(scan, values, isnull))
		return false;

	tuple = fb_form_tuple(index, values, isnull, &small);
	buffer = fb_try_descent(index, &state->order, tuple, true, 0);
	if (BufferIsValid(buffer))
	{
		absent = leaf_lacks_key(index, &state->order, tuple, BufferGetPage(buffer));
		if (absent)
			fb_cache_note_descent(&state->cache, buffer);
		_bt_relbuf(index, buffer);
	}
	if (tuple != &small.header)
		pfree(tuple);

	state->expects_new_key = absent;
	return absent;
}

/* The amgettuple callback.  A dirty snapshot takes no predicate locks, so we need none. */
bool
fb_get_tuple(IndexScanDesc scan, ScanDirection direction)
{
	if (unlikely(scan->xs_snapshot->snapshot_type == SNAPSHOT_DIRTY) &&
		!BTScanPosIsValid(((BTScanOpaque) scan->opaque)->currPos) && finds_nothing(scan))
	{
		fx_count_search(scan);
		fx_count(FX_DESCENTS_SAVED, 1);
		return false;
	}
	return btgettuple(scan, direction);
}
