/*-------------------------------------------------------------------------
 *
 * key.h
 *	  From an index key to its hash.  This is part of the disk format.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_KEY_H
#define FH_KEY_H

#include "access/amapi.h"
#include "base/locks.h"
#include "hash/format/format.h"
#include "utils/fmgrprotos.h"
#include "utils/rel.h"

/* The support functions that hash one column's value.  The second is optional. */
#define FH_HASH_PROC		1
#define FH_SEEDED_HASH_PROC	2

/* How an index hashes its keys.  This is fixed when it is built. */
typedef struct FhHashing
{
	uint32		seed;
	uint32		seeded_columns; /* as in the metapage */
} FhHashing;

/* Hashes values of one type as one column of an index does. */
typedef struct FhHasher
{
	FmgrInfo   *function;
	Oid			collation;
	bool		seeded;
	uint32		seed;
	bool		from_name;		/* the function is text's, the values are
								 * names */
} FhHasher;

/* Stands for the hash of a null. */
#define FH_NULL_HASH	0x6E756C6C

/* A one-to-one mix in which every bit affects every other. */
static inline uint32
fh_mix(uint32 value)
{
	value = (value ^ value >> 16) * 0x85EBCA6B;
	value = (value ^ value >> 13) * 0xC2B2AE35;
	return value ^ value >> 16;
}

/* Take the next column into a hash that starts as the index's seed. */
static inline uint32
fh_combine(uint32 hash, uint32 column_hash)
{
	return fh_mix(hash ^ column_hash);
}

/* Keep the tag of a combined hash from being zero. */
static inline uint32
fh_finish_hash(uint32 hash)
{
	return hash | ((uint16) hash == 0);
}

static inline FhHashing
fh_hashing(const FhMeta *meta)
{
	FhHashing	hashing = {meta->seed, meta->seeded_columns};

	return hashing;
}

/*
 * Hash a value that is not null; of a seeded hash, the low half counts.  This
 * may leak memory, and run user code.
 */
static inline uint32
fh_hash_value(const FhHasher *hasher, Datum value)
{
	fx_assert_no_page_locked();
	if (unlikely(hasher->from_name))
		value = DirectFunctionCall1(name_text, value);
	if (hasher->seeded)
		return (uint32) DatumGetUInt64(FunctionCall2Coll(hasher->function, hasher->collation, value,
														 UInt64GetDatum(hasher->seed)));
	return DatumGetUInt32(FunctionCall1Coll(hasher->function, hasher->collation, value));
}

extern uint32 fh_choose_seeded_columns(Relation index);
extern void fh_look_up_function(Relation index, int column, Oid type, bool seeded,
								FmgrInfo *function, MemoryContext context);
extern FhHasher fh_type_hasher(Relation index, FhHashing hashing, int column, Oid type,
							   FmgrInfo *cache, MemoryContext context);
extern uint32 fh_hash_key(Relation index, FhHashing hashing, const Datum *values,
						  const bool *isnull);

/* Return the hasher of a column, counted from 0.  It lasts while the index is open. */
static inline FhHasher
fh_column_hasher(Relation index, FhHashing hashing, int column)
{
	FhHasher	hasher = {NULL, index->rd_indcollation[column],
	column < 32 && (hashing.seeded_columns >> column & 1), hashing.seed};

	if (!hasher.seeded)
	{
		hasher.function = index_getprocinfo(index, column + 1, FH_HASH_PROC);
		return hasher;
	}

	/*
	 * Use the relcache's slot for the function, but fill it ourselves.  Core
	 * would go by its cache of operator classes, which is never refreshed,
	 * and so lacks a function that ALTER EXTENSION has added since.
	 */
	hasher.function = &index->rd_supportinfo[column * index->rd_indam->amsupport +
											 FH_SEEDED_HASH_PROC - 1];
	if (unlikely(!OidIsValid(hasher.function->fn_oid)))
		fh_look_up_function(index, column, index->rd_opcintype[column], true,
							hasher.function, index->rd_indexcxt);
	return hasher;
}

#endif							/* FH_KEY_H */
