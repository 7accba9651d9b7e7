/*-------------------------------------------------------------------------
 *
 * key.c
 *	  From an index key to its hash.  This is part of the disk format.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/key.h"

PG_FUNCTION_INFO_V1(fasthash_int2);
PG_FUNCTION_INFO_V1(fasthash_int4);
PG_FUNCTION_INFO_V1(fasthash_int8);
PG_FUNCTION_INFO_V1(fasthash_int2_extended);
PG_FUNCTION_INFO_V1(fasthash_int4_extended);
PG_FUNCTION_INFO_V1(fasthash_int8_extended);

/*
 * Core folds an int8's halves together before it hashes them, so keys made of
 * two small numbers collide in droves.  This mixes all 64 bits first.
 */
static inline uint64
mix_integer(uint64 value)
{
	value = (value ^ value >> 30) * UINT64CONST(0xBF58476D1CE4E5B9);
	return (value ^ value >> 27) * UINT64CONST(0x94D049BB133111EB);
}

static inline Datum
hash_integer(int64 key)
{
	return Int32GetDatum((int32) (mix_integer(key) >> 32));
}

/* The seed goes in first, so that which keys collide depends on it. */
static inline Datum
hash_integer_extended(int64 key, uint64 seed)
{
	uint64		value = mix_integer(key + seed * UINT64CONST(0x9E3779B97F4A7C15));

	return UInt64GetDatum(value ^ value >> 31);
}

Datum
fasthash_int2(PG_FUNCTION_ARGS)
{
	return hash_integer(PG_GETARG_INT16(0));
}

Datum
fasthash_int4(PG_FUNCTION_ARGS)
{
	return hash_integer(PG_GETARG_INT32(0));
}

Datum
fasthash_int8(PG_FUNCTION_ARGS)
{
	return hash_integer(PG_GETARG_INT64(0));
}

Datum
fasthash_int2_extended(PG_FUNCTION_ARGS)
{
	return hash_integer_extended(PG_GETARG_INT16(0), PG_GETARG_INT64(1));
}

Datum
fasthash_int4_extended(PG_FUNCTION_ARGS)
{
	return hash_integer_extended(PG_GETARG_INT32(0), PG_GETARG_INT64(1));
}

Datum
fasthash_int8_extended(PG_FUNCTION_ARGS)
{
	return hash_integer_extended(PG_GETARG_INT64(0), PG_GETARG_INT64(1));
}

/*
 * Hash a row's key.  This may leak memory, and run user code.
 *
 * Nulls are indexed like any value.  A scan may have no condition on some
 * columns, and logical replication looks for null keys in any index it picks.
 */
uint32
fh_hash_key(Relation index, uint32 seed, const Datum *values, const bool *isnull)
{
	int			ncolumns = IndexRelationGetNumberOfKeyAttributes(index);
	uint32		combined = seed;

	for (int i = 0; i < ncolumns; i++)
	{
		uint32		column_hash = FH_NULL_HASH;

		if (!isnull[i])
			column_hash = DatumGetUInt32(FunctionCall1Coll(index_getprocinfo(index, i + 1, FH_HASH_PROC),
														   index->rd_indcollation[i],
														   values[i]));
		combined = fh_combine(combined, column_hash);
	}
	return fh_finish_hash(combined);
}
