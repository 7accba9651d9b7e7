/*-------------------------------------------------------------------------
 *
 * probe.c
 *	  The hashes that a scan has to look up.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/announce.h"
#include "hash/bucket/bucket.h"
#include "hash/format/sort.h"
#include "hash/scan/probe.h"
#include "hash/storage/link.h"
#include "hash/storage/meta.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

/*
 * A product can be of any size, however small the index.  If it has more than
 * VAST_PRODUCT combinations, and more than VAST_RATIO for each entry, trying
 * every entry is much the faster way.
 */
#define VAST_PRODUCT	(1 << 22)
#define VAST_RATIO		64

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

static pg_noinline FhHasher
cross_type_hasher(FhProbes *probes, FhHashing hashing, ScanKey key)
{
	IndexScanDesc desc = probes->desc;

	if (probes->cross_type == NULL)
		probes->cross_type = MemoryContextAllocZero(probes->context,
													desc->numberOfKeys * sizeof(FmgrInfo));
	return fh_type_hasher(desc->indexRelation, hashing, key->sk_attno - 1, key->sk_subtype,
						  &probes->cross_type[key - desc->keyData], probes->context);
}

/* Return the hasher for the argument of a key, or for its elements. */
static pg_attribute_always_inline FhHasher
argument_hasher(FhProbes *probes, FhHashing hashing, ScanKey key)
{
	Relation	rel = probes->desc->indexRelation;

	if (key->sk_subtype == rel->rd_opcintype[key->sk_attno - 1] || !OidIsValid(key->sk_subtype))
		return fh_column_hasher(rel, hashing, key->sk_attno - 1);
	return cross_type_hasher(probes, hashing, key);
}

/* Hash the argument of a key that is no array. */
static pg_attribute_always_inline uint32
hash_argument(FhProbes *probes, FhHashing hashing, ScanKey key)
{
	FhHasher	hasher;

	if (key->sk_flags & SK_ISNULL)
		return FH_NULL_HASH;
	hasher = argument_hasher(probes, hashing, key);
	return fh_hash_value(&hasher, key->sk_argument);
}

/* Return the key that leaves a column the fewest values, or -1 if it has none. */
static inline int
choose_key(const FhProbes *probes, int column)
{
	int			chosen = -1;

	for (int i = 0; i < probes->desc->numberOfKeys; i++)
	{
		ScanKey		key = &probes->desc->keyData[i];

		if (key->sk_attno != column + 1 || (key->sk_flags & SK_SEARCHNOTNULL))
			continue;
		if (!(key->sk_flags & SK_SEARCHARRAY))
			return i;
		if (chosen < 0 || probes->sets[i]->nhashes < probes->sets[chosen]->nhashes)
			chosen = i;
	}
	return chosen;
}

/* List the one hash of keys without arrays, or return false if they lack a column. */
static inline bool
list_single(FhProbes *probes, FhHashing hashing)
{
	uint32		hash = hashing.seed;

	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(probes->desc->indexRelation); i++)
	{
		int			key = choose_key(probes, i);

		if (key < 0)
			return false;
		hash = fh_combine(hash, hash_argument(probes, hashing, &probes->desc->keyData[key]));
	}

	probes->single = fh_finish_hash(hash);
	probes->hashes = &probes->single;
	probes->count = 1;
	return true;
}

/* Make the set of each array.  Returns false if one has no value to look for. */
static bool
make_sets(FhProbes *probes, FhHashing hashing)
{
	IndexScanDesc desc = probes->desc;

	probes->sets = palloc0(desc->numberOfKeys * sizeof(FhKeySet *));
	for (int i = 0; i < desc->numberOfKeys; i++)
	{
		ScanKey		key = &desc->keyData[i];

		if (!(key->sk_flags & SK_SEARCHARRAY))
			continue;
		probes->sets[i] =
			fh_keyset_create(key, key->sk_argument, argument_hasher(probes, hashing, key),
							 fh_column_hasher(desc->indexRelation, hashing, key->sk_attno - 1));
		if (probes->sets[i]->nhashes == 0)
			return false;
		probes->elements += probes->sets[i]->nvalues;
	}
	return true;
}

/* Fill in the factors, and return their product, or 0 if a column has no key. */
static double
make_factors(FhProbes *probes, FhHashing hashing)
{
	int			ncolumns = IndexRelationGetNumberOfKeyAttributes(probes->desc->indexRelation);
	double		product = 1;

	probes->factors = palloc(ncolumns * sizeof(FhFactor));
	for (int i = 0; i < ncolumns; i++)
	{
		FhFactor   *factor = &probes->factors[i];
		const FhKeySet *set;

		factor->key = choose_key(probes, i);
		if (factor->key < 0)
			return 0;

		set = probes->sets[factor->key];
		if (set == NULL)
			factor->single = hash_argument(probes, hashing, &probes->desc->keyData[factor->key]);
		factor->hashes = set ? set->hashes : &factor->single;
		factor->count = set ? set->nhashes : 1;
		product *= factor->count;
	}
	return product;
}

/* Is a product, of more than one pass, beyond what lookups should be tried for? */
static bool
is_vast(FhIndex *index, double product)
{
	if (product <= VAST_PRODUCT)
		return false;
	fh_refresh_meta(index);
	return product > PG_UINT32_MAX || product > (double) VAST_RATIO * index->state->meta.entries;
}

/* Divide the work of keys with arrays into passes, or return false if that cannot be done. */
static pg_noinline bool
plan_passes(FhProbes *probes, FhIndex *index, FhHashing hashing)
{
	double		product;

	if (!make_sets(probes, hashing))
		return true;
	product = make_factors(probes, hashing);
	if (product == 0)
		return false;

	/* The arrays are in memory as it is, so one alone never takes two passes. */
	probes->pass_size = Min(Max((int64) work_mem * 1024 / (int64) sizeof(uint32), probes->elements),
							(int64) (MaxAllocSize / sizeof(uint32)));

	/*
	 * Only under an MVCC snapshot does an entry stand for one row, of one
	 * pass.
	 */
	if (product > probes->pass_size &&
		(!IsMVCCSnapshot(probes->desc->xs_snapshot) || is_vast(index, product)))
		return false;

	probes->seed = hashing.seed;
	probes->combinations = (int64) product;
	probes->npasses = (probes->combinations - 1) / probes->pass_size + 1;
	probes->pass = -1;
	return true;
}

/*
 * Work out what the scan's keys call for.  One key of each column is enough,
 * as each row is checked against them all.  No page may be locked.
 */
void
fh_probes_compute(FhProbes *probes, FhIndex *index)
{
	ScanKey		keys = probes->desc->keyData;
	FhHashing	hashing = fh_hashing(&index->state->meta);
	int			flags = 0;
	MemoryContext caller;

	probes->everything = false;
	probes->count = probes->allocated = 0;
	probes->sets = NULL;
	probes->elements = 0;
	probes->npasses = 0;
	probes->ahead = NULL;

	/* Nothing equals a null. */
	for (int i = 0; i < probes->desc->numberOfKeys; i++)
	{
		if ((keys[i].sk_flags & (SK_ISNULL | SK_SEARCHNULL | SK_SEARCHNOTNULL)) == SK_ISNULL)
			return;
		flags |= keys[i].sk_flags;
	}

	MemoryContextReset(probes->scratch);
	caller = MemoryContextSwitchTo(probes->scratch);
	probes->everything = flags & SK_SEARCHARRAY ?
		!plan_passes(probes, index, hashing) : !list_single(probes, hashing);
	fh_check_row_shape(index);
	MemoryContextSwitchTo(caller);
}

/* Empty the list of hashes, and give it room for count. */
static void
clear_hashes(FhProbes *probes, int count)
{
	if (count > probes->allocated)
	{
		if (probes->allocated > 0)
			pfree(probes->hashes);
		probes->hashes = MemoryContextAlloc(probes->scratch, count * sizeof(uint32));
		probes->allocated = count;
	}
	if (probes->ahead != NULL)
		pfree(probes->ahead);
	probes->ahead = NULL;
	probes->count = 0;
}

/* List the hashes of a pass, unless they are the ones that we have. */
static void
list_pass(FhProbes *probes, int pass)
{
	int			ncolumns = IndexRelationGetNumberOfKeyAttributes(probes->desc->indexRelation);
	int64		first = pass * probes->pass_size;
	int			count = Min(probes->pass_size, probes->combinations - first);

	if (pass == probes->pass)
		return;

	clear_hashes(probes, count);
	for (int i = 0; i < count; i++)
	{
		uint32		digits = first + i;
		uint32		hash = probes->seed;

		CHECK_FOR_INTERRUPTS();
		for (const FhFactor *factor = probes->factors; factor < probes->factors + ncolumns; factor++)
		{
			hash = fh_combine(hash, factor->hashes[digits % factor->count]);
			digits /= factor->count;
		}
		probes->hashes[i] = fh_finish_hash(hash);
	}
	probes->count = fh_sort_distinct_hashes(probes->hashes, count);
	probes->pass = pass;
}

/*
 * Is a row's combination one of the current pass?  positions has, by scan key,
 * what fh_keyset_find() returned for the row, or 0 for a key that is no array.
 */
bool
fh_probes_pass_has(const FhProbes *probes, const int *positions)
{
	int64		combination = 0;

	if (probes->npasses <= 1)
		return true;
	for (int i = IndexRelationGetNumberOfKeyAttributes(probes->desc->indexRelation) - 1; i >= 0; i--)
		combination = combination * probes->factors[i].count + positions[probes->factors[i].key];
	return combination / probes->pass_size == probes->pass;
}

/* List the hashes that from's bucket has or is due, from there on in one direction. */
static void
list_bucket(FhProbes *probes, FhIndex *index, uint32 from, bool forward)
{
	FhBucket	bucket = {0};
	FhOwners	owners;

	CHECK_FOR_INTERRUPTS();
	owners = fh_share_owners(index, from);
	fh_bucket_load(index, owners.bucket, &bucket);
	if (owners.buffer_page != InvalidBuffer)
		fh_bucket_add_page(index, owners.buffer_page, &bucket);
	fh_test_for_old_snapshot(index, owners, probes->desc->xs_snapshot);
	fh_release_owners(owners);

	probes->low = forward ? from : fh_bucket_first_hash(bucket.number);
	probes->high = forward ? fh_bucket_last_hash(bucket.number) : from;
	clear_hashes(probes, bucket.nentries);
	for (int i = 0; i < bucket.nentries; i++)
	{
		uint32		hash = bucket.entries[i].hash;

		if (hash >= probes->low && hash <= probes->high)
			probes->hashes[probes->count++] = hash;
	}
	probes->count = fh_sort_distinct_hashes(probes->hashes, probes->count);
	fh_bucket_release(&bucket);
}

/* Called before the current hash of a list is looked up, if reads are slow. */
static void
look_ahead(FhProbes *probes, FhIndex *index)
{
	if (probes->ahead == NULL)
		probes->ahead = fh_scan_ahead_begin(probes->desc, index, probes->hashes, probes->count, probes->scratch);
	fh_scan_look_ahead(probes->ahead, probes->current);
}

/* List the next hashes in one direction, or return false if there are no more. */
static inline bool
list_more(FhProbes *probes, FhIndex *index, bool forward)
{
	if (probes->npasses > 1 && probes->pass != (forward ? probes->npasses - 1 : 0))
		list_pass(probes, probes->pass + (forward ? 1 : -1));
	else if (probes->everything && (forward ? probes->high < PG_UINT32_MAX : probes->low > 0))
		list_bucket(probes, index, forward ? probes->high + 1 : probes->low - 1, forward);
	else
		return false;
	return true;
}

/* The general case of fh_probes_step(). */
static pg_noinline bool
step_through_lists(FhProbes *probes, FhIndex *index, bool forward, bool restart)
{
	if (restart && probes->everything)
		list_bucket(probes, index, forward ? 0 : PG_UINT32_MAX, forward);
	else if (restart && probes->npasses > 0)
		list_pass(probes, forward ? 0 : probes->npasses - 1);

	for (;; restart = true)
	{
		if (restart)
			probes->current = forward ? 0 : probes->count - 1;
		else
			probes->current += forward ? 1 : -1;
		if (probes->current >= 0 && probes->current < probes->count)
			break;
		if (!list_more(probes, index, forward))
			return false;
	}

	if (fx_should_announce() && probes->count > 1 && forward && !probes->everything)
		look_ahead(probes, index);
	return true;
}

/*
 * Make the next hash in one direction current, or on restart the very first.
 * Returns false if there is none.  No page may be locked.
 */
bool
fh_probes_step(FhProbes *probes, FhIndex *index, bool forward, bool restart)
{
	fx_assert_no_page_locked();
	if (unlikely(probes->everything || probes->npasses > 0))
		return step_through_lists(probes, index, forward, restart);

	/* Without arrays there is one hash, or none. */
	probes->current = 0;
	return restart && probes->count > 0;
}
