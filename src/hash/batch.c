/*-------------------------------------------------------------------------
 *
 * batch.c
 *	  The operations by which the batch layer writes a fasthash's batch.
 *
 * An entry of the batch is an FhEntry.  One whose key must be unique is written with
 * the others if no live row and no earlier entry has its hash, under the lock that
 * showed this.  The few others go the way of a single row, with their keys read back
 * from the table.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/fault.h"
#include "base/liveness.h"
#include "hash/batch.h"
#include "hash/bucket/announce.h"
#include "hash/bucket/buffer.h"
#include "hash/bucket/counter.h"
#include "hash/bucket/forecast.h"
#include "hash/bucket/lookup.h"
#include "hash/format/key.h"
#include "hash/format/sort.h"
#include "hash/rows/row.h"
#include "hash/rows/unique.h"
#include "hash/storage/meta.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

/* Our part of an FxFlush. */
typedef struct FhFlush
{
	FhIndex		index;
	FhEntry    *entries;
	bool		dense;			/* all of them skip the write buffer */
	uint64		buffer_announced;	/* for all hashes below this */
} FhFlush;

static inline int
compare_rows(FhEntry *a, FhEntry *b, FxRowNumbers *rows)
{
	uint64		first = fx_row_number(rows, &a->tid);
	uint64		second = fx_row_number(rows, &b->tid);

	return (first > second) - (first < second);
}

#define ST_SORT				sort_by_row
#define ST_ELEMENT_TYPE		FhEntry
#define ST_COMPARE_ARG_TYPE	FxRowNumbers
#define ST_COMPARE(a, b, rows)	compare_rows(a, b, rows)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE			static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Any query can force the flush, and no user code is to run on its account. */
static FxObstacle
obstacle(Relation index, bool check_keys)
{
	if (!check_keys)
		return FX_NO_OBSTACLE;
	if (!heap_attisnull(index->rd_indextuple, Anum_pg_index_indexprs, NULL) || fx_is_partial(index))
		return FX_UNIQUE_COMPUTED;

	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		if (fx_may_run_queries(index->rd_opcintype[i], get_opcode(fx_equality_operator(index, i))))
			return FX_UNIQUE_EQUALITY_RUNS_QUERIES;
	}
	return FX_NO_OBSTACLE;
}

/* Move the entries that are not written to the front, and return their number. */
static uint32
gather_unwritten(FhEntry *entries, uint32 count)
{
	uint32		kept = 0;

	while (kept < count)
	{
		if (likely(!fx_is_written(&entries[kept].tid)))
			kept++;
		else
		{
			entries[kept] = entries[--count];
			fx_mark_written(&entries[count].tid);
		}
	}
	return kept;
}

/* The index grows here, while the buckets to be split are still empty, so that each entry is logged once. */
static void
sort(FxFlush *flush)
{
	FhFlush    *ours = palloc(sizeof(FhFlush));
	FhIndex    *index = &ours->index;
	FhEntry    *entries = (FhEntry *) flush->entries->data;
	uint32		count = gather_unwritten(entries, flush->entries->count);

	fh_open(index, flush->index, flush->heap);
	index->updating = flush->entries->updates;

	fh_sort_entries(entries, count);
	for (uint32 i = 1; flush->check_keys && i < count; i++)
	{
		if (unlikely(entries[i].hash == entries[i - 1].hash))
		{
			Size		repeats = fh_count_repeats(entries + i, count - i);

			sort_by_row(entries + i - 1, repeats + 1, flush->rows);
			i += repeats;
		}
	}

	if (count >= FH_CREDIT)
	{
		fh_refresh_meta(index);
		fh_grow_before(index, fh_forecast_growth(index, entries, count));
	}

	ours->entries = entries;
	ours->buffer_announced = 0;
	ours->dense = fh_batch_is_dense(&index->state->meta, count);
	flush->method_data = ours;
	flush->count = count;
}

static ItemPointer
tid_at(const FxFlush *flush, uint32 position)
{
	return &((FhFlush *) flush->method_data)->entries[position].tid;
}

/* How many sorted entries does a bucket or buffer page own, up to more than a page takes? */
static int
count_owned(Buffer bucket, const FhEntry *entries, Size count)
{
	uint32		number = fh_head(BufferGetPage(bucket))->owner;
	int			low = 1;
	int			high = Min(count, FH_LEAF_CAPACITY);

	/* Only repeats come in such numbers, and lists hold more of them. */
	if ((Size) high < count && fh_bucket_owns(number, entries[high].hash))
		high = Min(count, 2 * FH_MAX_LISTED);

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

/* Write some of count entries, at least the first, in one record.  Returns how many. */
static int
write_unchecked(FhFlush *ours, FhEntry *entries, uint32 count)
{
	FhIndex    *index = &ours->index;
	bool		buffered = !ours->dense && !starts_densely(&index->state->meta, entries, count);
	Buffer		target = fh_lock_target(index, entries[0].hash, buffered);
	int			added = fh_append_to_target(index, target, buffered, entries,
											count_owned(target, entries, count));

	for (int i = 0; i < added; i++)
		fx_mark_written(&entries[i].tid);
	fx_release_page(target);
	return added;
}

/* Are all rows with this hash known to be gone?  Its owners are locked. */
static inline bool
hash_is_free(FhIndex *index, FhOwners owners, uint32 hash, FhMatches *matches,
			 FxLivenessCheck *check)
{
	fh_find(index, owners, hash, 0, true, true, matches);
	if (matches->high < FH_LAST_TID)
		return false;

	for (int i = 0; i < matches->count; i++)
	{
		FxLiveness	liveness = fx_check_liveness(check, fh_tid_unpack(matches->tids[i]));

		if (liveness == FX_ROW_DEAD)
			fh_mark_dead(index, owners, hash, &matches->tids[i], 1);
		else if (liveness != FX_ROW_GONE)
			return false;
	}
	return true;
}

/*
 * Of the entries from *position on, write those of one bucket that have their hash
 * to themselves, up to a page of them.  Returns false if it passes over any.
 */
static bool
write_checked(FxFlush *flush, uint32 *position)
{
	FhFlush    *ours = flush->method_data;
	FhIndex    *index = &ours->index;
	FhEntry    *entries = ours->entries;
	bool		buffered = !ours->dense;
	uint32		first = *position;
	uint32		next = first;
	uint32		end = Min(flush->count, first + FH_CAPACITY);
	FhOwners	owners = fh_lock_owners(index, entries[first].hash, BUFFER_LOCK_EXCLUSIVE,
										buffered ? BUFFER_LOCK_SHARE : BUFFER_LOCK_EXCLUSIVE);
	Buffer		target = buffered ? owners.buffer_page : owners.bucket;
	uint32		number = fh_head(BufferGetPage(owners.bucket))->owner;
	FxLivenessCheck liveness = {index->heap, FH_CAPACITY};
	FhEntry		clear[FH_CAPACITY];
	FhEntry    *sources[FH_CAPACITY];
	int			nclear = 0;
	FhMatches	matches;

	fh_matches_init(&matches);
	for (; next < end && fh_bucket_owns(number, entries[next].hash) && liveness.fetches_left > 0; next++)
	{
		FhEntry    *entry = &entries[next];

		if ((next == 0 || entry[-1].hash != entry->hash) &&
			hash_is_free(index, owners, entry->hash, &matches, &liveness))
		{
			sources[nclear] = entry;
			clear[nclear++] = *entry;
		}
	}
	fx_end_liveness_check(&liveness);

	/*
	 * Any other writer of these keys has to get the first owner's lock, and
	 * then sees them.  So that is kept, whichever page they go to.
	 */
	if (buffered)
		fx_release_page(owners.bucket);
	for (int done = 0; done < nclear;)
	{
		for (int added = fh_append_to_target(index, target, buffered, clear + done, nclear - done); added > 0; added--)
			fx_mark_written(&sources[done++]->tid);
	}
	if (buffered)
		fx_release_page(target);
	else
		fh_release_owners(owners);

	*position = next;
	return (uint32) nclear == next - first;
}

static bool
write_page(FxFlush *flush, uint32 *position)
{
	FhFlush    *ours = flush->method_data;
	bool		all_written = true;

	if (flush->check_keys)
		all_written = write_checked(flush, position);
	else
		*position += write_unchecked(ours, ours->entries + *position, flush->count - *position);
	fx_fault_point("hash-flush");
	return all_written;
}

/* Only an entry whose key must be checked is ever left for this. */
static void
insert_entry(FxFlush *flush, uint32 position)
{
	FhFlush    *ours = flush->method_data;
	FhIndex    *index = &ours->index;
	const FhEntry *entry = &ours->entries[position];
	FhRowReader *reader;

	/* This can fail, and so cannot come between the insertion and its mark. */
	fh_count_and_split(index, false);

	/* Whatever could have deleted the row would have written the batch first. */
	reader = fh_row_open(index->heap, index->rel);
	if (fh_row_read(reader, fh_tid_pack(&entry->tid), SnapshotSelf) == FH_ROW_FOUND)
		fh_insert_unique(index, entry, reader->values, reader->isnull, UNIQUE_CHECK_YES);
	else
		fh_add_entry(index, entry);
	fh_row_close(reader);
	fx_count(FX_BATCH_CLASHES, 1);
}

static void
finish(FxFlush *flush)
{
	fh_count_and_split(&((FhFlush *) flush->method_data)->index, flush->count >= FH_CREDIT);
}

/* Return the position after the entries, from the given one on, whose hashes are at most last_hash. */
static uint32
skip_hashes(const FxFlush *flush, uint32 position, uint32 last_hash)
{
	const FhEntry *entries = ((const FhFlush *) flush->method_data)->entries;

	while (position < flush->count && entries[position].hash <= last_hash)
		position++;
	return position;
}

static bool
announce_page(FxFlush *flush, uint32 *position)
{
	FhFlush    *ours = flush->method_data;
	FhIndex    *index = &ours->index;
	const FhEntry *entries = ours->entries + *position;
	bool		buffered = !ours->dense && !starts_densely(&index->state->meta, entries, flush->count - *position);
	uint32		last_hash = entries[0].hash;
	bool		started = false;

	/* A check of keys looks at both pages. */
	if (fh_has_buffer(&index->state->meta) && (buffered || flush->check_keys) &&
		entries[0].hash >= ours->buffer_announced)
	{
		started = fh_announce_owner(index, FH_BUFFER_LEVEL, entries[0].hash, &last_hash);
		ours->buffer_announced = (uint64) last_hash + 1;
	}
	if (!buffered || flush->check_keys)
		started |= fh_announce_owner(index, FH_BUCKET_LEVEL, entries[0].hash, &last_hash);

	*position = skip_hashes(flush, *position, last_hash);
	return started;
}

static void
announce_rows(FxFlush *flush, uint32 *position)
{
	FhFlush    *ours = flush->method_data;
	FhIndex    *index = &ours->index;
	uint32		first = *position;
	uint32		hash = ours->entries[first].hash;

	*position = skip_hashes(flush, first, fh_bucket_last_hash(fh_bucket_of(index->state->meta.nbuckets, hash)));
	for (uint32 i = first; flush->check_keys && i < Min(*position, first + FH_CAPACITY); i++)
		(void) fh_announce_matches(index, index->heap, ours->entries[i].hash);
	if (ours->dense)
		fh_announce_marked(index, hash, Min(*position - first, FH_CAPACITY));
}

static void
announce_key(Relation rel, Datum *values, bool *isnull)
{
	FhIndex		index;
	uint32		hash;

	fh_open(&index, rel, NULL);
	hash = fh_hash_key(rel, fh_hashing(&index.state->meta), values, isnull);
	if (fh_has_buffer(&index.state->meta) && !rel->rd_index->indisunique)
		(void) fh_announce_owner(&index, FH_BUFFER_LEVEL, hash, &hash);
	else
		(void) fh_announce_owners(&index, hash);
}

const FxBatchOps fh_batch_ops = {
	.obstacle = obstacle,
	.sort = sort,
	.tid_at = tid_at,
	.write_page = write_page,
	.insert_entry = insert_entry,
	.finish = finish,
	.announce_page = announce_page,
	.announce_rows = announce_rows,
	.announce_key = announce_key,
};
