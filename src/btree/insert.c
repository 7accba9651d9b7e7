/*-------------------------------------------------------------------------
 *
 * insert.c
 *	  Routing each new entry to the batch, the insert cache or core.
 *
 * A batch is a run of index tuples in the order of their arrival.  It is kept
 * to about a page: more would save no WAL, and entries that arrive late land
 * on leaves that other writers have already filled.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/tupmacs.h"
#include "access/xact.h"
#include "btree/disguise.h"
#include "btree/fastbtree.h"
#include "btree/leaf.h"
#include "miscadmin.h"
#include "shared/activity.h"
#include "shared/fault.h"
#include "utils/guc.h"

/* Well below btree's limit, so that core alone decides what is too large. */
#define MAX_TUPLE_SIZE		(BLCKSZ / 4)

/*
 * A batch is written when it has this many bytes.  Among other writers, it must
 * fit several times into the tenth of a leaf that their splits leave free.
 */
#define BATCH_SIZE_ALONE	BLCKSZ
#define BATCH_SIZE_SHARED	(BLCKSZ / 64)

/* Kept in ii_AmCache, for as long as one statement inserts. */
typedef struct FbInserter
{
	FbState    *state;
	FxBatchGate gate;
	bool		vetted;			/* the open gate was checked against the keys */
} FbInserter;

/* Room for a tuple of one short, fixed-width column. */
typedef union FbSmallTuple
{
	IndexTupleData header;
	char		bytes[FB_DATA_OFFSET + MAXALIGN(UUID_LEN)];
	double		force_align_d;
	int64		force_align_i64;
} FbSmallTuple;

/* Was the server, as opposed to this library, built with assertions? */
static bool server_asserts;

void
fb_insert_init(void)
{
	server_asserts = strcmp(GetConfigOption("debug_assertions", false, false), "on") == 0;
}

static pg_noinline bool
insert_in_disguise(Relation index, Relation heap, IndexTuple tuple,
				   IndexUniqueCheck check, bool unchanged)
{
	FbDisguise	disguise;
	Relation	btree = fb_disguise_begin(&disguise, index);
	bool		result;

	PG_TRY();
	{
		result = _bt_doinsert(btree, tuple, check, unchanged, heap);
	}
	PG_FINALLY();
	{
		fb_disguise_end(&disguise);
	}
	PG_END_TRY();

	return result;
}

/* Insert a tuple as btree would. */
static bool
insert_by_core(Relation index, Relation heap, FbState *state, IndexTuple tuple,
			   IndexUniqueCheck check, bool unchanged)
{
	fx_count(FX_CACHE_MISSES, 1);
	state->upper = 0;

	/*
	 * Before it splits a leaf, core rebuilds it in search of duplicates,
	 * unless a uniqueness check has just found none.  So when we know that
	 * there are none, we ask for the check that neither waits nor fails.  Our
	 * knowledge may be out of date, which matters only to SERIALIZABLE: the
	 * check moves the conflict test to the key's first leaf.
	 */
	if (state->distinct && check == UNIQUE_CHECK_NO && !unchanged &&
		!IsolationIsSerializable())
		check = UNIQUE_CHECK_PARTIAL;
	state->distinct = false;

	if (unlikely(server_asserts))
		return insert_in_disguise(index, heap, tuple, check, unchanged);
	return _bt_doinsert(index, tuple, check, unchanged, heap);
}

/*
 * The FxBatchWriter.  batch->written counts the bytes that are in the index.
 *
 * Core can fail after it has inserted, when a split does not reach the parent.
 * So an entry on which it failed is looked up before it is tried again.
 */
static void
write_batch(Relation index, Relation heap, FxBatch *batch)
{
	FbState    *state = (FbState *) batch->state;

	if (unlikely(state->in_doubt) && batch->written < batch->used)
	{
		IndexTuple	tuple = (IndexTuple) (batch->data + batch->written);

		if (fb_find_entry(index, tuple) != NULL)
			batch->written += IndexTupleSize(tuple);
		state->in_doubt = false;
	}

	while (batch->written < batch->used)
	{
		char	   *next = batch->data + batch->written;
		Size		size;

		CHECK_FOR_INTERRUPTS();
		fx_fault_point("btree-flush");

		size = fb_cache_insert(index, state, next, batch->used - batch->written,
							   false);
		if (size == 0)
		{
			state->in_doubt = true;
			insert_by_core(index, heap, state, (IndexTuple) next,
						   UNIQUE_CHECK_NO, false);
			fx_fault_point("btree-flush-core");
			state->in_doubt = false;
			size = IndexTupleSize((IndexTuple) next);
		}
		batch->written += size;
	}
}

/* Add a tuple to the index's batch, unless there is no memory for that. */
static bool
enqueue(Relation index, Relation heap, FbState *state, IndexTuple tuple)
{
	Size		size = IndexTupleSize(tuple);
	void	   *room = fx_batch_reserve(index, &state->base, write_batch, size);
	FxBatch    *batch = state->base.batch;

	if (room == NULL)
		return false;
	fb_copy_tuple(room, tuple, size);

	if (batch->used >= (state->company > 0 ? BATCH_SIZE_SHARED : BATCH_SIZE_ALONE))
	{
		/* The statement goes on, so keep the batch and its memory. */
		write_batch(index, heap, batch);
		batch->used = batch->written = 0;
		fx_count(FX_BATCH_FLUSHES, 1);
	}
	return true;
}

/* Set up for a statement's first entry. */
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
	state->buffer = InvalidBuffer;

	inserter = MemoryContextAllocZero(info->ii_Context, sizeof(FbInserter));
	inserter->state = state;
	info->ii_AmCache = inserter;

	return inserter;
}

/* May this statement's next entry wait in the batch? */
static inline bool
may_batch(FbInserter *inserter, Relation index, IndexInfo *info)
{
	if (!fx_batch_admit(&inserter->gate, index, info))
		return false;

	/*
	 * Keys are compared under page locks, and starting a query writes all
	 * batches.  If one of them were this index's, it would wait for itself.
	 */
	if (unlikely(!inserter->vetted))
	{
		inserter->gate.open = !fb_order_runs_queries(index);
		inserter->vetted = true;
	}
	return inserter->gate.open;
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

/* The aminsert callback. */
bool
fb_insert(Relation index, Datum *values, bool *isnull, ItemPointer tid,
		  Relation heap, IndexUniqueCheck check, bool unchanged,
		  IndexInfo *info)
{
	FbInserter *inserter = info->ii_AmCache ? info->ii_AmCache :
	start_inserter(index, info);
	FbState    *state = inserter->state;
	FbSmallTuple small;
	IndexTuple	tuple = form_tuple(index, values, isnull, &small);
	Size		size = IndexTupleSize(tuple);
	bool		done = false;
	bool		is_unique = true;

	tuple->t_tid = *tid;

	/*
	 * An unchanged key goes beside its old version, wherever that is, and
	 * core uses the hint to delete such versions rather than split.
	 */
	if (!unchanged && check != UNIQUE_CHECK_EXISTING && size <= MAX_TUPLE_SIZE)
		done = (may_batch(inserter, index, info) && enqueue(index, heap, state, tuple)) ||
			fb_cache_insert(index, state, (char *) tuple, size,
							check != UNIQUE_CHECK_NO) > 0;
	if (!done)
		is_unique = insert_by_core(index, heap, state, tuple, check, unchanged);

	if (tuple != &small.header)
		pfree(tuple);
	return is_unique;
}
