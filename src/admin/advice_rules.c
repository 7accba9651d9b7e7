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
#include "access/htup_details.h"
#include "admin/advice.h"
#include "admin/substitute.h"
#include "admin/user_code.h"
#include "base/depend.h"
#include "base/method.h"
#include "catalog/pg_am.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "compat/compat.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

/* Above this correlation, keys arrive in order. */
#define IN_ORDER			0.9

/* The rows for each key are an estimate.  Scans that read this many times as much are no lookups. */
#define RANGE_KEYS			2

/* Scans may read the entry of a dead row this often before it is marked or removed. */
#define DEAD_READS			4

/* Scans that leave this share of their entries unfetched are mostly index-only. */
#define INDEX_ONLY_SHARE	0.5

typedef const char *(*FxAdviceRule) (const FxCandidate *candidate);

/* Return the OIDs of the foreign keys that refer to an index. */
static List *
foreign_keys_to(Oid index)
{
	return fx_dependents_of(RelationRelationId, index, ConstraintRelationId, DEPENDENCY_NORMAL);
}

static Bitmapset *
key_set(const FormData_pg_index *form)
{
	Bitmapset  *columns = NULL;

	for (int i = 0; i < form->indnkeyatts; i++)
		columns = bms_add_member(columns, form->indkey.values[i]);
	return columns;
}

/* Return copies of the rows of pg_index for the valid indexes of the candidate's table. */
static List *
indexes_of_table(const FxCandidate *candidate)
{
	List	   *indexes = NIL;
	ListCell   *cell;

	foreach(cell, RelationGetIndexList(candidate->table))
	{
		HeapTuple	tuple = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(cell)));

		if (HeapTupleIsValid(tuple) && ((Form_pg_index) GETSTRUCT(tuple))->indisvalid)
			indexes = lappend(indexes, GETSTRUCT(tuple));
	}
	return indexes;
}

/* Would a fasthash that names no class hash a key column as the index compares it? */
static bool
is_hashable(Relation index, int column)
{
	Oid			type = index->rd_opcintype[column];
	Oid			collation = index->rd_indcollation[column];
	RegProcedure left;
	RegProcedure right;

	/* The parts of a compound value may have no hash. */
	if (get_typtype(type) == TYPTYPE_PSEUDO && type != ANYENUMOID)
		return false;

	/* The hash of a name ignores its collation. */
	if (type == NAMEOID && OidIsValid(collation) && !get_collation_isdeterministic(collation))
		return false;

	return get_index_column_opclass(RelationGetRelid(index), column + 1) ==
		GetDefaultOpClass(fx_key_type(index, column), index->rd_rel->relam) &&
		get_op_hash_functions(fx_key_equality(index, column), &left, &right);
}

/* Ask the code of fasthash_replace_index() itself. */
static const char *
replacement_refused(const FxCandidate *candidate)
{
	ListCell   *cell;

	foreach(cell, candidate->parts)
	{
		const FxIndexPart *part = lfirst(cell);
		const char *obstacle = fx_obstacle_to_fasthash(part->table, part->index);

		if (obstacle != NULL)
			return obstacle;
	}
	return NULL;
}

static const char *
unsuitable_type(const FxCandidate *candidate)
{
	Relation	index = candidate->index;

	for (int column = 0; column < IndexRelationGetNumberOfKeyAttributes(index); column++)
	{
		if (!is_hashable(index, column))
			return "Its type or operator class may not suit fasthash.";
		if (!op_hashjoinable(fx_key_equality(index, column), index->rd_opcintype[column]))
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
	if (form->indisexclusion)
		return "It belongs to an exclusion constraint.";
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

/*
 * A restore gives a foreign key any unique index on the columns that it refers to,
 * and not only the one that it has now.
 */
static const char *
referenced_columns(const FxCandidate *candidate)
{
	const FormData_pg_index *form = candidate->index->rd_index;
	ListCell   *twin;
	ListCell   *key;

	if (!form->indisunique)
		return NULL;
	foreach(twin, indexes_of_table(candidate))
	{
		if (!bms_equal(key_set(lfirst(twin)), key_set(form)))
			continue;
		foreach(key, foreign_keys_to(((Form_pg_index) lfirst(twin))->indexrelid))
		{
			if (!FX_CORE_KNOWS_UNIQUE_METHODS)
				return "Before PostgreSQL 18, a unique index on columns that a foreign key refers to must be a btree.";
			if (!foreign_key_hashes(lfirst_oid(key)))
				return "A foreign key refers to its columns from a type that hashes differently.";
		}
	}
	return NULL;
}

static const char *
old_server(const FxCandidate *candidate)
{
	Relation	table = candidate->table;
	Relation	index = candidate->index;

	if (FX_CORE_APPLY_CHOOSES_ONLY_ITS_OWN && fx_is_subscribed(RelationGetRelid(table)) &&
		!OidIsValid(RelationGetReplicaIndex(table)))
		return "Before PostgreSQL 18, a subscriber without a key cannot find its rows by a fasthash.";
	if (FX_CORE_KNOWS_UNIQUE_METHODS || !index->rd_index->indisunique)
		return NULL;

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
		Relation	index = ((const FxIndexPart *) lfirst(cell))->index;

		if (index->rd_index->indisclustered)
			return "The table is clustered on it.";
		for (int column = 0; column < IndexRelationGetNumberOfKeyAttributes(index); column++)
		{
			if (index->rd_indoption[column] != 0)
				return "It is declared with an order.";
		}
	}
	return NULL;
}

/*
 * A lookup of a unique key fetches one live row at most, so a single row more than
 * there were scans is a sign.  It can also read the entries of dead rows.
 */
static const char *
long_scans(const FxCandidate *candidate)
{
	const FxCounters *counters = &candidate->counters;
	double		expected = counters->scans * (candidate->index->rd_index->indisunique ? 1 : RANGE_KEYS * candidate->keys.repeats);

	if (counters->fetched > expected || counters->entries > expected + DEAD_READS * counters->dead)
		return psprintf("Its scans read more than lookups would, as for a range, a page or a merge join: %.0f entries in %.0f.",
						counters->entries, counters->scans);
	return NULL;
}

static const char *
index_only_scans(const FxCandidate *candidate)
{
	const FxCounters *counters = &candidate->counters;
	double		unfetched = counters->entries - counters->fetched - counters->bitmap_fetched - DEAD_READS * counters->dead;

	return unfetched > INDEX_ONLY_SHARE * counters->entries ? "Its scans are mostly index-only." : NULL;
}

static const char *
needed_by_query(const FxCandidate *candidate)
{
	return candidate->queries.objection;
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

/* Return the fewest columns of a foreign key of the table on the index's first column, or 0. */
static int
leading_foreign_key(const FxCandidate *candidate)
{
	int			fewest = 0;
	ListCell   *cell;

	foreach(cell, RelationGetFKeyList(candidate->table))
	{
		const ForeignKeyCacheInfo *key = lfirst(cell);

		for (int i = 0; i < key->nkeys; i++)
		{
			if (key->conkey[i] == candidate->index->rd_index->indkey.values[0] && (fewest == 0 || key->nkeys < fewest))
				fewest = key->nkeys;
		}
	}
	return fewest;
}

/* Only in a unique index do the counters show a search that lacks a column. */
static const char *
searched_by_prefix(const FxCandidate *candidate)
{
	const FormData_pg_index *form = candidate->index->rd_index;
	int			foreign_key = leading_foreign_key(candidate);

	if (form->indnkeyatts > 1 && (!form->indisunique || (foreign_key > 0 && foreign_key < form->indnkeyatts)))
		return "Searches may give only its first columns.";
	return NULL;
}

/* Has no scan been counted, of an index that enforces nothing and serves no foreign key or CLUSTER? */
bool
fx_seems_unused(const FxCandidate *candidate)
{
	const FormData_pg_index *form = candidate->index->rd_index;

	return candidate->counters.scans == 0 && !form->indisunique && !form->indisexclusion && !form->indisclustered &&
		leading_foreign_key(candidate) == 0;
}

/* Return the name of another index that begins with all columns of the candidate, or NULL. */
static const char *
covering_index(const FxCandidate *candidate)
{
	const FormData_pg_index *form = candidate->index->rd_index;
	ListCell   *cell;

	foreach(cell, indexes_of_table(candidate))
	{
		const FormData_pg_index *other = lfirst(cell);

		if (other->indexrelid != form->indexrelid && other->indnkeyatts >= form->indnkeyatts &&
			!bms_is_member(0, key_set(form)) &&
			memcmp(other->indkey.values, form->indkey.values, form->indnkeyatts * sizeof(int16)) == 0)
			return get_rel_name(other->indexrelid);
	}
	return NULL;
}

/* Where scans can have been missed, the gap in the evidence is the better reason. */
static const char *
unused(const FxCandidate *candidate)
{
	const char *other;

	if (!fx_seems_unused(candidate) || fx_gap_in_counters(candidate) != NULL)
		return NULL;
	other = covering_index(candidate);
	return psprintf("It is unused: no scan has been counted%s. Its age is unknown. If it is not new and no rare query needs it, drop it.",
					other != NULL ? psprintf(", and \"%s\" begins with the same columns", other) : "");
}

static const char *
no_smaller(const FxCandidate *candidate)
{
	if (candidate->new_size > candidate->size && !candidate->write_buffer)
		return "A fasthash would be no smaller.";
	return NULL;
}

/*
 * With rare checkpoints, a lone row's entry costs a little more than in a btree.  Faster
 * lookups of primary keys make up for that, on a server that lets those switch.
 */
static const char *
no_faster(const FxCandidate *candidate)
{
	if (!FX_CORE_KNOWS_UNIQUE_METHODS && !candidate->write_buffer && candidate->growth >= FX_BUFFER_GROWTH &&
		candidate->queries.rows_trickled >= FX_BULK_ROWS && candidate->counters.scans < candidate->counters.written)
		return "Small statements fill it, it is written more than searched, and checkpoints are rare. A fasthash would save space, but cost time.";
	return NULL;
}

static const FxAdviceRule rules_for_any_index[] = {
	unsuitable_type,
	unsuitable_definition,
	replacement_refused,
	foreign_partition,
	referenced_columns,
	old_server,
	no_statistics,
	unsafe_for_caller,
	NULL
};

/* A hash index gains nothing from order. */
static const FxAdviceRule rules_for_btree[] = {
	keys_in_order,
	declared_for_order,
	time_or_amount,
	unused,
	searched_by_prefix,
	long_scans,
	needed_by_query,
	index_only_scans,
	no_smaller,
	no_faster,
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

/* Return why to keep the index as it is, or NULL if nothing speaks against a fasthash. */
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
					candidate->write_buffer ? " A write buffer saves WAL." : "");
}

/* Return what queries could no longer use the index for. */
const char *
fx_switch_loses(const FxCandidate *candidate)
{
	const FormData_pg_index *form = candidate->index->rd_index;

	if (candidate->index->rd_rel->relam == HASH_AM_OID)
		return "Nothing";
	return psprintf("Ranges, prefixes, ORDER BY, min and max, merge joins and index-only scans%s%s%s",
					fx_is_partial(candidate->index) ? "; scans by its predicate alone" : "",
					form->indnkeyatts > 1 ? "; searches that lack a column" : "",
					form->indisunique && !FX_CORE_KNOWS_UNIQUE_METHODS ?
					"; new foreign keys, and ON CONFLICT without columns unless the library is preloaded" : "");
}
