/*-------------------------------------------------------------------------
 *
 * insert.c
 *	  Inserting one row's entry, or a statement's batch of them.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/fault.h"
#include "batch/batch.h"
#include "batch/policy.h"
#include "hash/bucket/buffer.h"
#include "hash/bucket/counter.h"
#include "hash/bucket/posting.h"
#include "hash/format/key.h"
#include "hash/format/sort.h"
#include "hash/insert.h"
#include "hash/rows/row.h"
#include "hash/rows/unique.h"
#include "hash/storage/link.h"
#include "hash/storage/meta.h"
#include "hash/unique_batch.h"
#include "utils/memutils.h"

/* A batch's hash with this many entries may well have a posting tree. */
#define MAYBE_POSTED	8

/* Kept with a statement's IndexInfo. */
typedef struct FhInserter
{
	FxGate		gate;
	MemoryContext scratch;		/* reset after each row */
} FhInserter;

/* Estimate how many of a batch's sorted entries will stay in bucket chains. */
static int64
count_unposted(FhIndex *index, const FhEntry *entries, Size count)
{
	int64		unposted = 0;

	for (Size i = 0, repeats; i < count; i += repeats)
	{
		FhTree		tree;

		repeats = fh_count_repeats(entries + i, count - i);
		if (repeats >= FH_POST_ENTRIES)
			unposted++;
		else if (repeats >= MAYBE_POSTED &&
				 fh_tree_open(&tree, index, entries[i].hash, BUFFER_LOCK_SHARE))
			fx_release_page(tree.bucket);
		else
			unposted += repeats;
		CHECK_FOR_INTERRUPTS();
	}
	return unposted;
}

/* How many sorted entries does a bucket or buffer page own, up to more than a page takes? */
static int
count_owned(Buffer bucket, const FhEntry *entries, Size count)
{
	uint32		number = fh_head(BufferGetPage(bucket))->owner;
	int			low = 1;
	int			high = Min(count, FH_LEAF_CAPACITY);

	while (low < high)
	{
		int			middle = (low + high) / 2;

		if (fh_bucket_owns(number, entries[middle].hash))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Do enough of count sorted entries go to the first one's bucket to skip the buffer? */
static bool
starts_densely(const FhMeta *meta, const FhEntry *entries, Size count)
{
	return count >= FH_DENSE_ENTRIES &&
		fh_bucket_owns(fh_bucket_of(meta->nbuckets, entries[0].hash), entries[FH_DENSE_ENTRIES - 1].hash);
}

/*
 * An FxBatchWriter.  The index grows first, while the buckets to be split are
 * still empty, so that each new entry is logged once.
 */
static void
write_batch(Relation rel, Relation heap, FxBatch *batch)
{
	FhEntry    *entries = (FhEntry *) (batch->data + batch->written);
	Size		count = (batch->used - batch->written) / sizeof(FhEntry);
	FhIndex		index;
	bool		dense;

	fh_open(&index, rel, heap);
	index.updating = batch->updates;

	fh_sort_entries(entries, count);
	if (count >= FH_CREDIT)
	{
		fh_refresh_meta(&index);
		fh_grow_before(&index, count_unposted(&index, entries, count));
	}

	dense = fh_batch_is_dense(&index.state->meta, count);
	for (Size done = 0; done < count;)
	{
		bool		buffered = !dense && !starts_densely(&index.state->meta, entries + done, count - done);
		Buffer		target;
		int			added;

		CHECK_FOR_INTERRUPTS();
		target = fh_lock_target(&index, entries[done].hash, buffered);
		added = fh_append_to_target(&index, target, buffered, entries + done,
									count_owned(target, entries + done, count - done));
		done += added;
		batch->written += added * sizeof(FhEntry);
		fx_release_page(target);
		fx_fault_point("hash-flush");
	}

	fh_count_and_split(&index, count >= FH_CREDIT);
}

static bool
add_to_batch(FhIndex *index, const FhEntry *entry)
{
	FxState    *state = &index->state->base;
	FhEntry    *room = fx_batch_reserve(index->rel, state, write_batch, sizeof(FhEntry), 0);

	if (room == NULL)
		return false;
	*room = *entry;
	state->batch->updates |= index->updating;
	return true;
}

static FhInserter *
create_inserter(IndexInfo *info)
{
	FhInserter *inserter = MemoryContextAllocZero(info->ii_Context, sizeof(FhInserter));

	inserter->scratch = AllocSetContextCreate(info->ii_Context, "fasthash insert",
											  ALLOCSET_DEFAULT_SIZES);
	info->ii_AmCache = inserter;
	return inserter;
}

bool
fh_insert(Relation rel, Datum *values, bool *isnull, ItemPointer tid,
		  Relation heap, IndexUniqueCheck check, bool unchanged, IndexInfo *info)
{
	FhInserter *inserter = info->ii_AmCache ? info->ii_AmCache : create_inserter(info);
	MemoryContext caller = MemoryContextSwitchTo(inserter->scratch);
	FhEntry		entry = {.tid = *tid};
	FhIndex		index;
	FxState    *state;
	bool		unique = true;

	fh_open(&index, rel, heap);
	state = &index.state->base;
	index.updating = unchanged;
	entry.hash = fh_hash_key(rel, fh_hashing(&index.state->meta), values, isnull);
	fh_check_row_shape(&index);

	if (check != UNIQUE_CHECK_NO)
	{
		if (fh_key_is_exempt(rel, isnull) ||
			!fx_gate_admits(&inserter->gate, state, rel, heap, info, tid, fh_unique_batch_obstacle) ||
			!fh_unique_batch_add(&index, &entry))
			unique = fh_insert_unique(&index, &entry, values, isnull, check);
		if (!unique)
			fx_note_contested_row(info, tid);
	}
	else if (!fx_gate_admits(&inserter->gate, state, rel, heap, info, tid, NULL) ||
			 !add_to_batch(&index, &entry))
		fh_add_entry(&index, &entry);
	fh_count_and_split(&index, false);

	MemoryContextSwitchTo(caller);
	MemoryContextReset(inserter->scratch);
	return unique;
}
