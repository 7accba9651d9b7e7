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

#include "access/tupmacs.h"
#include "base/activity.h"
#include "batch/batch.h"
#include "batch/policy.h"
#include "btree/batch.h"
#include "btree/core.h"
#include "btree/insert.h"
#include "btree/write.h"
#include "catalog/pg_am.h"

/* Well below btree's limit, so that core alone decides what is too large. */
#define MAX_TUPLE_SIZE		(BLCKSZ / 4)

/*
 * Kept in ii_AmCache, for as long as one statement inserts.  For an ordinary
 * btree that field first holds a count of rows, so that a small statement
 * allocates nothing.
 */
typedef struct FbInserter
{
	FbState    *state;			/* NULL for an index that we cannot serve */
	FxGate		gate;
} FbInserter;

/* Room for a tuple of one short, fixed-width column. */
typedef union FbSmallTuple
{
	IndexTupleData header;
	char		bytes[FB_DATA_OFFSET + MAXALIGN(UUID_LEN)];
	double		force_align_d;
	int64		force_align_i64;
} FbSmallTuple;

bool		fb_accelerate_btree = false;

static FbInserter *
start_inserter(Relation index, IndexInfo *info)
{
	FbState    *state = fb_state(index);
	FbInserter *inserter;

	if (!state->ready)
	{
		fb_order_init(&state->order, index);
		state->ready = true;
	}

	/* Only a regular read tells the buffer manager that the leaf is in use. */
	state->cache.buffer = InvalidBuffer;

	inserter = MemoryContextAllocZero(info->ii_Context, sizeof(FbInserter));
	inserter->state = state;
	info->ii_AmCache = inserter;

	return inserter;
}

/* Take over an ordinary btree, whose first rows core has inserted. */
static pg_noinline FbInserter *
take_over(Relation index, IndexInfo *info)
{
	FbInserter *inserter = start_inserter(index, info);
	bool		heapkeyspace;
	bool		allequalimage;

	inserter->gate.rows = FX_BATCH_MIN_ROWS;

	/* Its builds are not ours, so we were not told if one emptied the file. */
	fb_cache_forget_leaf(&inserter->state->cache);

	/* Before PostgreSQL 12, equal keys were in no order. */
	_bt_metaversion(index, &heapkeyspace, &allequalimage);
	if (!heapkeyspace)
	{
		inserter->state = NULL;
		fx_explain_refusal(index, "It was built before PostgreSQL 12.");
	}
	return inserter;
}

/* Return the inserter for an ordinary btree's next row, or NULL if that is core's. */
static inline FbInserter *
accelerated_inserter(Relation index, IndexInfo *info)
{
	FbInserter *inserter;
	uintptr_t	rows;

	if (!fb_accelerate_btree || info == NULL)
		return NULL;

	rows = (uintptr_t) info->ii_AmCache;
	if (rows < FX_BATCH_MIN_ROWS)
	{
		info->ii_AmCache = (void *) (rows + 1);
		return NULL;
	}
	inserter = rows == FX_BATCH_MIN_ROWS ? take_over(index, info) : info->ii_AmCache;
	if (inserter->state == NULL)
		return NULL;

	fx_count(FX_ACCELERATED_ENTRIES, 1);
	return inserter;
}

/* Count a statement's first row, if the btree took that before it was pointed here. */
void
fb_count_missed_row(IndexInfo *info)
{
	if (info->ii_AmCache == NULL)
		info->ii_AmCache = (void *) (uintptr_t) 1;
}

/* Form an index tuple, in small if it fits there and in new memory if not. */
static inline IndexTuple
form_tuple(Relation index, Datum *values, bool *isnull, FbSmallTuple *small)
{
	TupleDesc	descriptor = RelationGetDescr(index);
	Form_pg_attribute column = TupleDescAttr(descriptor, 0);
	char	   *data = small->bytes + FB_DATA_OFFSET;

	if (descriptor->natts != 1 || isnull[0] ||
		column->attlen <= 0 || column->attlen > UUID_LEN)
		return index_form_tuple(descriptor, values, isnull);

	memset(small, 0, sizeof(*small));
	small->header.t_info = FB_DATA_OFFSET + MAXALIGN(column->attlen);
	if (column->attbyval)
		store_att_byval(data, values[0], column->attlen);
	else
		memcpy(data, DatumGetPointer(values[0]), column->attlen);

	return &small->header;
}

/* Try the batch and the cache.  Returns false if the tuple is for core. */
static inline bool
insert_fast(FbInserter *inserter, Relation index, Relation heap, IndexTuple tuple,
			IndexUniqueCheck check, IndexInfo *info)
{
	FbState    *state = inserter->state;
	bool		small = IndexTupleSize(tuple) <= MAX_TUPLE_SIZE;

	if (small &&
		fx_gate_admits(&inserter->gate, &state->base, index, heap, info, &tuple->t_tid,
					   fb_batch_obstacle) &&
		fb_batch_add(index, heap, state, tuple))
		return true;

	/* Of two equal keys, the one that came later must be the one to fail. */
	if (check != UNIQUE_CHECK_NO)
		fx_batch_flush(&state->base);

	return small &&
		fb_cache_insert(&state->cache, index, &state->order, tuple, check != UNIQUE_CHECK_NO);
}

static inline bool
insert_entry(FbInserter *inserter, Relation index, Datum *values, bool *isnull,
			 ItemPointer tid, Relation heap, IndexUniqueCheck check, bool unchanged,
			 IndexInfo *info)
{
	FbSmallTuple small;
	IndexTuple	tuple = form_tuple(index, values, isnull, &small);
	bool		is_unique = true;

	tuple->t_tid = *tid;

	/*
	 * An unchanged key goes beside its old version, wherever that is, and
	 * core uses the hint to delete such versions rather than split.
	 */
	if (unchanged || check == UNIQUE_CHECK_EXISTING ||
		!insert_fast(inserter, index, heap, tuple, check, info))
		is_unique = fb_insert_by_core(index, heap, &inserter->state->cache, tuple, check,
									  unchanged);

	if (tuple != &small.header)
		pfree(tuple);
	return is_unique;
}

/* The aminsert callback. */
bool
fb_insert(Relation index, Datum *values, bool *isnull, ItemPointer tid,
		  Relation heap, IndexUniqueCheck check, bool unchanged,
		  IndexInfo *info)
{
	FbInserter *inserter;
	bool		is_unique;

	if (index->rd_rel->relam == BTREE_AM_OID)
		inserter = accelerated_inserter(index, info);
	else
		inserter = info->ii_AmCache ? info->ii_AmCache : start_inserter(index, info);

	is_unique = inserter ?
		insert_entry(inserter, index, values, isnull, tid, heap, check, unchanged, info) :
		btinsert(index, values, isnull, tid, heap, check, unchanged, info);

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
	if (unlikely(fx_batches_pending()))
		fx_batch_flush(&fb_state(scan->indexRelation)->base);
	btrescan(scan, keys, nkeys, orderbys, norderbys);
}
