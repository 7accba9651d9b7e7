/*-------------------------------------------------------------------------
 *
 * advice_rules.c
 *	  The reasons to keep an index as it is, and what a switch gains and loses.
 *
 * Each rule returns a sentence that says why to keep the index, or NULL.  The
 * tables at the end give their order, and the first sentence is the advice.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "access/genam.h"
#include "access/hash.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "admin/advice.h"
#include "admin/user_code.h"
#include "base/depend.h"
#include "catalog/pg_am.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_subscription_rel.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "compat/compat.h"
#include "ddl/managed.h"
#include "miscadmin.h"
#include "opclass/catalog.h"
#include "pgstat.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

/* Above this correlation, keys arrive in order. */
#define IN_ORDER			0.9

/* A scan that reads the rows of this many keys is no lookup. */
#define RANGE_KEYS			20

/* So many scans, of no more than so many entries each, show lookups of whole keys. */
#define LOOKUP_SCANS		100
#define LOOKUP_ENTRIES		1.5

typedef const char *(*FxAdviceRule) (const FxCandidate *candidate);

/* The cumulative statistics of an index, over all of its partitions. */
typedef struct FxIndexUse
{
	double		scans;
	double		entries;		/* that they read */
} FxIndexUse;

static FxIndexUse
use_of(const FxCandidate *candidate)
{
	FxIndexUse	use = {0};
	ListCell   *cell;

	foreach(cell, candidate->parts)
	{
		const FxIndexPart *part = lfirst(cell);
		const PgStat_StatTabEntry *counts = pgstat_fetch_stat_tabentry(RelationGetRelid(part->index));

		if (counts != NULL)
		{
			use.scans += counts->numscans;
			use.entries += counts->tuples_returned;
		}
	}
	return use;
}

/* Return the OIDs of the foreign keys that refer to an index. */
static List *
foreign_keys_to(Relation index)
{
	return fx_dependents_of(RelationRelationId, RelationGetRelid(index), ConstraintRelationId, DEPENDENCY_NORMAL);
}

/* The equality operator of a key column, counted from 0, or InvalidOid. */
static Oid
equality_of(Relation index, int column)
{
	Oid			type = index->rd_opcintype[column];

	return get_opfamily_member(index->rd_opfamily[column], type, type,
							   index->rd_rel->relam == HASH_AM_OID ? HTEqualStrategyNumber : BTEqualStrategyNumber);
}

/* Has a key column the class that its type has by default? */
static bool
has_default_class(const FxCandidate *candidate, int column)
{
	AttrNumber	attnum = candidate->index->rd_index->indkey.values[column];
	Oid			oid = get_index_column_opclass(RelationGetRelid(candidate->index), column + 1);
	FxOpObject	class;

	if (!fx_read_op_object(OperatorClassRelationId, oid, &class) || !class.is_default)
		return false;
	return attnum == 0 ||
		oid == GetDefaultOpClass(get_atttype(RelationGetRelid(candidate->table), attnum), class.am);
}

/* Would a fasthash that names no class compare a key column as the index does? */
static bool
is_hashable(const FxCandidate *candidate, int column)
{
	Oid			type = candidate->index->rd_opcintype[column];
	Oid			collation = candidate->index->rd_indcollation[column];
	RegProcedure left;
	RegProcedure right;

	/* The parts of a compound value may have no hash. */
	if (get_typtype(type) == TYPTYPE_PSEUDO && type != ANYENUMOID)
		return false;

	/* The hash of a name ignores its collation. */
	if (type == NAMEOID && OidIsValid(collation) && !get_collation_isdeterministic(collation))
		return false;

	return has_default_class(candidate, column) &&
		get_op_hash_functions(equality_of(candidate->index, column), &left, &right);
}

static const char *
managed_table(const FxCandidate *candidate)
{
	ListCell   *cell;

	foreach(cell, candidate->parts)
	{
		const char *extension = fx_managing_extension(((const FxIndexPart *) lfirst(cell))->table);

		if (extension != NULL)
			return psprintf("Extension \"%s\" manages the indexes of its table.", extension);
	}
	return NULL;
}

static const char *
unsuitable_type(const FxCandidate *candidate)
{
	Relation	index = candidate->index;

	for (int column = 0; column < IndexRelationGetNumberOfKeyAttributes(index); column++)
	{
		if (!is_hashable(candidate, column))
			return "Its type or operator class may not suit fasthash.";
		if (!op_hashjoinable(equality_of(index, column), index->rd_opcintype[column]))
			return "Its equality operator is not declared HASHES, so equal values may hash differently.";
	}
	return NULL;
}

static const char *
unsuitable_definition(const FxCandidate *candidate)
{
	const FormData_pg_index *form = candidate->index->rd_index;

	if (form->indnatts > form->indnkeyatts)
		return "Its INCLUDE columns are there for index-only scans.";
	if (form->indisunique && !form->indimmediate)
		return "It is deferrable, and a new index would check at once until the switch.";
	return NULL;
}

static const char *
foreign_partition(const FxCandidate *candidate)
{
	ListCell   *cell;

	if (candidate->table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
		return NULL;
	foreach(cell, find_all_inheritors(RelationGetRelid(candidate->table), NoLock, NULL))
	{
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_FOREIGN_TABLE)
			return "With a foreign partition, a new index cannot be built a partition at a time.";
	}
	return NULL;
}

/* Does a foreign key compare its columns by operators that can hash? */
static bool
foreign_key_hashes(Oid constraint)
{
	HeapTuple	tuple = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(constraint));
	AttrNumber	columns[INDEX_MAX_KEYS];
	AttrNumber	referenced[INDEX_MAX_KEYS];
	Oid			operators[INDEX_MAX_KEYS];
	int			count = 0;

	if (HeapTupleIsValid(tuple) && ((Form_pg_constraint) GETSTRUCT(tuple))->contype == CONSTRAINT_FOREIGN)
		DeconstructFkConstraintRow(tuple, &count, columns, referenced, operators, NULL, NULL, NULL, NULL);

	/*
	 * The input type matters only for arrays and rows, which
	 * unsuitable_type() has ruled out.
	 */
	for (int i = 0; i < count; i++)
	{
		if (!op_hashjoinable(operators[i], InvalidOid))
			return false;
	}
	return true;
}

static const char *
unhashable_foreign_key(const FxCandidate *candidate)
{
	ListCell   *cell;

	foreach(cell, foreign_keys_to(candidate->index))
	{
		if (!foreign_key_hashes(lfirst_oid(cell)))
			return "A foreign key refers to it from a type that hashes differently.";
	}
	return NULL;
}

/* Does a subscription write to the table? */
static bool
is_subscribed(Relation table)
{
	Relation	catalog = table_open(SubscriptionRelRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	bool		found;

	ScanKeyInit(&key, Anum_pg_subscription_rel_srrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(RelationGetRelid(table)));
	scan = systable_beginscan(catalog, SubscriptionRelSrrelidSrsubidIndexId, true, NULL, 1, &key);
	found = HeapTupleIsValid(systable_getnext(scan));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	return found;
}

static const char *
old_server(const FxCandidate *candidate)
{
	Relation	table = candidate->table;
	Relation	index = candidate->index;

	if (FX_CORE_APPLY_CHOOSES_ONLY_ITS_OWN && is_subscribed(table) && !OidIsValid(RelationGetReplicaIndex(table)))
		return "Before PostgreSQL 18, a subscriber without a key cannot find its rows by a fasthash.";
	if (FX_CORE_KNOWS_UNIQUE_METHODS || !index->rd_index->indisunique)
		return NULL;

	if (OidIsValid(get_index_constraint(RelationGetRelid(index))) || foreign_keys_to(index) != NIL)
		return "Before PostgreSQL 18, a constraint or a foreign key needs a btree.";
	if (table->rd_rel->relkind != RELKIND_RELATION || table->rd_rel->relispartition)
		return "Before PostgreSQL 18, partitions and materialized views need a unique index to be a btree.";
	if (!FX_CORE_APPLIES_BY_ANY_METHOD && index->rd_index->indisreplident)
		return "On PostgreSQL 17, a subscriber needs its replica identity to be a btree.";
	return NULL;
}

/* CREATE INDEX reads its constants as whoever runs it, and only then becomes the owner. */
static const char *
unsafe_for_caller(const FxCandidate *candidate)
{
	ListCell   *cell;

	foreach(cell, candidate->parts)
	{
		const FxIndexPart *part = lfirst(cell);
		Oid			owner = part->table->rd_rel->relowner;

		if (owner != GetUserId() && !superuser_arg(owner) && fx_index_has_user_constant(part->index))
			return "Its constant of a user-defined type could run another role's code as you. Ask as the table's owner.";
	}
	return NULL;
}

static const char *
no_statistics(const FxCandidate *candidate)
{
	return candidate->keys.known ? NULL :
		"It has no statistics that you may read. Run ANALYZE, or ask as the table's owner.";
}

static const char *
keys_in_order(const FxCandidate *candidate)
{
	return fabs(candidate->keys.correlation) <= IN_ORDER ? NULL :
		"Its keys arrive in order. fasthash.accelerate_btree speeds up its loads.";
}

static const char *
declared_for_order(const FxCandidate *candidate)
{
	ListCell   *cell;

	foreach(cell, candidate->parts)
	{
		if (((const FxIndexPart *) lfirst(cell))->index->rd_index->indisclustered)
			return "The table is clustered on it.";
	}
	for (int column = 0; column < IndexRelationGetNumberOfKeyAttributes(candidate->index); column++)
	{
		if (candidate->index->rd_indoption[column] != 0)
			return "It is declared with an order.";
	}
	return NULL;
}

static const char *
long_scans(const FxCandidate *candidate)
{
	FxIndexUse	use = use_of(candidate);

	if (use.scans > 0 && use.entries / use.scans > RANGE_KEYS * candidate->keys.repeats)
		return psprintf("Its scans read %.0f entries each, as for a range or an order.", use.entries / use.scans);
	return NULL;
}

static const char *
time_or_amount(const FxCandidate *candidate)
{
	Relation	index = candidate->index;
	Oid			type = index->rd_opcintype[IndexRelationGetNumberOfKeyAttributes(index) - 1];
	bool		is_amount = type == FLOAT4OID || type == FLOAT8OID || type == NUMERICOID;
	char		category;
	bool		preferred;

	get_type_category_preferred(type, &category, &preferred);
	if (category == TYPCATEGORY_DATETIME || category == TYPCATEGORY_TIMESPAN ||
		(is_amount && !index->rd_index->indisunique))
		return "Times and amounts are mostly searched by range.";
	return NULL;
}

/* Has the table a foreign key, with fewer columns than the index, on the index's first? */
static bool
starts_with_foreign_key(const FxCandidate *candidate)
{
	const FormData_pg_index *form = candidate->index->rd_index;
	ListCell   *cell;

	foreach(cell, RelationGetFKeyList(candidate->table))
	{
		const ForeignKeyCacheInfo *key = lfirst(cell);

		for (int i = 0; i < key->nkeys; i++)
		{
			if (key->conkey[i] == form->indkey.values[0] && key->nkeys < form->indnkeyatts)
				return true;
		}
	}
	return false;
}

static const char *
searched_by_prefix(const FxCandidate *candidate)
{
	const FormData_pg_index *form = candidate->index->rd_index;
	FxIndexUse	use = use_of(candidate);
	bool		whole_keys = form->indisunique && use.scans >= LOOKUP_SCANS &&
	use.entries <= LOOKUP_ENTRIES * use.scans;

	if (form->indnkeyatts > 1 && (!whole_keys || starts_with_foreign_key(candidate)))
		return "Searches may give only its first columns.";
	return NULL;
}

static const char *
no_smaller(const FxCandidate *candidate)
{
	if (candidate->new_size > candidate->size && !candidate->write_buffer)
		return "A fasthash would be no smaller.";
	return NULL;
}

static const FxAdviceRule rules_for_any_index[] = {
	managed_table,
	unsuitable_type,
	unsuitable_definition,
	foreign_partition,
	unhashable_foreign_key,
	old_server,
	no_statistics,
	unsafe_for_caller,
	NULL
};

/* A hash index gains nothing from order. */
static const FxAdviceRule rules_for_btree[] = {
	keys_in_order,
	declared_for_order,
	long_scans,
	time_or_amount,
	searched_by_prefix,
	no_smaller,
	NULL
};

static const char *
first_reason(const FxAdviceRule *rules, const FxCandidate *candidate)
{
	const char *reason = NULL;

	for (int i = 0; rules[i] != NULL && reason == NULL; i++)
		reason = rules[i] (candidate);
	return reason;
}

/* Return why to keep the index as it is, or NULL if it should become a fasthash. */
const char *
fx_reason_to_keep(const FxCandidate *candidate)
{
	const char *reason = first_reason(rules_for_any_index, candidate);

	if (reason == NULL && candidate->index->rd_rel->relam == BTREE_AM_OID)
		reason = first_reason(rules_for_btree, candidate);
	return reason;
}

/* Return why to switch an index for which fx_reason_to_keep() finds nothing. */
const char *
fx_reason_to_switch(const FxCandidate *candidate)
{
	return psprintf("%s%s",
					candidate->index->rd_rel->relam == HASH_AM_OID ?
					"fasthash does the work of hash, with less space and time." :
					"Its keys come in random order, and nothing shows a search but by equality.",
					candidate->write_buffer ? " At this size, a write buffer saves WAL." : "");
}

/* Return what queries could no longer use the index for. */
const char *
fx_switch_loses(const FxCandidate *candidate)
{
	const FormData_pg_index *form = candidate->index->rd_index;

	if (candidate->index->rd_rel->relam == HASH_AM_OID)
		return "Nothing";
	return psprintf("Ranges, prefixes, ORDER BY, min and max, merge joins and index-only scans%s%s",
					form->indnkeyatts > 1 ? "; searches that lack a column" : "",
					form->indisunique && !FX_CORE_KNOWS_UNIQUE_METHODS ?
					"; new foreign keys, and ON CONFLICT without columns unless the library is preloaded" : "");
}
