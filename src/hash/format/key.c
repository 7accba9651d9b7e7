/*-------------------------------------------------------------------------
 *
 * key.c
 *	  From an index key to its hash.  This is part of the disk format.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_amproc.h"
#include "catalog/pg_type.h"
#include "hash/format/key.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

PG_FUNCTION_INFO_V1(fasthash_int2);
PG_FUNCTION_INFO_V1(fasthash_int4);
PG_FUNCTION_INFO_V1(fasthash_int8);
PG_FUNCTION_INFO_V1(fasthash_int2_extended);
PG_FUNCTION_INFO_V1(fasthash_int4_extended);
PG_FUNCTION_INFO_V1(fasthash_int8_extended);

/*
 * Mix all 64 bits of an integer.  Core folds an int8's halves together before
 * it hashes them, so many keys that are made of two small numbers collide.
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

/*
 * Hash an integer with a seed.  The seed goes in first, so that which keys
 * collide depends on it.  The product's high half is the better mixed, and
 * becomes the result's low half.  With seed 0 that is hash_integer(), as core
 * has it of its own functions.
 */
static inline Datum
hash_integer_extended(int64 key, uint64 seed)
{
	uint64		value = mix_integer(key + seed * UINT64CONST(0x9E3779B97F4A7C15));

	return UInt64GetDatum(value >> 32 | (value ^ value >> 32) << 32);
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

/* Does each of a family's hashable types have a seeded hash function too? */
static bool
family_is_seeded(Oid family)
{
	CatCList   *members = SearchSysCacheList1(AMPROCNUM, ObjectIdGetDatum(family));
	bool		seeded = members->n_members > 0;

	for (int i = 0; i < members->n_members && seeded; i++)
	{
		Form_pg_amproc member = (Form_pg_amproc) GETSTRUCT(&members->members[i]->tuple);

		seeded = OidIsValid(get_opfamily_proc(family, member->amproclefttype,
											  member->amprocrighttype, FH_SEEDED_HASH_PROC));
	}
	ReleaseSysCacheList(members);

	return seeded;
}

/*
 * Is a type, or any part of it, bpchar under a nondeterministic collation?
 * There, the seeded function of PostgreSQL 15 counts trailing blanks, which
 * equality ignores.  A database's version can change, so none is trusted.
 */
static bool
has_unsafe_blanks(Oid type, Oid collation)
{
	TupleDesc	fields;
	bool		unsafe = false;

	check_stack_depth();
	type = getBaseType(type);
	if (type == BPCHAROID)
		return OidIsValid(collation) && !get_collation_isdeterministic(collation);
	if (type_is_array(type))
		return has_unsafe_blanks(get_element_type(type), collation);
	if (type_is_multirange(type))
		return has_unsafe_blanks(get_multirange_range(type), collation);
	if (type_is_range(type))
		return has_unsafe_blanks(get_range_subtype(type), get_range_collation(type));
	if (get_typtype(type) != TYPTYPE_COMPOSITE)
		return false;

	fields = lookup_rowtype_tupdesc(type, -1);
	for (int i = 0; i < fields->natts && !unsafe; i++)
	{
		Form_pg_attribute field = TupleDescAttr(fields, i);

		unsafe = !field->attisdropped && has_unsafe_blanks(field->atttypid, field->attcollation);
	}
	ReleaseTupleDesc(fields);

	return unsafe;
}

/*
 * Can a column's type be hashed with a seed?  For an array, a range or a
 * record, that depends on the types of its parts.
 */
static bool
type_is_seeded(Relation index, int column)
{
	Oid			type = index->rd_opcintype[column];

	if (IsPolymorphicType(type) || type == RECORDOID)
	{
		type = getBaseType(TupleDescAttr(RelationGetDescr(index), column)->atttypid);
		if (!OidIsValid(lookup_type_cache(type, TYPECACHE_HASH_EXTENDED_PROC)->hash_extended_proc))
			return false;
	}
	return !has_unsafe_blanks(type, index->rd_indcollation[column]);
}

/* Return a bit for each column that a new index can hash with its seed. */
uint32
fh_choose_seeded_columns(Relation index)
{
	uint32		columns = 0;

	for (int i = 0; i < Min(IndexRelationGetNumberOfKeyAttributes(index), 32); i++)
	{
		if (family_is_seeded(index->rd_opfamily[i]) && type_is_seeded(index, i))
			columns |= 1U << i;
	}
	return columns;
}

/*
 * Look up the seeded or unseeded hash function of a column's family for type.
 * Its absence is an error: the entries depend on it, so no other will do.
 */
void
fh_look_up_function(Relation index, int column, Oid type, bool seeded,
					FmgrInfo *function, MemoryContext context)
{
	Oid			proc = get_opfamily_proc(index->rd_opfamily[column], type, type,
										 seeded ? FH_SEEDED_HASH_PROC : FH_HASH_PROC);

	if (!OidIsValid(proc))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				 errmsg("operator family of index \"%s\" has no %s function for type %s",
						RelationGetRelationName(index), seeded ? "seeded hash" : "hash",
						format_type_be(type)),
				 seeded ? errhint("Add support function %d to the family, or REINDEX the index.",
								  FH_SEEDED_HASH_PROC) : 0));
	fmgr_info_cxt(proc, function, context);
}

/*
 * Return the hasher for another type of a column's family.  cache is zeroed at first,
 * and lives in context.
 */
FhHasher
fh_type_hasher(Relation index, FhHashing hashing, int column, Oid type,
			   FmgrInfo *cache, MemoryContext context)
{
	FhHasher	hasher = fh_column_hasher(index, hashing, column);

	/* Core's function for names ignores the collation, which text's does not. */
	hasher.from_name = type == NAMEOID && index->rd_opcintype[column] == TEXTOID;
	if (hasher.from_name)
		return hasher;

	if (!OidIsValid(cache->fn_oid))
		fh_look_up_function(index, column, type, hasher.seeded, cache, context);
	hasher.function = cache;
	return hasher;
}

/*
 * Hash a row's key.  This may leak memory, and run user code.
 *
 * Nulls are indexed like any value.  A scan may have no condition on some
 * columns, and logical replication looks for null keys in any index it picks.
 */
uint32
fh_hash_key(Relation index, FhHashing hashing, const Datum *values, const bool *isnull)
{
	int			ncolumns = IndexRelationGetNumberOfKeyAttributes(index);
	uint32		combined = hashing.seed;

	for (int i = 0; i < ncolumns; i++)
	{
		uint32		column_hash = FH_NULL_HASH;

		if (!isnull[i])
		{
			FhHasher	hasher = fh_column_hasher(index, hashing, i);

			column_hash = fh_hash_value(&hasher, values[i]);
		}
		combined = fh_combine(combined, column_hash);
	}
	return fh_finish_hash(combined);
}
