/*-------------------------------------------------------------------------
 *
 * insert.c
 *	  Routing each new entry to the batch, the insert cache or core.
 *
 * This serves fastbtree, and the ordinary btrees that accelerate.c points here.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/activity.h"
#include "batch/ahead.h"
#include "btree/collect.h"
#include "btree/core.h"
#include "btree/form.h"
#include "btree/insert.h"
#include "btree/write.h"
#include "catalog/pg_am.h"

/* Well below btree's limit, so that core alone decides what is too large. */
#define MAX_TUPLE_SIZE		(BLCKSZ / 4)

/* Kept in ii_AmCache, for as long as one statement inserts. */
typedef struct FbInserter
{
	FxWriter	writer;
	FbState    *state;			/* NULL until we first handle an entry */
	bool		unsupported;	/* the index is left to core */
} FbInserter;

bool		fb_accelerate_btree = false;

static inline FbInserter *
get_inserter(Relation index, Relation heap, IndexInfo *info)
{
	if (unlikely(info->ii_AmCache == NULL))
	{
		FbInserter *inserter = MemoryContextAllocZero(info->ii_Context, sizeof(FbInserter));

		fx_writer_init(&inserter->writer, index, heap, info, &fb_method);
		info->ii_AmCache = inserter;
	}
	return info->ii_AmCache;
}

/* Is a btree so old that its equal keys are in no order?  We leave that to core. */
bool
fb_has_old_format(Relation index)
{
	bool		heapkeyspace;
	bool		allequalimage;

	_bt_metaversion(index, &heapkeyspace, &allequalimage);
	return !heapkeyspace;
}

/* Get ready to handle a statement's entries, or return false if the index is not for us. */
static pg_noinline bool
attach_state(FbInserter *inserter, Relation index)
{
	FbState    *state = fb_ready_state(index);

	/*
	 * Before 19, only a regular read tells the buffer manager that the leaf
	 * is in use.
	 */
	state->cache.buffer = InvalidBuffer;
	memset(&state->deletion, 0, sizeof(state->deletion));

	if (index->rd_rel->relam == BTREE_AM_OID)
	{
		/*
		 * Its builds are not ours, so we were not told if one emptied the
		 * file.
		 */
		fb_cache_forget_leaf(&state->cache);
		inserter->unsupported = fb_has_old_format(index);
	}
	else
		fx_check_enforceable(index, &state->base);

	if (!inserter->unsupported)
		inserter->state = state;
	return !inserter->unsupported;
}

/* Count a statement's first row, if the btree took that before it was redirected. */
void
fb_count_missed_row(Relation index, Relation heap, IndexInfo *info)
{
	if (info->ii_AmCache == NULL)
		(void) fx_writer_is_starting(&get_inserter(index, heap, info)->writer);
}

/* Of two equal keys, the one that came later must be the one to fail. */
static inline void
flush_before_check(Relation index, IndexUniqueCheck check)
{
	if (check != UNIQUE_CHECK_NO && unlikely(fx_flush_is_pending()))
		fx_flush_if_pending(&fb_state(index)->base, FX_FLUSH_DIRECT_INSERT);
}

/* Try the batch, if may_batch, and then the cache.  Returns false if the tuple is for core. */
static inline bool
insert_fast(FbInserter *inserter, IndexTuple tuple, IndexUniqueCheck check, bool unchanged,
			bool may_batch)
{
	FxWriter   *writer = &inserter->writer;
	FbState    *state = inserter->state;

	if (may_batch && fx_writer_batches(writer, &state->base, &tuple->t_tid, unchanged) &&
		fb_batch_add(writer, state, tuple, unchanged))
		return true;

	/* An unchanged key goes beside its old version, wherever that is. */
	if (unchanged)
		return false;
	flush_before_check(writer->write.index, check);
	return fb_cache_insert(&state->cache, writer->write.index, &state->order, tuple, check != UNIQUE_CHECK_NO);
}

static inline bool
insert_entry(FbInserter *inserter, Datum *values, bool *isnull, ItemPointer tid,
			 IndexUniqueCheck check, bool unchanged, bool may_batch)
{
	Relation	index = inserter->writer.write.index;
	FbSmallTuple small;
	IndexTuple	tuple = fb_form_tuple(index, values, isnull, &small);
	bool		is_unique = true;

	tuple->t_tid = *tid;

	if (check == UNIQUE_CHECK_EXISTING || IndexTupleSize(tuple) > MAX_TUPLE_SIZE ||
		!insert_fast(inserter, tuple, check, unchanged, may_batch))
	{
		flush_before_check(index, check);
		is_unique = fb_insert_by_core(index, inserter->writer.write.heap, &inserter->state->cache,
									  tuple, check, unchanged);
	}

	/* The next row of an upsert is likely to be new as well. */
	if (check == UNIQUE_CHECK_PARTIAL)
		inserter->state->expects_new_key = is_unique && index->rd_index->indimmediate;

	if (tuple != &small.header)
		pfree(tuple);
	return is_unique;
}

/*
 * The aminsert callback.  An ordinary btree is left to core for a statement's
 * first entries, and whenever the setting is off.
 */
bool
fb_insert(Relation index, Datum *values, bool *isnull, ItemPointer tid,
		  Relation heap, IndexUniqueCheck check, bool unchanged,
		  IndexInfo *info)
{
	bool		ordinary = index->rd_rel->relam == BTREE_AM_OID;
	FbInserter *inserter = NULL;
	bool		starting = true;
	bool		is_unique;

	if (!ordinary || (fb_accelerate_btree && info != NULL))
	{
		inserter = get_inserter(index, heap, info);
		starting = fx_writer_is_starting(&inserter->writer);
		if (fx_should_announce())
			fx_announce_row(info, tid);
	}

	if ((ordinary && starting) ||
		(unlikely(inserter->state == NULL) && (inserter->unsupported || !attach_state(inserter, index))))
	{
		flush_before_check(index, check);
		is_unique = btinsert(index, values, isnull, tid, heap, check, unchanged, info);
	}
	else
	{
		fx_count(FX_ACCELERATED_ENTRIES, ordinary);
		is_unique = insert_entry(inserter, values, isnull, tid, check, unchanged, !starting);
	}

	/* Even if the setting has been turned off since the statement's last row. */
	if (unlikely(check == UNIQUE_CHECK_PARTIAL && !is_unique) && info != NULL)
		fx_note_contested_row(info, tid);
	return is_unique;
}

/* The amrescan callback.  Every scan comes here before it reads its first page. */
void
fb_rescan(IndexScanDesc scan, ScanKey keys, int nkeys, ScanKey orderbys,
		  int norderbys)
{
	if (unlikely(fx_flush_is_pending()))
		fx_flush_for_scan(&fb_state(scan->indexRelation)->base, scan->xs_snapshot);
	btrescan(scan, keys, nkeys, orderbys, norderbys);
}
