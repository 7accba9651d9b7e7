/*-------------------------------------------------------------------------
 *
 * liveness.c
 *	  Asking the table whether rows stand in the way of a unique key.
 *
 * This is done under the lock of an index page, which holds interrupts off and
 * keeps other sessions waiting.  So each lock has a limit on its fetches.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/announce.h"
#include "base/liveness.h"
#include "compat/compat.h"
#include "utils/snapmgr.h"

/* Look for a version of the row that a dirty snapshot sees.  This runs no user code. */
FxLiveness
fx_check_liveness(FxLivenessCheck *check, ItemPointerData tid)
{
	SnapshotData dirty;
	bool		again = false;
	bool		dead = false;

	if (check->fetches_left == 0)
		return FX_ROW_NOT_FETCHED;
	check->fetches_left--;

	if (check->fetch == NULL)
	{
		fx_table_visits++;
		check->slot = table_slot_create(check->heap, NULL);
		check->fetch = table_index_fetch_begin(check->heap, SO_NONE);
	}

	InitDirtySnapshot(dirty);
	if (table_index_fetch_tuple(check->fetch, &tid, &dirty, check->slot, &again, &dead))
		return FX_ROW_LIVE;
	return dead ? FX_ROW_DEAD : FX_ROW_GONE;
}

/* Let go of the table's page. */
void
fx_end_liveness_check(FxLivenessCheck *check)
{
	if (check->fetch != NULL)
	{
		table_index_fetch_end(check->fetch);
		ExecDropSingleTupleTableSlot(check->slot);
		check->fetch = NULL;
	}
}
