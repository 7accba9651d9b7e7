/*-------------------------------------------------------------------------
 *
 * handler.c
 *	  The fastbtree access method: btree's callbacks, a few of them wrapped.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "batch/flush.h"
#include "btree/accelerate.h"
#include "btree/arbiter.h"
#include "btree/as_btree.h"
#include "btree/batch.h"
#include "btree/fastbtree.h"
#include "btree/insert.h"
#include "btree/state.h"
#include "btree/verify.h"
#include "utils/fmgroids.h"

typedef struct FbBuild
{
	Relation	heap;
	IndexInfo  *info;
	IndexBuildResult *result;
} FbBuild;

static IndexAmRoutine routine;

static void
build_as_btree(Relation btree, void *arg)
{
	FbBuild    *build = arg;

	build->result = btbuild(build->heap, btree, build->info);
}

static IndexBuildResult *
fb_build(Relation heap, Relation index, IndexInfo *info)
{
	FbBuild		build = {heap, info};

	fx_state_reset(index);
	fx_check_new_index(heap, index, info);
	fb_call_as_btree(index, build_as_btree, &build);

	return build.result;
}

static IndexBulkDeleteResult *
fb_bulk_delete(IndexVacuumInfo *info, IndexBulkDeleteResult *stats,
			   IndexBulkDeleteCallback callback, void *callback_state)
{
	fx_flush_if_pending(&fb_state(info->index)->base, FX_FLUSH_READ);
	return btbulkdelete(info, stats, callback, callback_state);
}

static CompareType
fb_translate_strategy(StrategyNumber strategy, Oid family)
{
	return fb_family_overlaps_btree(family) ? COMPARE_INVALID : bttranslatestrategy(strategy, family);
}

const FxMethod fb_method = {
	.name = "fastbtree",
	.model = BTREE_AM_OID,
	.build = fb_build,
	.insert = fb_insert,
	.state_size = sizeof(FbState),
	.batch_ops = &fb_batch_ops,
	.describe = fb_describe_index,
	.verify_pages = fb_verify_pages,
	.verify_row = fb_verify_row,
};

PG_FUNCTION_INFO_V1(fastbtree_handler);

Datum
fastbtree_handler(PG_FUNCTION_ARGS)
{
	FX_RETURN_ROUTINE(routine);
}

static void
fill_routine(void)
{
	routine = *GetIndexAmRoutine(F_BTHANDLER);

	/* Needed to declare name_ops, whose keys are stored as cstring. */
	routine.amstorage = true;

	routine.ambuild = fb_build;
	routine.aminsert = fb_insert;
	routine.amrescan = fb_rescan;
	routine.amgettuple = fb_get_tuple;
	routine.ambulkdelete = fb_bulk_delete;
	FX_SET_SINCE_18(routine.amtranslatestrategy, fb_translate_strategy);

	/*
	 * Workers open the index as what it is, which btree's build refuses
	 * before 18.
	 */
	FX_SET_SINCE_17(routine.amcanbuildparallel, FX_CORE_BUILDS_ANY_METHOD_AS_BTREE);
}

void
fb_init(void)
{
	fill_routine();
	fb_as_btree_init();
	fb_accelerate_init();
}
