/*-------------------------------------------------------------------------
 *
 * unique_batch.c
 *	  A statement's batch for a unique index, whose keys are checked at the flush.
 *
 * An entry whose hash is neither in the index nor earlier in the batch cannot be
 * a duplicate, and is written under the lock that showed this.  The few others
 * then go the way of a single row, with their keys read back from the table.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/fault.h"
#include "base/method.h"
#include "batch/batch.h"
#include "hash/bucket/buffer.h"
#include "hash/bucket/counter.h"
#include "hash/bucket/lookup.h"
#include "hash/rows/row.h"
#include "hash/rows/unique.h"
#include "hash/storage/link.h"
#include "hash/storage/meta.h"
#include "hash/unique_batch.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

typedef struct FhUnchecked
{
	uint32		hash;
	uint32		arrival;		/* its place in the batch, before any sort */
	ItemPointerData tid;
	bool		written;
} FhUnchecked;

static inline int
compare_hashes(const FhUnchecked *a, const FhUnchecked *b)
{
	if (a->hash != b->hash)
		return a->hash < b->hash ? -1 : 1;
	return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

#define ST_SORT				compare_sort_by_hash
#define ST_ELEMENT_TYPE		FhUnchecked
#define ST_COMPARE(a, b)	compare_hashes(a, b)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE			static
#define ST_DEFINE
#include "lib/sort_template.h"

#define RADIX_SORT			sort_by_hash
#define RADIX_ELEMENT		FhUnchecked
#define RADIX_KEY(entry)	((entry).hash)
#define RADIX_FINISH		compare_sort_by_hash
#include "base/radix_template.h"

#define ST_SORT				sort_by_arrival
#define ST_ELEMENT_TYPE		FhUnchecked
#define ST_COMPARE(a, b)	(((a)->arrival > (b)->arrival) - ((a)->arrival < (b)->arrival))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE			static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Any query can force the flush, and no user code is to run on its account. */
const char *
fh_unique_batch_obstacle(Relation index)
{
	if (!heap_attisnull(index->rd_indextuple, Anum_pg_index_indexprs, NULL) || fx_is_partial(index))
		return "It is unique, and has an expression or a predicate.";

	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		if (fx_may_run_queries(index->rd_opcintype[i], get_opcode(fx_equality_operator(index, i))))
			return "It is unique, and comparing its keys may run queries.";
	}
	return NULL;
}

/* Move the entries that are not written to the front, and return their number. */
static Size
gather_unwritten(FhUnchecked *entries, Size count)
{
	Size		kept = 0;

	for (Size i = 0; i < count; i++)
	{
		FhUnchecked entry = entries[i];

		if (!entry.written)
		{
			entries[i] = entries[kept];
			entries[kept++] = entry;
		}
	}
	return kept;
}

/* Have its locked owners no entry with this hash, but for those marked dead? */
static bool
hash_is_free(FhIndex *index, FhOwners owners, uint32 hash, FhMatches *matches)
{
	fh_find(index, owners, hash, 0, true, true, matches);
	return matches->count == 0 && matches->high == FH_LAST_TID;
}

/*
 * Of sorted entries from next on, write those of one bucket that have their hash
 * to themselves, up to a page of them: to its buffer page, if buffered.  Returns where to go on.
 */
static Size
fill_bucket(FhIndex *index, FhUnchecked *entries, Size next, Size count, bool buffered, FhMatches *matches)
{
	FhOwners	owners = fh_lock_owners(index, entries[next].hash, BUFFER_LOCK_EXCLUSIVE,
										buffered ? BUFFER_LOCK_SHARE : BUFFER_LOCK_EXCLUSIVE);
	Buffer		target = buffered ? owners.buffer_page : owners.bucket;
	uint32		number = fh_head(BufferGetPage(owners.bucket))->owner;
	Size		end = Min(count, next + FH_CAPACITY);
	FhEntry		clear[FH_CAPACITY];
	FhUnchecked *sources[FH_CAPACITY];
	int			nclear = 0;

	for (; next < end && fh_bucket_owns(number, entries[next].hash); next++)
	{
		FhUnchecked *entry = &entries[next];

		if ((next == 0 || entry[-1].hash != entry->hash) &&
			hash_is_free(index, owners, entry->hash, matches))
		{
			sources[nclear] = entry;
			clear[nclear++] = fh_make_entry(entry->hash, fh_tid_pack(&entry->tid));
		}
	}

	/*
	 * Any other writer of these keys has to get the first owner's lock, and
	 * then sees them.  So that is kept, whichever page they go to.
	 */
	if (buffered)
		fx_release_page(owners.bucket);
	for (int done = 0; done < nclear;)
	{
		for (int added = fh_append_to_target(index, target, buffered, clear + done, nclear - done); added > 0; added--)
			sources[done++]->written = true;
	}
	if (buffered)
		fx_release_page(target);
	else
		fh_release_owners(owners);

	return next;
}

/* Insert entries as single rows, so that the first duplicate is the one reported. */
static void
insert_one_by_one(FhIndex *index, FhUnchecked *entries, Size count, IndexUniqueCheck check)
{
	FhRowReader *reader = fh_row_open(index->heap, index->rel);
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "fasthash unique keys",
												  ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	sort_by_arrival(entries, count);
	for (Size i = 0; i < count; i++)
	{
		FhTid		tid = fh_tid_pack(&entries[i].tid);
		FhEntry		entry = fh_make_entry(entries[i].hash, tid);

		CHECK_FOR_INTERRUPTS();

		/*
		 * Whatever could have deleted the row would have written the batch
		 * first.
		 */
		if (check != UNIQUE_CHECK_NO && fh_row_read(reader, tid, SnapshotSelf) == FH_ROW_FOUND)
			fh_insert_unique(index, &entry, reader->values, reader->isnull, check);
		else
			fh_add_entry(index, &entry);
		entries[i].written = true;
		fx_count(FX_BATCH_CLASHES, 1);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	fh_row_close(reader);
}

/* An FxBatchWriter.  Each entry tells whether it is written. */
static void
write_batch(Relation rel, Relation heap, FxBatch *batch)
{
	FhUnchecked *entries = (FhUnchecked *) batch->data;
	Size		count = gather_unwritten(entries, batch->entries);
	bool		bulk = count >= FH_CREDIT;
	bool		buffered;
	FhMatches	matches;
	FhIndex		index;

	fh_open(&index, rel, heap);
	fh_matches_init(&matches);
	sort_by_hash(entries, count, 32);
	if (bulk)
	{
		fh_refresh_meta(&index);
		fh_grow_before(&index, count);
	}

	buffered = !fh_batch_is_dense(&index.state->meta, count);
	for (Size next = 0; next < count;)
	{
		CHECK_FOR_INTERRUPTS();
		next = fill_bucket(&index, entries, next, count, buffered, &matches);
		fx_fault_point("hash-flush");
	}

	count = gather_unwritten(entries, count);
	if (count > 0)
		insert_one_by_one(&index, entries, count, fx_batch_unique_check(batch));
	fh_count_and_split(&index, bulk);
}

/*
 * Add an entry to the index's batch, unless there is no memory for that.  This
 * may write batches, so no page may be locked.
 */
bool
fh_unique_batch_add(FhIndex *index, const FhEntry *entry)
{
	FxState    *state = &index->state->base;
	FhUnchecked *room = fx_batch_reserve(index->rel, state, write_batch, sizeof(FhUnchecked), 0);

	if (room == NULL)
		return false;
	room->hash = entry->hash;
	room->arrival = state->batch->entries;
	room->tid = entry->tid;
	room->written = false;
	return true;
}
