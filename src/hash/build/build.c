/*-------------------------------------------------------------------------
 *
 * build.c
 *	  Building an index: the callbacks, which take it through its phases.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/extension.h"
#include "base/method.h"
#include "base/state.h"
#include "commands/progress.h"
#include "common/pg_prng.h"
#include "hash/bucket/split.h"
#include "hash/build/build.h"
#include "hash/build/collect.h"
#include "hash/build/load.h"
#include "hash/build/parallel.h"
#include "hash/storage/index.h"
#include "miscadmin.h"
#include "opclass/rowshape.h"
#include "pgstat.h"

int			fh_debug_seed = 0;
int			fh_debug_buffer_pages = 0;
bool		fh_debug_pack = true;
int			fh_debug_group_shift = FH_MAX_GROUP_SHIFT;

/* ambuildphasename: name a phase for pg_stat_progress_create_index. */
char *
fh_build_phase_name(int64 phase)
{
	switch (phase)
	{
		case PROGRESS_CREATEIDX_SUBPHASE_INITIALIZE:
			return "initializing";
		case FH_PHASE_SCAN:
			return "scanning table";
		case FH_PHASE_SORT:
			return "sorting entries";
		case FH_PHASE_POSTINGS:
			return "writing repeated keys";
		case FH_PHASE_BUCKETS:
			return "writing buckets";
		default:
			return NULL;
	}
}

/*
 * Is a new index to be packed?  Not before the extension is updated, as a standby
 * may still have a library that cannot read it.
 */
static bool
may_pack(void)
{
	FxExtension extension;

	return fh_debug_pack && !(fx_find_extension(&extension) && extension.before_1_2);
}

/*
 * Fill in those fields of a new index's metapage that do not depend on its
 * entries.  The seed is random, so nobody can tell which keys will share a
 * hash or a bucket.  This locks any row types of the keys until commit.
 */
static void
begin_meta(FhMeta *meta, Relation index)
{
	const FhOptions *options = (const FhOptions *) index->rd_options;

	memset(meta, 0, sizeof(FhMeta));
	meta->magic = FH_MAGIC;
	meta->version = FH_VERSION;
	meta->seed = fh_debug_seed ? (uint32) fh_debug_seed : pg_prng_uint32(&pg_global_prng_state);
	meta->seeded_columns = fh_choose_seeded_columns(index);
	meta->features = meta->seeded_columns != 0 ? FH_FEATURE_SEEDED : 0;
	if (may_pack())
		meta->features |= FH_FEATURE_PACKED;
	meta->row_shape = fx_lock_row_shape(index);
	meta->extras = meta->row_shape != 0 ? FH_EXTRA_ROW_SHAPE : 0;
	meta->group_shift = fh_debug_group_shift;

	/* The loader adds what the number of buckets calls for. */
	meta->nbuffers = fh_debug_buffer_pages;
	if (meta->nbuffers == 0 && options && options->write_buffer)
		meta->nbuffers = FH_FIRST_BUFFER_PAGES;
	if (fh_has_buffer(meta))
		meta->features |= FH_FEATURE_BUFFER;
}

/* An FhEntrySink that adds to a spool. */
static void
spool_entries(void *spool, const FhEntry *entries, int count)
{
	fh_spool_add(spool, entries, count);
}

/* ambuild: scan the table, sort the entries, and write the index. */
IndexBuildResult *
fh_build(Relation heap, Relation index, IndexInfo *info)
{
	IndexBuildResult *result = palloc(sizeof(IndexBuildResult));
	FhSpool		spool;
	FhBuildCheck *check = NULL;
	FhMeta		meta;

	if (RelationGetNumberOfBlocks(index) != 0)
		elog(ERROR, "index \"%s\" is not empty", RelationGetRelationName(index));
	fx_state_reset(index);
	fx_check_new_index(heap, index, info);

	begin_meta(&meta, index);
	fh_spool_begin(&spool, maintenance_work_mem);

	pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, FH_PHASE_SCAN);
	result->heap_tuples = info->ii_ParallelWorkers > 0 ?
		fh_scan_table_in_parallel(heap, index, info, fh_hashing(&meta), &spool) :
		fh_scan_table(heap, index, info, fh_hashing(&meta), NULL, spool_entries, &spool);
	result->index_tuples = spool.total;

	pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, FH_PHASE_SORT);
	pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_TOTAL, spool.total);
	fh_spool_sort(&spool);

	if (info->ii_Unique)
		check = fh_build_check_begin(heap, index);
	fh_load(index, MAIN_FORKNUM, &meta, &spool, check);
	if (check)
		fh_build_check_end(check);

	fh_spool_end(&spool);
	return result;
}

/* Write the empty index that an unlogged one is reset to after a crash. */
void
fh_build_empty(Relation index)
{
	FhMeta		meta;
	FhSpool		spool;

	begin_meta(&meta, index);
	fh_spool_begin(&spool, maintenance_work_mem);
	fh_load(index, INIT_FORKNUM, &meta, &spool, NULL);
	fh_spool_end(&spool);
}
