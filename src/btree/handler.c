/*-------------------------------------------------------------------------
 *
 * handler.c
 *	  The fastbtree access method: btree's callbacks, a few of them wrapped.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "btree/disguise.h"
#include "btree/fastbtree.h"
#include "utils/fmgrprotos.h"

static IndexBuildResult *
fb_build(Relation heap, Relation index, struct IndexInfo *info)
{
	FbDisguise	disguise;
	Relation	btree;
	IndexBuildResult *result;

	fx_state_reset(index);
	fx_advise_on_new_index(heap, index, info);

	btree = fb_disguise_begin(&disguise, index);
	PG_TRY();
	{
		result = btbuild(heap, btree, info);
	}
	PG_FINALLY();
	{
		fb_disguise_end(&disguise);
	}
	PG_END_TRY();

	return result;
}

/* Every scan comes through here before it reads its first page. */
static void
fb_rescan(IndexScanDesc scan, ScanKey keys, int nkeys, ScanKey orderbys,
		  int norderbys)
{
	fx_batch_flush(&fb_state(scan->indexRelation)->base);
	btrescan(scan, keys, nkeys, orderbys, norderbys);
}

static IndexBulkDeleteResult *
fb_bulk_delete(IndexVacuumInfo *info, IndexBulkDeleteResult *stats,
			   IndexBulkDeleteCallback callback, void *callback_state)
{
	fx_batch_flush(&fb_state(info->index)->base);
	return btbulkdelete(info, stats, callback, callback_state);
}

#if PG_VERSION_NUM >= 180000
static CompareType
fb_translate_strategy(StrategyNumber strategy, Oid family)
{
	return fb_family_is_silent(family) ? COMPARE_INVALID : bttranslatestrategy(strategy, family);
}
#endif

const FxMethod fb_method = {
	.name = "fastbtree",
	.model = BTREE_AM_OID,
	.build = fb_build,
};

PG_FUNCTION_INFO_V1(fastbtree_handler);

Datum
fastbtree_handler(PG_FUNCTION_ARGS)
{
	IndexAmRoutine *routine = (IndexAmRoutine *) DatumGetPointer(bthandler(fcinfo));

	/* Needed to declare name_ops, whose keys are stored as cstring. */
	routine->amstorage = true;

	routine->ambuild = fb_build;
	routine->aminsert = fb_insert;
	routine->amrescan = fb_rescan;
	routine->ambulkdelete = fb_bulk_delete;
#if PG_VERSION_NUM / 10000 == 17
	/* The workers would open the index undisguised, and refuse it. */
	routine->amcanbuildparallel = false;
#endif
#if PG_VERSION_NUM >= 180000
	routine->amtranslatestrategy = fb_translate_strategy;
#endif

	PG_RETURN_POINTER(routine);
}

void
fb_init(void)
{
	fx_method_register(&fb_method);
	fb_insert_init();
	fb_planner_init();
}
