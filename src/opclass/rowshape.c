/*-------------------------------------------------------------------------
 *
 * rowshape.c
 *	  The shape of the row types that a fasthash index hashes.
 *
 * The server's hash of a row covers each of its fields, null ones too.  Adding or
 * dropping a field therefore changes the hash of every stored value.  An index
 * records the shape of its row types when it is built, and is refused once they
 * have another.  That holds whoever made the change, and however.
 *
 * The shape is a digest of the fields that exist, at any depth: their numbers, which
 * are never reused, their types, and their collations if those bear on equality.
 * The server lets the last two change under an index that has the row type only as
 * the result of a function, or as a whole row.  pg_upgrade keeps all that goes in.
 * How the digest is computed is part of the disk format.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/state.h"
#include "miscadmin.h"
#include "opclass/rowshape.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

/* The constants of 64-bit FNV-1a, which we feed whole numbers in place of bytes. */
#define DIGEST_START	UINT64CONST(0xCBF29CE484222325)
#define DIGEST_PRIME	UINT64CONST(0x100000001B3)

typedef struct FxShapeWalk
{
	LOCKMODE	lockmode;		/* to take on each row type */
	bool		found_row;
	uint64		digest;
} FxShapeWalk;

static void
add_to_digest(FxShapeWalk *walk, uint32 number)
{
	walk->digest = (walk->digest ^ number) * DIGEST_PRIME;
}

/* A collation's OID does not survive pg_upgrade, so take its name. */
static void
add_collation(FxShapeWalk *walk, Oid collation)
{
	if (OidIsValid(collation) && !get_collation_isdeterministic(collation))
	{
		for (const char *name = get_collation_name(collation); *name != '\0'; name++)
			add_to_digest(walk, (unsigned char) *name);
	}
}

/* Digest a type, and all that it contains. */
static void
walk_type(FxShapeWalk *walk, Oid type)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();

	type = getBaseType(type);
	if (type_is_array(type))
		walk_type(walk, get_element_type(type));
	else if (type_is_multirange(type))
		walk_type(walk, get_multirange_range(type));
	else if (type_is_range(type))
		walk_type(walk, get_range_subtype(type));
	else if (get_typtype(type) == TYPTYPE_COMPOSITE)
	{
		TupleDesc	fields;

		if (walk->lockmode != NoLock)
			LockRelationOid(get_typ_typrelid(type), walk->lockmode);
		walk->found_row = true;

		fields = lookup_rowtype_tupdesc(type, -1);
		for (int i = 0; i < fields->natts; i++)
		{
			if (!TupleDescAttr(fields, i)->attisdropped)
			{
				add_to_digest(walk, i + 1);
				walk_type(walk, TupleDescAttr(fields, i)->atttypid);
				add_collation(walk, TupleDescAttr(fields, i)->attcollation);
			}
		}
		add_to_digest(walk, 0);
		ReleaseTupleDesc(fields);
	}
	else
		add_to_digest(walk, type);
}

static uint64
compute_shape(Relation index, LOCKMODE lockmode)
{
	FxShapeWalk walk = {.lockmode = lockmode,.digest = DIGEST_START};

	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		if (fx_class_hashes_parts(index->rd_opcintype[i]))
			walk_type(&walk, TupleDescAttr(RelationGetDescr(index), i)->atttypid);
	}
	return walk.found_row ? Max(walk.digest, 1) : 0;
}

/*
 * Return the shape of the row types in the keys of a fasthash index, or zero if
 * there are none.
 *
 * Leaves each of those types locked until the transaction ends.  A command that
 * would change one waits for us, and then finds the index in the catalogs.
 */
uint64
fx_lock_row_shape(Relation index)
{
	return compute_shape(index, AccessShareLock);
}

/*
 * Fail unless the row types of an index have the shape that it was built for.
 *
 * Call this after hashing a key, with no page locked: users of an index do not
 * lock its types, so this backend can learn of a change in mid-statement.
 * *checked_at starts as zero, and spares the work until the next invalidation.
 */
void
fx_check_row_shape(Relation index, uint64 shape, uint64 *checked_at)
{
	uint64		now = fx_invalidations;

	if (*checked_at != now && compute_shape(index, NoLock) != shape)
		ereport(ERROR,
				(errcode(ERRCODE_INDEX_CORRUPTED),
				 errmsg("a row type in index \"%s\" has changed since the index was built",
						RelationGetRelationName(index)),
				 errdetail("Adding, dropping or changing a field changes the hash of every value."),
				 errhint("REINDEX the index.")));
	*checked_at = now;
}
