/*-------------------------------------------------------------------------
 *
 * probe.c
 *	  The hashes that a scan has to look up.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/instrument.h"
#include "hash/key.h"
#include "hash/probe.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/spccache.h"

void
fh_probes_init(FhProbes *probes, IndexScanDesc desc)
{
	probes->desc = desc;
	probes->cross_type = NULL;
	probes->context = CurrentMemoryContext;
	probes->scratch = AllocSetContextCreate(CurrentMemoryContext, "fasthash probes",
											ALLOCSET_SMALL_SIZES);
}

void
fh_probes_release(FhProbes *probes)
{
	MemoryContextDelete(probes->scratch);
	if (probes->cross_type)
		pfree(probes->cross_type);
}

/* Return the function that hashes the argument of a key. */
static FmgrInfo *
hash_function(FhProbes *probes, Relation rel, ScanKey keys, int nkeys, ScanKey key)
{
	int			column = key->sk_attno - 1;
	Oid			type = key->sk_subtype;
	FmgrInfo   *function;

	if (type == rel->rd_opcintype[column] || !OidIsValid(type))
		return index_getprocinfo(rel, key->sk_attno, FH_HASH_PROC);

	if (probes->cross_type == NULL)
		probes->cross_type = MemoryContextAllocZero(probes->context,
													nkeys * sizeof(FmgrInfo));
	function = &probes->cross_type[key - keys];
	if (!OidIsValid(function->fn_oid))
	{
		Oid			proc = get_opfamily_proc(rel->rd_opfamily[column], type, type,
											 FH_HASH_PROC);

		if (!OidIsValid(proc))
			ereport(ERROR,
					(errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
					 errmsg("operator family of index \"%s\" has no hash function for type %s",
							RelationGetRelationName(rel), format_type_be(type))));
		fmgr_info_cxt(proc, function, probes->context);
	}
	return function;
}

/* Return a key that names a column's value, or else its values, or NULL. */
static ScanKey
choose_key(ScanKey keys, int nkeys, AttrNumber attno)
{
	ScanKey		chosen = NULL;

	for (ScanKey key = keys; key < keys + nkeys; key++)
	{
		if (key->sk_attno != attno || (key->sk_flags & SK_SEARCHNOTNULL))
			continue;
		if (!(key->sk_flags & SK_SEARCHARRAY))
			return key;
		chosen = key;
	}
	return chosen;
}

/*
 * Combine each hash so far with each element of an array.  Returns false if
 * there would be too many.
 */
static bool
combine_array(FhProbes *probes, FmgrInfo *function, Oid collation, Datum argument)
{
	ArrayType  *array = DatumGetArrayTypeP(argument);
	int			nelements = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
	double		size = (double) probes->count * nelements * sizeof(uint32);
	ArrayIterator iterator;
	uint32	   *combined;
	int			count = 0;
	Datum		value;
	bool		isnull;

	if (probes->count > 1 && size > Min(work_mem * 1024.0, MaxAllocSize))
		return false;

	combined = palloc((Size) size);
	iterator = array_create_iterator(array, 0, NULL);
	while (array_iterate(iterator, &value, &isnull))
	{
		uint32		hash;

		CHECK_FOR_INTERRUPTS();
		if (isnull)
			continue;
		hash = DatumGetUInt32(FunctionCall1Coll(function, collation, value));
		for (int i = 0; i < probes->count; i++)
			combined[count++] = fh_combine(probes->hashes[i], hash);
	}

	probes->hashes = combined;
	probes->count = count;
	return true;
}

/* List the hashes of the keys, or return false if that cannot be done. */
static bool
list_hashes(FhProbes *probes, FhIndex *index, ScanKey keys, int nkeys)
{
	Relation	rel = index->rel;

	probes->single = index->state->meta.seed;
	probes->hashes = &probes->single;
	probes->count = 1;

	for (int column = 0; column < IndexRelationGetNumberOfKeyAttributes(rel); column++)
	{
		ScanKey		key = choose_key(keys, nkeys, column + 1);
		uint32		hash = FH_NULL_HASH;

		if (key == NULL)
			return false;
		if (!(key->sk_flags & SK_ISNULL))
		{
			FmgrInfo   *function = hash_function(probes, rel, keys, nkeys, key);
			Oid			collation = rel->rd_indcollation[column];

			if (key->sk_flags & SK_SEARCHARRAY)
			{
				if (!combine_array(probes, function, collation, key->sk_argument))
					return false;
				continue;
			}
			hash = DatumGetUInt32(FunctionCall1Coll(function, collation, key->sk_argument));
		}
		for (int i = 0; i < probes->count; i++)
			probes->hashes[i] = fh_combine(probes->hashes[i], hash);
	}

	for (int i = 0; i < probes->count; i++)
		probes->hashes[i] = fh_finish_hash(probes->hashes[i]);
	if (probes->count > 1)
		probes->count = fh_sort_distinct_hashes(probes->hashes, probes->count);
	return true;
}

/*
 * Work out what the scan's keys call for.  One key of each column is
 * enough, as the executor rechecks them all.
 */
void
fh_probes_compute(FhProbes *probes, FhIndex *index)
{
	ScanKey		keys = probes->desc->keyData;
	int			nkeys = probes->desc->numberOfKeys;
	MemoryContext caller;

	probes->everything = false;
	probes->count = 0;
	probes->prefetched = 0;

	/* Nothing equals a null. */
	for (int i = 0; i < nkeys; i++)
	{
		if ((keys[i].sk_flags & (SK_ISNULL | SK_SEARCHNULL | SK_SEARCHNOTNULL)) == SK_ISNULL)
			return;
	}

	MemoryContextReset(probes->scratch);
	caller = MemoryContextSwitchTo(probes->scratch);
	probes->everything = !list_hashes(probes, index, keys, nkeys);
	MemoryContextSwitchTo(caller);
}

/* List the hashes that from's bucket has, from there on in one direction. */
static void
list_bucket(FhProbes *probes, FhIndex *index, uint32 from, bool forward)
{
	FhBucket	bucket = {0};
	MemoryContext caller;

	CHECK_FOR_INTERRUPTS();
	MemoryContextReset(probes->scratch);
	caller = MemoryContextSwitchTo(probes->scratch);

	fh_bucket_load(index, fh_lock_bucket(index, from, BUFFER_LOCK_SHARE), &bucket);
	fx_test_for_old_snapshot(probes->desc->xs_snapshot, index->rel, bucket.buffer);
	UnlockReleaseBuffer(bucket.buffer);

	probes->low = forward ? from : fh_bucket_first_hash(bucket.number);
	probes->high = forward ? fh_bucket_last_hash(bucket.number) : from;
	probes->hashes = palloc(bucket.nentries * sizeof(uint32));
	probes->count = 0;
	for (int i = 0; i < bucket.nentries; i++)
	{
		uint32		hash = bucket.entries[i].hash;

		if (hash >= probes->low && hash <= probes->high)
			probes->hashes[probes->count++] = hash;
	}
	probes->count = fh_sort_distinct_hashes(probes->hashes, probes->count);

	MemoryContextSwitchTo(caller);
}

/* Is the i'th hash, not the first, in another bucket than the one before it? */
static bool
enters_bucket(const FhProbes *probes, const FhMeta *meta, int i)
{
	return !fh_bucket_owns(fh_bucket_of(meta->nbuckets, probes->hashes[i]),
						   probes->hashes[i - 1]);
}

/* While lookups have to wait for reads, start those of the next few buckets. */
static void
prefetch_buckets(FhProbes *probes, FhIndex *index)
{
	const FhMeta *meta = &index->state->meta;
	int64		reads = probes->reads;
	int			distance;

	probes->reads = pgBufferUsage.shared_blks_read;
	if (probes->current == 0 || probes->current >= probes->prefetched)
	{
		probes->prefetched = probes->current + 1;
		probes->ahead = 0;
	}
	else if (enters_bucket(probes, meta, probes->current))
		probes->ahead--;

	if (probes->current == 0 || probes->reads == reads)
		return;

	distance = get_tablespace_io_concurrency(index->rel->rd_rel->reltablespace);
	while (probes->ahead < distance && probes->prefetched < probes->count)
	{
		int			i = probes->prefetched++;

		if (!enters_bucket(probes, meta, i))
			continue;
		PrefetchBuffer(index->rel, MAIN_FORKNUM,
					   fh_bucket_block(meta, fh_bucket_of(meta->nbuckets, probes->hashes[i])));
		fx_count(FX_PREFETCHES, 1);
		probes->ahead++;
	}
}

/*
 * Make the next hash in one direction current, or on restart the very first.
 * Returns false if there is none.  No page may be locked.
 */
bool
fh_probes_step(FhProbes *probes, FhIndex *index, bool forward, bool restart)
{
	if (restart && probes->everything)
		list_bucket(probes, index, forward ? 0 : PG_UINT32_MAX, forward);

	for (;; restart = true)
	{
		if (restart)
			probes->current = forward ? 0 : probes->count - 1;
		else
			probes->current += forward ? 1 : -1;
		if (probes->current >= 0 && probes->current < probes->count)
			break;

		if (!probes->everything ||
			(forward ? probes->high == PG_UINT32_MAX : probes->low == 0))
			return false;
		list_bucket(probes, index, forward ? probes->high + 1 : probes->low - 1, forward);
	}

	if (probes->count > 1 && forward && !probes->everything)
		prefetch_buckets(probes, index);
	return true;
}
