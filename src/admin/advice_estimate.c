/*-------------------------------------------------------------------------
 *
 * advice_estimate.c
 *	  Estimating an index's keys, and the size of a fasthash on them.
 *
 * Only statistics that pg_stats would show to the caller are used.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "admin/advice.h"
#include "base/method.h"
#include "catalog/pg_statistic.h"
#include "hash/bucket/posting.h"
#include "hash/bucket/split.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/syscache.h"

/* A key that has this share of the rows, or null if it has, is estimated by itself. */
#define COMMON_SHARE		0.01

/* The average entries in a bucket of a new index; see fh_buckets_for(). */
#define BUCKET_ENTRIES		(M_LN2 * FH_CAPACITY * FH_DEFAULT_FILLFACTOR / 100)

/* Repeats make buckets uneven, so that some overflow.  This factor is measured. */
#define OVERFLOW_FACTOR		0.011

/* With more lookups than this for each new entry, the page that a buffer adds to each outweighs its savings. */
#define BUFFER_LOOKUPS		20

/* While the rate of inserts is unknown, an index of this many entries gets a buffer. */
#define BUFFER_ROWS			1000000

/* The pages that even an empty index has. */
#define FIXED_PAGES			3

/* A list's header, and what rounding it to bytes costs. */
#define LIST_HEADER_BITS	20

/* The bits of a gap between neighboring rows, and how many more than its logarithm a random one takes. */
#define NEIGHBOR_BITS		2
#define RANDOM_GAP_BITS		2

/*
 * Estimate fh_weigh_entries() for a key with repeats rows.  The more the keys follow
 * the table's order, the more of its rows are taken to be neighbors.
 */
static double
weight_of_key(const FxKeyEstimate *keys, double repeats)
{
	double		lists = ceil(repeats / FH_LIST_TIDS);
	double		together = keys->correlation * keys->correlation;
	double		gap = together * NEIGHBOR_BITS +
	(1 - together) * (log2(Max(keys->table_rows / repeats, 1)) + RANDOM_GAP_BITS);
	double		bits = lists * (8 * FH_LIST_OVERHEAD + LIST_HEADER_BITS + log2(keys->table_rows)) +
	(repeats - lists) * gap + repeats;

	return Min(Max(bits, FH_LEAST_LISTED_BITS * repeats) / FH_ENTRY_BITS, repeats);
}

/* The pages that entries take in a new fasthash, if each key has repeats of them. */
static double
pages_for(const FxKeyEstimate *keys, double entries, double repeats)
{
	double		weight = weight_of_key(keys, repeats);

	if (weight < FH_POST_ENTRIES)
		return entries / repeats * weight / BUCKET_ENTRIES * (1 + OVERFLOW_FACTOR * sqrt(Max(weight - 1, 0)));

	/* Each key has a posting tree, with a root once it has several leaves. */
	return entries / repeats * (ceil(weight / FH_CAPACITY) + (weight > FH_CAPACITY));
}

/* The bytes of a fasthash of this size, once it has a write buffer. */
static double
with_write_buffer(double size)
{
	uint32		buckets = (uint32) Min(size / BLCKSZ, FH_MAX_BUCKETS);
	double		buffer_pages = Max(fh_buffers_for(buckets), FH_FIRST_BUFFER_PAGES);

	/* There are at least as many buckets as buffer pages. */
	return Max(size, (FH_FIRST_BUFFER_PAGES + FIXED_PAGES - 1) * BLCKSZ) + buffer_pages * BLCKSZ;
}

/* The entries that an index has now: at least 1. */
static double
count_entries(const FxIndexPart *part)
{
	const FormData_pg_class *table = part->table->rd_rel;
	double		counted = fx_is_partial(part->index) ? part->index->rd_rel->reltuples : table->reltuples;
	double		growth = 1;

	/* The table may have grown since its rows were counted. */
	if (table->relpages > 0 && part->size > 0)
		growth = (double) RelationGetNumberOfBlocks(part->table) / table->relpages;
	return Max(counted, 1) * Max(growth, 1);
}

/*
 * Return a copy of the statistics of a key column, counted from 0, or NULL if the
 * caller may see none.  Those of an expression are kept under the index.
 */
static HeapTuple
column_statistics(const FxIndexPart *part, int column)
{
	AttrNumber	attnum = part->index->rd_index->indkey.values[column];
	Oid			relid = RelationGetRelid(attnum != 0 ? part->table : part->index);

	if (attnum == 0)
		attnum = (AttrNumber) (column + 1);

	if (pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK &&
		pg_attribute_aclcheck(relid, attnum, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		return NULL;
	if (check_enable_rls(RelationGetRelid(part->table), InvalidOid, true) == RLS_ENABLED)
		return NULL;
	return SearchSysCacheCopy3(STATRELATTINH, ObjectIdGetDatum(relid), Int16GetDatum(attnum), BoolGetDatum(false));
}

/* The distinct values of a key column, in an index of this many entries. */
static double
count_values(const FxIndexPart *part, HeapTuple statistics, double entries)
{
	const FormData_pg_statistic *form = (Form_pg_statistic) GETSTRUCT(statistics);
	double		rows = entries;

	if (form->starelid == RelationGetRelid(part->table))
		rows = Max(rows, part->table->rd_rel->reltuples);
	return Max(form->stadistinct >= 0 ? form->stadistinct : -form->stadistinct * rows, 1);
}

static double
correlation_of(HeapTuple statistics)
{
	AttStatsSlot slot;
	double		correlation = 0;

	if (get_attstatsslot(&slot, statistics, STATISTIC_KIND_CORRELATION, InvalidOid, ATTSTATSSLOT_NUMBERS))
		correlation = slot.numbers[0];
	free_attstatsslot(&slot);

	return correlation;
}

/* Add the common keys of an index on one column to the estimate, and count them. */
static int
add_common_keys(FxKeyEstimate *keys, HeapTuple statistics)
{
	AttStatsSlot slot;
	int			count = 0;

	/* Without such a slot there are no numbers.  Null comes after them. */
	(void) get_attstatsslot(&slot, statistics, STATISTIC_KIND_MCV, InvalidOid, ATTSTATSSLOT_NUMBERS);
	for (int i = 0; i <= slot.nnumbers; i++)
	{
		double		share = i < slot.nnumbers ? slot.numbers[i] :
		((Form_pg_statistic) GETSTRUCT(statistics))->stanullfrac;
		double		entries = keys->entries * share;

		if (share < COMMON_SHARE)
			continue;
		keys->common = Min(keys->common + share, 1);
		keys->new_size += pages_for(keys, entries, Max(entries, 1)) * BLCKSZ;
		count++;
	}
	free_attstatsslot(&slot);

	return count;
}

/* Estimate the keys of a part that has a file, and the size of a fasthash on them. */
static FxKeyEstimate
estimate_keys(const FxIndexPart *part)
{
	FxKeyEstimate keys = {.known = true,.entries = count_entries(part),.repeats = 1};
	int			ncolumns = IndexRelationGetNumberOfKeyAttributes(part->index);
	double		distinct = 1;
	double		other_entries;

	keys.table_rows = Max(keys.entries, part->table->rd_rel->reltuples);
	for (int column = 0; column < ncolumns; column++)
	{
		HeapTuple	statistics = column_statistics(part, column);

		if (statistics == NULL)
		{
			keys.known = false;
			continue;
		}

		/* The columns are taken to be independent. */
		distinct = Min(distinct * count_values(part, statistics, keys.entries), keys.entries);
		if (column == 0)
			keys.correlation = correlation_of(statistics);
		if (ncolumns == 1 && !fx_is_partial(part->index))
			distinct -= add_common_keys(&keys, statistics);
	}

	other_entries = keys.entries * (1 - keys.common);
	if (keys.known && !part->index->rd_index->indisunique)
		keys.repeats = Max(other_entries / Max(distinct, 1), 1);
	keys.new_size = ceil(keys.new_size + (FIXED_PAGES + pages_for(&keys, other_entries, keys.repeats)) * BLCKSZ);

	return keys;
}

/*
 * Would a write buffer pay in a part whose rate of inserts is known?  Between two
 * checkpoints, its pages must each take several entries, and the buckets few.
 */
static bool
buffer_pays(const FxCandidate *candidate, const FxIndexPart *part, const FxKeyEstimate *keys)
{
	double		growth = part->rows_per_checkpoint / keys->table_rows;
	double		buffer_pages = (with_write_buffer(keys->new_size) - keys->new_size) / BLCKSZ;

	return growth < FX_BUFFER_GROWTH && growth * keys->entries * (1 - keys->common) > buffer_pages &&
		keys->new_size / BLCKSZ > 2 * buffer_pages &&
		candidate->counters.scans <= BUFFER_LOOKUPS * candidate->counters.written;
}

/*
 * Fill in the candidate's keys, growth, write_buffer and new_size.  A partitioned
 * index is judged by the keys of its largest partition, and the growth of its
 * busiest.  Unless buffer_rows is negative, it decides in place of the growth.
 */
void
fx_estimate_switch(FxCandidate *candidate, int64 buffer_rows)
{
	const FxKeyEstimate *keys = &candidate->keys;
	int64		largest = -1;
	double		busiest = -1;
	bool		pays = false;
	double		plain_size = 0;
	double		buffered_size = 0;
	ListCell   *cell;

	candidate->growth = -1;
	foreach(cell, candidate->parts)
	{
		const FxIndexPart *part = lfirst(cell);
		FxKeyEstimate estimate;

		if (!part->has_file)
			continue;
		estimate = estimate_keys(part);
		plain_size += estimate.new_size;
		buffered_size += with_write_buffer(estimate.new_size);
		if (part->size > largest)
		{
			largest = part->size;
			candidate->keys = estimate;
		}
		if (part->rows_per_checkpoint > busiest)
		{
			busiest = part->rows_per_checkpoint;
			candidate->growth = busiest / estimate.table_rows;
			pays = buffer_pays(candidate, part, &estimate);
		}
	}

	if (buffer_rows >= 0 || candidate->growth < 0)
		pays = keys->entries * (1 - keys->common) >= (buffer_rows >= 0 ? buffer_rows : BUFFER_ROWS);
	candidate->write_buffer = pays && weight_of_key(keys, keys->repeats) < FH_POST_ENTRIES;
	candidate->new_size = candidate->write_buffer ? buffered_size : plain_size;
}
