/*-------------------------------------------------------------------------
 *
 * core.c
 *	  Handing an entry to btree's own insertion.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "base/activity.h"
#include "base/locks.h"
#include "btree/as_btree.h"
#include "btree/core.h"

typedef struct FbCoreInsert
{
	Relation	heap;
	IndexTuple	tuple;
	IndexUniqueCheck check;
	bool		unchanged;
	bool		is_unique;		/* the result */
} FbCoreInsert;

static void
insert(Relation btree, void *arg)
{
	FbCoreInsert *call = arg;

	call->is_unique = _bt_doinsert(btree, call->tuple, call->check, call->unchanged,
								   call->heap);
}

/* Insert a tuple as btree would, with aminsert's result.  No page may be locked. */
bool
fb_insert_by_core(Relation index, Relation heap, FbCache *cache, IndexTuple tuple,
				  IndexUniqueCheck check, bool unchanged)
{
	FbCoreInsert call = {heap, tuple, check, unchanged};

	fx_assert_no_page_locked();
	fx_count(FX_CACHE_MISSES, 1);
	cache->upper = 0;

	/*
	 * Before it splits a leaf, core rebuilds it in search of duplicates,
	 * unless a uniqueness check has just found none.  So when we know that
	 * there are none, we ask for the check that neither waits nor fails.  Our
	 * knowledge may be out of date, which matters only to SERIALIZABLE: the
	 * check moves the conflict test to the key's first leaf.
	 */
	if (cache->full_of_distinct && check == UNIQUE_CHECK_NO && !unchanged &&
		!IsolationIsSerializable())
		call.check = UNIQUE_CHECK_PARTIAL;
	cache->full_of_distinct = false;

	if (fb_must_call_as_btree(index))
		fb_call_as_btree(index, insert, &call);
	else
		insert(index, &call);
	return call.is_unique;
}
