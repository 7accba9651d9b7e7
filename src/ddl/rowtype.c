/*-------------------------------------------------------------------------
 *
 * rowtype.c
 *	  Changes to a row type whose values a fasthash index has hashed.
 *
 * The server lets a row type gain and lose fields while its values are stored.
 * A btree finds them as before, as a new field is null in all.  But core's hash
 * of a row counts null fields too, so every hash in an index would be stale.
 *
 * The checks here refuse such a change.  If one gets past them, the index is
 * refused instead: see opclass/rowshape.c.
 *
 * They run for each column of any table that is added or dropped, and therefore
 * read only the catalogs.  The command has locked the row type, which whoever
 * creates or builds an index on it locks too.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "ddl/constraint.h"
#include "ddl/rowtype.h"
#include "miscadmin.h"
#include "opclass/rowshape.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

/* A field that has been dropped from a row type that some index hashes. */
typedef struct FxDroppedField
{
	Oid			relation;
	AttrNumber	field;
	List	   *built_since;	/* the file numbers of indexes */
} FxDroppedField;

/* Those of this transaction, in TopTransactionContext. */
static List *dropped_fields = NIL;

/* List the objects of one catalog that depend on an object of another. */
static List *
dependents(Oid wanted, Oid catalog, Oid object)
{
	Relation	depend = table_open(DependRelationId, AccessShareLock);
	List	   *found = NIL;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(catalog));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(object));
	scan = systable_beginscan(depend, DependReferenceIndexId, true, NULL, 2, keys);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		const FormData_pg_depend *row = (Form_pg_depend) GETSTRUCT(tuple);

		/* A typed table has no column of its type. */
		if (row->classid == wanted &&
			!(wanted == RelationRelationId && catalog == TypeRelationId && row->objsubid == 0))
			found = lappend_oid(found, row->objid);
	}
	systable_endscan(scan);
	table_close(depend, AccessShareLock);

	return found;
}

/* List type, and the arrays, domains, ranges and rows that hold it at any depth. */
static List *
types_holding(Oid type)
{
	List	   *types = list_make1_oid(type);
	ListCell   *cell;

	for (int i = 0; i < list_length(types); i++)
	{
		Oid			held = list_nth_oid(types, i);

		CHECK_FOR_INTERRUPTS();
		types = list_concat_unique_oid(types, dependents(TypeRelationId, TypeRelationId, held));
		foreach(cell, dependents(RelationRelationId, TypeRelationId, held))
		{
			Oid			row = get_rel_type_id(lfirst_oid(cell));

			if (OidIsValid(row))
				types = list_append_unique_oid(types, row);
		}
	}
	return types;
}

/* List the indexes that use a fasthash class for any row, array or range. */
static List *
indexes_on_containers(void)
{
	CatCList   *classes = SearchSysCacheList1(CLAAMNAMENSP, ObjectIdGetDatum(get_am_oid(FX_KEY_METHOD, true)));
	List	   *indexes = NIL;

	for (int i = 0; i < classes->n_members; i++)
	{
		const FormData_pg_opclass *class = (Form_pg_opclass) GETSTRUCT(&classes->members[i]->tuple);

		if (fx_class_hashes_parts(class->opcintype))
			indexes = list_concat(indexes, dependents(RelationRelationId, OperatorClassRelationId, class->oid));
	}
	ReleaseSysCacheList(classes);

	list_sort(indexes, list_oid_cmp);
	list_deduplicate_oid(indexes);
	return indexes;
}

/* Has an index a column of one of these types? */
static bool
has_key_among(Oid index, const List *types)
{
	Oid			type;

	for (AttrNumber column = 1; OidIsValid(type = get_atttype(index, column)); column++)
	{
		if (list_member_oid(types, type))
			return true;
	}
	return false;
}

/* List the indexes that have hashed values of a row type. */
static List *
indexes_hashing(Oid type)
{
	List	   *indexes = indexes_on_containers();
	List	   *types = indexes != NIL ? types_holding(type) : NIL;
	ListCell   *cell;

	foreach(cell, indexes)
	{
		if (!has_key_among(lfirst_oid(cell), types))
			indexes = foreach_delete_current(indexes, cell);
	}
	return indexes;
}

/* Return the number of an index's file, or InvalidOid if it is gone or partitioned. */
static Oid
file_of(Oid index)
{
	return GetSysCacheOid1(RELOID, Anum_pg_class_relfilenode, ObjectIdGetDatum(index));
}

/* A relation or composite type has gained a column: refuse if its rows are hashed. */
void
fx_check_added_field(Oid relation)
{
	Oid			type = get_rel_type_id(relation);
	List	   *indexes = indexes_hashing(type);

	if (indexes != NIL)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("cannot add a field to type %s because index \"%s\" hashes its values",
						format_type_be(type), get_rel_name(linitial_oid(indexes))),
				 errdetail("The hash of every value would change."),
				 errhint("Drop the index, add the field, and create the index again.")));
}

/*
 * A relation or composite type is losing a column.  That cannot be refused yet,
 * since a cascade may be about to drop the indexes too.  The commit will tell.
 */
void
fx_note_dropped_field(Oid relation, AttrNumber field)
{
	MemoryContext caller;
	FxDroppedField *dropped;

	if (indexes_hashing(get_rel_type_id(relation)) == NIL)
		return;

	caller = MemoryContextSwitchTo(TopTransactionContext);
	dropped = palloc0(sizeof(FxDroppedField));
	dropped->relation = relation;
	dropped->field = field;
	dropped_fields = lappend(dropped_fields, dropped);
	MemoryContextSwitchTo(caller);
}

/*
 * An index is being built, and so will suit its row types as they are now.
 *
 * We go by the file.  ALTER COLUMN TYPE can hand that on to a new index, and a
 * rollback to a savepoint gives the index its old file back.
 */
void
fx_note_index_build(Relation index)
{
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	ListCell   *cell;

	foreach(cell, dropped_fields)
	{
		FxDroppedField *dropped = lfirst(cell);

		dropped->built_since = lappend_oid(dropped->built_since, index->rd_rel->relfilenode);
	}
	MemoryContextSwitchTo(caller);
}

/* Refuse to commit the drop of a field while an index has hashes from before it. */
static void
check_dropped_field(const FxDroppedField *dropped)
{
	Oid			type = get_rel_type_id(dropped->relation);
	ListCell   *cell;

	/* The field still has a type if the drop was rolled back. */
	if (OidIsValid(get_atttype(dropped->relation, dropped->field)))
		return;

	foreach(cell, indexes_hashing(type))
	{
		Oid			file = file_of(lfirst_oid(cell));

		if (OidIsValid(file) && !list_member_oid(dropped->built_since, file))
			ereport(ERROR,
					(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					 errmsg("cannot drop a field of type %s because index \"%s\" hashes its values",
							format_type_be(type), get_rel_name(lfirst_oid(cell))),
					 errdetail("The hash of every value would change."),
					 errhint("In one transaction, drop the field and then REINDEX the index.")));
	}
}

/* Called before commit.  Fail if an index still hashes a field that was dropped. */
void
fx_check_dropped_fields(void)
{
	List	   *fields = dropped_fields;
	ListCell   *cell;

	if (fields == NIL)
		return;

	dropped_fields = NIL;
	CommandCounterIncrement();
	foreach(cell, fields)
		check_dropped_field(lfirst(cell));
}

/* Called when the transaction ends, and its memory with it. */
void
fx_forget_dropped_fields(void)
{
	dropped_fields = NIL;
}
