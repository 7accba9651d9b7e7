/*-------------------------------------------------------------------------
 *
 * substitute.c
 *	  Whether one index can stand in for another.
 *
 * The server's swap takes two indexes for twins, and checks nothing.  Here they
 * must hold the same rows under the same equality, and whatever the old one
 * serves must work on the new one, in this server and in a restored dump.
 *
 * The checks that need only the new index's method and operator classes also serve
 * fasthash_advice(), which asks about an index that is yet to be built.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "admin/substitute.h"
#include "base/method.h"
#include "base/role.h"
#include "catalog/dependency.h"
#include "catalog/pg_am.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_subscription_rel.h"
#include "commands/defrem.h"
#include "compat/compat.h"
#include "ddl/constraint.h"
#include "ddl/managed.h"
#include "nodes/nodeFuncs.h"
#include "storage/procarray.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

/* The new index, as far as the uses of the old one depend on it. */
typedef struct FxSubstitute
{
	Relation	index;			/* NULL if it is yet to be built */
	Oid			am;
	Oid			model;			/* the method of core that it has or resembles */
	Oid			families[INDEX_MAX_KEYS];
	Oid			equalities[INDEX_MAX_KEYS];
	const char *obstacle;		/* without an index: the first reason to
								 * refuse */
} FxSubstitute;

/* Raise the error that says why new cannot replace old.  remedy can be NULL. */
void
fx_refuse_substitute(Relation old, Relation new, int code, const char *reason, const char *remedy)
{
	ereport(ERROR,
			(errcode(code),
			 errmsg("cannot replace index \"%s\" with \"%s\"",
					RelationGetRelationName(old), RelationGetRelationName(new)),
			 errdetail_internal("%s", reason),
			 remedy ? errhint("%s", remedy) : 0));
}

#define refuse_unlike(old, new, ...) \
	fx_refuse_substitute(old, new, ERRCODE_INVALID_OBJECT_DEFINITION, psprintf(__VA_ARGS__), NULL)

/* Raise that error, or only note its reason if there is no new index yet. */
static void
refuse(Relation old, FxSubstitute *new, int code, const char *reason, const char *remedy)
{
	if (new->index != NULL)
		fx_refuse_substitute(old, new->index, code, reason, remedy);
	if (new->obstacle == NULL)
		new->obstacle = reason;
}

/* The method of core that an index has or resembles. */
static Oid
model_of(Relation index)
{
	const FxMethod *method = fx_method_of(index);

	return method ? method->model : index->rd_rel->relam;
}

/* The operator for a strategy in a column's own class, or InvalidOid. */
static Oid
operator_of(Relation index, int column, StrategyNumber strategy)
{
	Oid			type = index->rd_opcintype[column];

	return get_opfamily_member(index->rd_opfamily[column], type, type, (int16) strategy);
}

/* The equality operator of a key column, counted from 0, or InvalidOid. */
Oid
fx_key_equality(Relation index, int column)
{
	return operator_of(index, column, index->rd_rel->relam == HASH_AM_OID ?
					   HTEqualStrategyNumber : FX_EQUAL_STRATEGY);
}

/* Return an index's expressions.  They are not simplified, which would run their functions. */
List *
fx_stored_expressions(Relation index)
{
	bool		isnull;
	Datum		tree = SysCacheGetAttr(INDEXRELID, index->rd_indextuple, Anum_pg_index_indexprs, &isnull);

	return isnull ? NIL : (List *) stringToNode(TextDatumGetCString(tree));
}

/* The type by which CREATE INDEX chooses a class for a key column, counted from 0. */
Oid
fx_key_type(Relation index, int column)
{
	const int16 *keys = index->rd_index->indkey.values;
	int			expression = 0;

	if (keys[column] != 0)
		return get_atttype(index->rd_index->indrelid, keys[column]);
	for (int i = 0; i < column; i++)
		expression += keys[i] == 0;
	return exprType(list_nth(fx_stored_expressions(index), expression));
}

/* Check index, which is old or new, by itself. */
static void
check_usable(Relation old, Relation new, Relation index)
{
	const char *name = RelationGetRelationName(index);

	if (model_of(index) != BTREE_AM_OID && model_of(index) != HASH_AM_OID)
		fx_refuse_substitute(old, new, ERRCODE_WRONG_OBJECT_TYPE,
							 psprintf("Index \"%s\" is not a btree, hash, fasthash or fastbtree index.", name),
							 NULL);
	if (!index->rd_index->indisvalid)
		fx_refuse_substitute(old, new, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
							 psprintf("Index \"%s\" is not valid.", name),
							 index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX ?
							 "Attach a valid index for each partition of its table." :
							 "REINDEX it, or drop it.");
}

/*
 * Check that every snapshot can use new.  A build that meets recently updated
 * rows leaves it unfit for older ones, and the planner then avoids it.
 */
static void
check_usable_by_all(Relation table, Relation old, Relation new)
{
	if (new->rd_index->indcheckxmin &&
		!TransactionIdPrecedes(HeapTupleHeaderGetXmin(new->rd_indextuple->t_data),
							   GetOldestNonRemovableTransactionId(table)))
		fx_refuse_substitute(old, new, ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
							 "Transactions that are older than the new index cannot use it.",
							 "Try again in a new transaction when they have ended, or build the index with CREATE INDEX CONCURRENTLY.");
}

/* Check that no other extension has copies of the indexes, which would stay as they are. */
static void
check_unmanaged(Relation table, Relation old, FxSubstitute *new)
{
	const char *extension = fx_managing_extension(table);

	if (extension != NULL)
		refuse(old, new, ERRCODE_FEATURE_NOT_SUPPORTED,
			   psprintf("Extension \"%s\" manages the indexes of table \"%s\".",
						extension, RelationGetRelationName(table)),
			   "Use CREATE INDEX and DROP INDEX on the table that you query, which that extension follows.");
}

/*
 * Check that the two have an entry for the same rows, made of the same values.
 *
 * Reading an index's expressions simplifies them, which calls their immutable
 * functions.  So the caller has to act as the table's owner.
 */
static void
check_same_entries(Relation old, Relation new)
{
	const FormData_pg_index *a = old->rd_index;
	const FormData_pg_index *b = new->rd_index;

	if (a->indnkeyatts != b->indnkeyatts ||
		memcmp(a->indkey.values, b->indkey.values, a->indnkeyatts * sizeof(int16)) != 0 ||
		!equal(RelationGetIndexExpressions(old), RelationGetIndexExpressions(new)))
		refuse_unlike(old, new, "They have different key columns or expressions.");
	if (a->indnatts != b->indnatts ||
		memcmp(a->indkey.values, b->indkey.values, a->indnatts * sizeof(int16)) != 0)
		refuse_unlike(old, new, "They have different INCLUDE columns.");
	if (fx_is_partial(old) != fx_is_partial(new) ||
		!equal(RelationGetIndexPredicate(old), RelationGetIndexPredicate(new)))
		refuse_unlike(old, new, "They have different predicates.");
	if (a->indisunique != b->indisunique)
		refuse_unlike(old, new, "Only one of them is unique.");

	/*
	 * This means nothing unless they are unique, but a parent index must
	 * agree.
	 */
	if (a->indnullsnotdistinct != b->indnullsnotdistinct)
		refuse_unlike(old, new, "Only one of them is NULLS NOT DISTINCT.");
}

/* Check that they agree on collations, and on order if both have one. */
static void
check_same_comparisons(Relation old, Relation new)
{
	bool		ordered = model_of(old) == BTREE_AM_OID && model_of(new) == BTREE_AM_OID;

	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(old); i++)
	{
		if (old->rd_indcollation[i] != new->rd_indcollation[i])
			refuse_unlike(old, new, "Column %d has different collations.", i + 1);
		if (ordered && (old->rd_indoption[i] != new->rd_indoption[i] ||
						operator_of(old, i, BTLessStrategyNumber) !=
						operator_of(new, i, BTLessStrategyNumber)))
			refuse_unlike(old, new, "Column %d is in different orders.", i + 1);
	}
}

static void
check_same_equality(Relation old, FxSubstitute *new)
{
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(old); i++)
	{
		if (!OidIsValid(new->equalities[i]) || fx_key_equality(old, i) != new->equalities[i])
			refuse(old, new, ERRCODE_INVALID_OBJECT_DEFINITION,
				   psprintf("Column %d has different equality operators.", i + 1), NULL);
	}
}

/* Check that a PRIMARY KEY or UNIQUE constraint can have the method of new. */
static void
check_key_method(Relation old, FxSubstitute *new)
{
	if (new->am != BTREE_AM_OID && new->model == BTREE_AM_OID)
		refuse(old, new, ERRCODE_FEATURE_NOT_SUPPORTED,
			   "No dump could restore a PRIMARY KEY or UNIQUE constraint on a fastbtree index.",
			   "Keep the btree, and turn on fasthash.accelerate_btree.");
	if (new->am != BTREE_AM_OID && !FX_CORE_KNOWS_UNIQUE_METHODS)
		refuse(old, new, ERRCODE_FEATURE_NOT_SUPPORTED,
			   "Before PostgreSQL 18, a PRIMARY KEY or UNIQUE constraint needs a btree index.",
			   "Keep the btree, and turn on fasthash.accelerate_btree.");
}

/* Check that the definition of such a constraint can describe the columns of new. */
static void
check_key_columns(Relation old, Relation new)
{
	Oid			am = new->rd_rel->relam;

	/* The collations are the old index's, and so the defaults. */
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(new); i++)
	{
		Oid			type = get_atttype(new->rd_index->indrelid, new->rd_index->indkey.values[i]);

		if (get_index_column_opclass(RelationGetRelid(new), i + 1) != GetDefaultOpClass(type, am) ||
			new->rd_indoption[i] != 0)
			refuse_unlike(old, new, "A constraint needs the default operator class and order in column %d.",
						  i + 1);
	}
}

/* Return an object's row of pg_constraint if it is a foreign key, or NULL. */
static HeapTuple
read_foreign_key(const ObjectAddress *object)
{
	HeapTuple	tuple = object->classId != ConstraintRelationId ? NULL :
	SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(object->objectId));

	return HeapTupleIsValid(tuple) &&
		((Form_pg_constraint) GETSTRUCT(tuple))->contype == CONSTRAINT_FOREIGN ? tuple : NULL;
}

/* Check that a foreign key to old could be declared on new, as a restore will do. */
static void
check_foreign_key(Relation old, FxSubstitute *new, HeapTuple tuple)
{
	const char *name = NameStr(((Form_pg_constraint) GETSTRUCT(tuple))->conname);
	AttrNumber	referencing[INDEX_MAX_KEYS];
	AttrNumber	referenced[INDEX_MAX_KEYS];
	Oid			operators[INDEX_MAX_KEYS];
	int			count;

	if (new->am != BTREE_AM_OID && !FX_CORE_KNOWS_UNIQUE_METHODS)
		refuse(old, new, ERRCODE_FEATURE_NOT_SUPPORTED,
			   psprintf("Before PostgreSQL 18, foreign key \"%s\" needs a btree index.", name),
			   NULL);

	DeconstructFkConstraintRow(tuple, &count, referencing, referenced, operators,
							   NULL, NULL, NULL, NULL);
	for (int key = 0; key < count; key++)
	{
		for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(old); i++)
		{
			if (old->rd_index->indkey.values[i] == referenced[key] &&
				!op_in_opfamily(operators[key], new->families[i]))
				refuse(old, new, ERRCODE_INVALID_OBJECT_DEFINITION,
					   psprintf("Foreign key \"%s\" compares column %d by an operator that the new index lacks.",
								name, i + 1), NULL);
		}
	}
}

/*
 * Check what depends on index, which is old or new.  The foreign keys of old
 * will move.  Anything else, such as a regclass constant in a view, would be
 * left with the OID of a dropped index or the dependencies of the wrong one.
 */
static void
check_dependents(Relation old, FxSubstitute *new, Relation index)
{
	Relation	catalog = table_open(DependRelationId, AccessShareLock);
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(RelationRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(RelationGetRelid(index)));
	scan = systable_beginscan(catalog, DependReferenceIndexId, true, NULL, 2, keys);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		const FormData_pg_depend *row = (Form_pg_depend) GETSTRUCT(tuple);
		ObjectAddress dependent = {row->classid, row->objid, row->objsubid};
		HeapTuple	key;

		if (row->deptype == DEPENDENCY_PARTITION_PRI)
			continue;
		if (index == old && (key = read_foreign_key(&dependent)) != NULL)
			check_foreign_key(old, new, key);
		else
			refuse(old, new, ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST,
				   psprintf("Index \"%s\" is needed by %s.", RelationGetRelationName(index),
							getObjectDescription(&dependent, false)),
				   "Drop that first, and create it again afterwards.");
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

/* Does any subscription apply changes to this table? */
bool
fx_is_subscribed(Oid table)
{
	Relation	catalog = table_open(SubscriptionRelRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	bool		found;

	ScanKeyInit(&key, Anum_pg_subscription_rel_srrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(table));
	scan = systable_beginscan(catalog, SubscriptionRelSrrelidSrsubidIndexId, true, NULL, 1, &key);
	found = HeapTupleIsValid(systable_getnext(scan));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	return found;
}

/* Check the other uses of a unique btree that older servers allow no other method. */
static void
check_btree_uses(Relation old, FxSubstitute *new)
{
	Oid			table = old->rd_index->indrelid;

	if (!FX_CORE_KNOWS_UNIQUE_METHODS && get_rel_relkind(table) == RELKIND_MATVIEW)
		refuse(old, new, ERRCODE_FEATURE_NOT_SUPPORTED,
			   "Before PostgreSQL 18, REFRESH MATERIALIZED VIEW CONCURRENTLY needs a unique btree index.",
			   "If you do not refresh it that way, drop the old index.");
	if (!FX_CORE_APPLIES_BY_ANY_METHOD && old->rd_index->indisreplident && fx_is_subscribed(table))
		refuse(old, new, ERRCODE_FEATURE_NOT_SUPPORTED,
			   "On PostgreSQL 17, a subscriber's replica identity needs a btree index.", NULL);
}

/* Check that all that old serves would work on new. */
static void
check_uses(Relation old, FxSubstitute *new)
{
	if (fx_key_constraint(RelationGetRelid(old)) != NULL)
		check_key_method(old, new);
	if (old->rd_index->indisunique && old->rd_rel->relam == BTREE_AM_OID && new->am != BTREE_AM_OID)
		check_btree_uses(old, new);
	check_dependents(old, new, old);
}

/*
 * Return why fx_check_substitute() would refuse a fasthash that is declared like
 * old but names no operator class, or NULL.  This runs no code of any user.
 */
const char *
fx_obstacle_to_fasthash(Relation table, Relation old)
{
	FxSubstitute new = {.am = get_index_am_oid(FX_KEY_METHOD, false),.model = HASH_AM_OID};

	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(old); i++)
	{
		/*
		 * CREATE INDEX mirrors the default class of hash, if that is yet to
		 * be done.
		 */
		Oid			class = GetDefaultOpClass(fx_key_type(old, i), HASH_AM_OID);
		Oid			own = GetDefaultOpClass(fx_key_type(old, i), new.am);
		int16		strategy = HTEqualStrategyNumber;
		Oid			type;

		if (OidIsValid(own) && (!OidIsValid(class) || get_opclass_input_type(own) == get_opclass_input_type(class)))
		{
			class = own;
			strategy = FX_EQUAL_STRATEGY;
		}
		if (!get_opclass_opfamily_and_input_type(class, &new.families[i], &type))
			return psprintf("The type of column %d has no default operator class for hashing.", i + 1);
		new.equalities[i] = get_opfamily_member(new.families[i], type, type, strategy);
	}
	check_unmanaged(table, old, &new);
	check_same_equality(old, &new);
	check_uses(old, &new);

	return new.obstacle;
}

/*
 * Raise an error unless new can take over from old.  They are indexes of table,
 * and all three are locked exclusively.  Their partitions are not looked at.
 */
void
fx_check_substitute(Relation table, Relation old, Relation new)
{
	FxSubstitute substitute = {.index = new,.am = new->rd_rel->relam,.model = model_of(new)};
	FxSavedRole caller;

	check_unmanaged(table, old, &substitute);
	check_usable(old, new, old);
	check_usable(old, new, new);
	check_usable_by_all(table, old, new);

	/*
	 * 1.0 could build an index that has the right operator, and yet disobeys
	 * it.
	 */
	if (fx_method_of(new) != NULL)
		fx_check_equality(new, ERROR);

	fx_role_switch_restricted(&caller, table->rd_rel->relowner);
	check_same_entries(old, new);
	fx_role_restore(&caller);

	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(new); i++)
	{
		substitute.families[i] = new->rd_opfamily[i];
		substitute.equalities[i] = fx_key_equality(new, i);
	}
	check_same_equality(old, &substitute);
	check_same_comparisons(old, new);

	if (OidIsValid(get_index_constraint(RelationGetRelid(new))) || new->rd_index->indisreplident)
		fx_refuse_substitute(old, new, ERRCODE_OBJECT_IN_USE,
							 "The new index belongs to a constraint or is the replica identity.",
							 "Build another with CREATE INDEX CONCURRENTLY.");

	check_uses(old, &substitute);
	if (fx_key_constraint(RelationGetRelid(old)) != NULL)
		check_key_columns(old, new);
	check_dependents(old, &substitute, new);
}

/* Raise an error unless a restore could attach new to parent, where old is now. */
void
fx_check_substitute_under(Relation parent, Relation old, Relation new)
{
	if (new->rd_rel->relam != parent->rd_rel->relam ||
		memcmp(new->rd_opfamily, parent->rd_opfamily,
			   IndexRelationGetNumberOfKeyAttributes(new) * sizeof(Oid)) != 0)
		fx_refuse_substitute(old, new, ERRCODE_INVALID_OBJECT_DEFINITION,
							 psprintf("The old index is a partition of \"%s\", which has another method or operator family.",
									  RelationGetRelationName(parent)),
							 "Replace the partitioned index as a whole.");
}
