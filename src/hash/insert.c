/*-------------------------------------------------------------------------
 *
 * insert.c
 *	  Routing each new entry to the batch, or to its bucket.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "batch/ahead.h"
#include "batch/writer.h"
#include "hash/bucket/buffer.h"
#include "hash/bucket/counter.h"
#include "hash/format/key.h"
#include "hash/insert.h"
#include "hash/rows/row.h"
#include "hash/rows/unique.h"
#include "hash/storage/meta.h"
#include "utils/memutils.h"

/* Kept in ii_AmCache, for as long as one statement inserts. */
typedef struct FhInserter
{
	FxWriter	writer;
	MemoryContext scratch;		/* reset after each row */
} FhInserter;

static FhInserter *
create_inserter(Relation rel, Relation heap, IndexInfo *info)
{
	FhInserter *inserter = MemoryContextAllocZero(info->ii_Context, sizeof(FhInserter));

	fx_writer_init(&inserter->writer, rel, heap, info, &fh_method);
	inserter->scratch = AllocSetContextCreate(info->ii_Context, "fasthash insert",
											  ALLOCSET_DEFAULT_SIZES);
	info->ii_AmCache = inserter;
	return inserter;
}

/* Add an entry to the index's batch, or return false if it has to be written at once. */
static inline bool
add_to_batch(FxWriter *writer, FhIndex *index, FhEntry *entry)
{
	FxState    *state = &index->state->base;
	FhEntry    *room;

	if (fx_writer_is_starting(writer) || !fx_writer_batches(writer, state, &entry->tid, index->updating) ||
		(room = fx_writer_reserve(writer, &entry->tid, index->updating, sizeof(FhEntry), 0)) == NULL)
		return false;
	*room = *entry;
	return true;
}

/* The aminsert callback. */
bool
fh_insert(Relation rel, Datum *values, bool *isnull, ItemPointer tid,
		  Relation heap, IndexUniqueCheck check, bool unchanged, IndexInfo *info)
{
	FhInserter *inserter = info->ii_AmCache ? info->ii_AmCache : create_inserter(rel, heap, info);
	MemoryContext caller = MemoryContextSwitchTo(inserter->scratch);
	FhEntry		entry = {.tid = *tid};
	FhIndex		index;
	bool		unique = true;

	fh_open(&index, rel, heap);
	fh_check_row_address(rel, tid);
	fx_check_enforceable(rel, &index.state->base);
	index.updating = unchanged;
	entry.hash = fh_hash_key(rel, fh_hashing(&index.state->meta), values, isnull);
	fh_check_row_shape(&index);
	if (fx_should_announce())
		fx_announce_row(info, tid);

	if (check == UNIQUE_CHECK_NO)
	{
		if (!add_to_batch(&inserter->writer, &index, &entry))
			fh_add_entry(&index, &entry);
	}
	else if (fh_key_is_exempt(rel, isnull))
		fh_insert_unique(&index, &entry, values, isnull, check);
	else if (!add_to_batch(&inserter->writer, &index, &entry))
	{
		/* Of two equal keys, the one that came later must be the one to fail. */
		fx_flush_if_pending(&index.state->base, FX_FLUSH_DIRECT_INSERT);
		unique = fh_insert_unique(&index, &entry, values, isnull, check);
		if (!unique)
			fx_note_contested_row(info, tid);
	}
	fh_count_and_split(&index, false);

	MemoryContextSwitchTo(caller);
	MemoryContextReset(inserter->scratch);
	return unique;
}
