/*-------------------------------------------------------------------------
 *
 * keyset.c
 *	  The elements of an "= ANY" array, ready to be searched.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/scan/keyset.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

/* The elements that have one hash. */
typedef struct FhElements
{
	uint32		hash;
	int			position;		/* in the set's hashes */
	int			first;			/* in its values */
	char		status;			/* for simplehash */
} FhElements;

#define SH_PREFIX				fh_elements
#define SH_ELEMENT_TYPE			FhElements
#define SH_KEY_TYPE				uint32
#define SH_KEY					hash
#define SH_HASH_KEY(tb, key)	fh_mix(key)
#define SH_EQUAL(tb, a, b)		((a) == (b))
#define SH_SCOPE				static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* Enter set->values[value] in the list of the elements that have its hash. */
static void
add_value(FhKeySet *set, int value, uint32 hash)
{
	bool		found;
	FhElements *elements = fh_elements_insert(set->table, hash, &found);

	if (!found)
	{
		elements->position = set->nhashes;
		set->hashes[set->nhashes++] = hash;
	}
	set->next[value] = found ? elements->first : -1;
	elements->first = value;
}

/*
 * Make the set of an array that is not null, in the current memory context.
 * key has the operator, and the hashers are for the array's side of it and for
 * the column's.  The key and the array must outlast the set.
 */
FhKeySet *
fh_keyset_create(ScanKey key, Datum array, FhHasher elements, FhHasher column)
{
	FhKeySet   *set = palloc0(sizeof(FhKeySet));
	ArrayType  *flat = DatumGetArrayTypeP(array);
	bool	   *isnull;
	int16		length;
	bool		by_value;
	char		alignment;

	get_typlenbyvalalign(ARR_ELEMTYPE(flat), &length, &by_value, &alignment);
	deconstruct_array(flat, ARR_ELEMTYPE(flat), length, by_value, alignment,
					  &set->values, &isnull, &set->nvalues);

	set->key = key;
	set->column = column;
	set->hashes = palloc(set->nvalues * sizeof(uint32));
	set->next = palloc(set->nvalues * sizeof(int));
	set->table = fh_elements_create(CurrentMemoryContext, set->nvalues + 1, NULL);

	for (int i = 0; i < set->nvalues; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!isnull[i])
			add_value(set, i, fh_hash_value(&elements, set->values[i]));
	}
	pfree(isnull);

	return set;
}

/*
 * If a column's value, not null, equals an element, return the position of
 * their hash in the set's hashes.  Otherwise return -1.  This may leak memory,
 * and run user code.
 */
int
fh_keyset_find(const FhKeySet *set, Datum value)
{
	FhElements *elements = fh_elements_lookup(set->table, fh_hash_value(&set->column, value));

	for (int i = elements ? elements->first : -1; i >= 0; i = set->next[i])
	{
		CHECK_FOR_INTERRUPTS();
		if (DatumGetBool(FunctionCall2Coll(&set->key->sk_func, set->key->sk_collation,
										   value, set->values[i])))
			return elements->position;
	}
	return -1;
}
