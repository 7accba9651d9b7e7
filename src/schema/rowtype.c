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
#include "catalog/pg_class.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_opclass.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "schema/constraint.h"
#include "schema/rowtype.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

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

/*
 * Report each index that has hashed rows of a relation or composite type: as an
 * ERROR if that has gained a column, or as a WARNING if it is losing one.
 */
void
fx_check_row_type(Oid relation, int level)
{
	Oid			type = get_rel_type_id(relation);
	List	   *indexes = indexes_on_containers();
	List	   *types = indexes != NIL ? types_holding(type) : NIL;
	ListCell   *cell;

	foreach(cell, indexes)
	{
		const char *name = has_key_among(lfirst_oid(cell), types) ? get_rel_name(lfirst_oid(cell)) : NULL;

		if (name == NULL)
			continue;
		if (level == ERROR)
			ereport(ERROR,
					(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					 errmsg("cannot add a field to type %s because index \"%s\" hashes its values",
							format_type_be(type), name),
					 errdetail("The hash of every value would change."),
					 errhint("Drop the index, add the field, and create the index again.")));
		ereport(WARNING,
				(errmsg("index \"%s\" will miss its rows once type %s has lost a field",
						name, format_type_be(type)),
				 errhint("REINDEX the index before it is used again.")));
	}
}
