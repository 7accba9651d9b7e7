/*-------------------------------------------------------------------------
 *
 * rowtype.c
 *	  Changes to a row type whose values a fasthash index has hashed.
 *
 * The server lets a row type gain and lose fields while its values are stored.
 * A btree finds them as before, as a new field is null in all.  But core's hash
 * of a row counts null fields too, so every hash in an index would be stale.
 *
 * This runs for each column of any table that is added or dropped.  It therefore
 * reads only the catalogs, and locks nothing else.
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
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

/* An index whose file holds hashes of rows with a field that has been dropped. */
typedef struct FxStaleIndex
{
	Oid			index;
	Oid			file;
	Oid			relation;		/* that has lost the field */
	AttrNumber	field;
} FxStaleIndex;

/* Those of this transaction, in its memory. */
static List *stale_indexes = NIL;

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
		Oid			type = class->opcintype;

		if (type == RECORDOID || (IsPolymorphicType(type) && type != ANYENUMOID))
			indexes = list_concat(indexes, dependents(RelationRelationId, OperatorClassRelationId, class->oid));
	}
	ReleaseSysCacheList(classes);

	list_sort(indexes, list_oid_cmp);
	list_deduplicate_oid(indexes);
	return indexes;
}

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
	List	   *indexes = indexes_hashing(get_rel_type_id(relation));
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	ListCell   *cell;

	foreach(cell, indexes)
	{
		FxStaleIndex *stale = palloc(sizeof(FxStaleIndex));

		*stale = (FxStaleIndex)
		{
			lfirst_oid(cell), file_of(lfirst_oid(cell)), relation, field
		};
		stale_indexes = lappend(stale_indexes, stale);
	}
	MemoryContextSwitchTo(caller);
}

/* Refuse to commit an index that has not been dropped or rebuilt since it went stale. */
static void
check_stale_index(const FxStaleIndex *stale)
{
	/* A dropped field has no type, unless the drop was rolled back. */
	if (OidIsValid(stale->file) && file_of(stale->index) == stale->file &&
		!OidIsValid(get_atttype(stale->relation, stale->field)))
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("cannot drop a field of type %s because index \"%s\" hashes its values",
						format_type_be(get_rel_type_id(stale->relation)), get_rel_name(stale->index)),
				 errdetail("The hash of every value would change."),
				 errhint("In one transaction, drop the field and then REINDEX the index.")));
}

static void
end_transaction(XactEvent event, void *argument)
{
	List	   *indexes = stale_indexes;
	ListCell   *cell;

	stale_indexes = NIL;
	if (indexes == NIL || (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE))
		return;

	CommandCounterIncrement();
	foreach(cell, indexes)
		check_stale_index(lfirst(cell));
}

void
fx_row_type_init(void)
{
	RegisterXactCallback(end_transaction, NULL);
}
