/*-------------------------------------------------------------------------
 *
 * handler.c
 *	  The fasthash access method's description.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/method.h"
#include "catalog/pg_am.h"
#include "commands/vacuum.h"
#include "hash/batch.h"
#include "hash/build/build.h"
#include "hash/format/key.h"
#include "hash/handler.h"
#include "hash/insert.h"
#include "hash/options.h"
#include "hash/planner.h"
#include "hash/scan.h"
#include "hash/scan/caller.h"
#include "hash/scan/recheck.h"
#include "hash/vacuum.h"
#include "hash/validate.h"
#include "hash/verify.h"

const FxMethod fh_method = {
	.name = "fasthash",
	.model = HASH_AM_OID,
	.build = fh_build,
	.insert = fh_insert,
	.state_size = sizeof(FhState),
	.batch_ops = &fh_batch_ops,
	.describe = fh_describe_index,
	.verify_pages = fh_verify_pages,
	.verify_row = fh_verify_row,
	.finish_rows = fh_finish_verifying_rows,
};

/* Has this backend asked for the routine, as it does to open an index? */
static bool routine_in_use = false;

PG_FUNCTION_INFO_V1(fasthash_handler);

/*
 * Adjust a query's scans of fasthash indexes, just after ExecutorStart: flag
 * those that the executor rechecks, and speed up the rechecks of long arrays.
 * scans_before is the value that fh_scans_begun had before ExecutorStart.
 */
void
fh_prepare_plan(QueryDesc *query, uint64 scans_before)
{
	if (routine_in_use)
		fh_flag_executor_scans(query->planstate, &fh_method);

	/* Bitmap scans alone begin while their plan is set up. */
	if (unlikely(fh_scans_begun != scans_before))
		fh_replace_rechecks(query);
}

static CompareType
translate_strategy(StrategyNumber strategy, Oid opfamily)
{
	return strategy == FX_EQUAL_STRATEGY ? COMPARE_EQ : COMPARE_INVALID;
}

static StrategyNumber
translate_comparison(CompareType comparison, Oid opfamily)
{
	return comparison == COMPARE_EQ ? FX_EQUAL_STRATEGY : InvalidStrategy;
}

static IndexAmRoutine routine = {
	.type = T_IndexAmRoutine,
	.amstrategies = FX_EQUAL_STRATEGY,
	.amsupport = FH_SEEDED_HASH_PROC,
	.amcanbackward = true,
	.amcanunique = true,
	.amcanmulticol = true,
	.amsearcharray = true,
	.amsearchnulls = true,
	.ampredlocks = true,
	.amparallelvacuumoptions = VACUUM_OPTION_PARALLEL_BULKDEL,

	.ambuild = fh_build,
	.ambuildempty = fh_build_empty,
	.ambuildphasename = fh_build_phase_name,
	.aminsert = fh_insert,
	.ambulkdelete = fh_bulk_delete,
	.amvacuumcleanup = fh_vacuum_cleanup,
	.amcostestimate = fh_cost_estimate,
	.amoptions = fh_parse_options,
	.amvalidate = fh_validate,
	.ambeginscan = fh_begin_scan,
	.amrescan = fh_rescan,
	.amgettuple = fh_get_tuple,
	.amgetbitmap = fh_get_bitmap,
	.amendscan = fh_end_scan,
};

Datum
fasthash_handler(PG_FUNCTION_ARGS)
{
	FX_SET_SINCE_17(routine.amcanbuildparallel, true);
	FX_SET_SINCE_18(routine.amconsistentequality, true);
	FX_SET_SINCE_18(routine.amtranslatestrategy, translate_strategy);
	FX_SET_SINCE_18(routine.amtranslatecmptype, translate_comparison);
	routine_in_use = true;
	FX_RETURN_ROUTINE(routine);
}
