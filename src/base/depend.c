/*-------------------------------------------------------------------------
 *
 * depend.c
 *	  Following dependencies between objects.
 *
 * An object is given by its catalog and its OID.  None is locked here.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "base/depend.h"
#include "catalog/pg_depend.h"
#include "utils/fmgroids.h"

/* Return the other ends, in other_catalog, of an object's dependencies of one type. */
static List *
follow(bool to_dependents, Oid catalog, Oid object, Oid other_catalog, DependencyType type)
{
	Relation	depend = table_open(DependRelationId, AccessShareLock);
	List	   *others = NIL;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&keys[0], to_dependents ? Anum_pg_depend_refclassid : Anum_pg_depend_classid,
				BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(catalog));
	ScanKeyInit(&keys[1], to_dependents ? Anum_pg_depend_refobjid : Anum_pg_depend_objid,
				BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(object));
	scan = systable_beginscan(depend, to_dependents ? DependReferenceIndexId : DependDependerIndexId,
							  true, NULL, lengthof(keys), keys);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		const FormData_pg_depend *row = (Form_pg_depend) GETSTRUCT(tuple);

		if (row->deptype == (char) type && (to_dependents ? row->classid : row->refclassid) == other_catalog)
			others = lappend_oid(others, to_dependents ? row->objid : row->refobjid);
	}
	systable_endscan(scan);
	table_close(depend, AccessShareLock);

	return others;
}

/* Return the OIDs of the objects of dependent_catalog that depend on an object. */
List *
fx_dependents_of(Oid catalog, Oid object, Oid dependent_catalog, DependencyType type)
{
	return follow(true, catalog, object, dependent_catalog, type);
}

/* Return an object of referenced_catalog on which an object depends, or InvalidOid. */
Oid
fx_referenced_by(Oid catalog, Oid object, Oid referenced_catalog, DependencyType type)
{
	List	   *referenced = follow(false, catalog, object, referenced_catalog, type);

	return referenced != NIL ? linitial_oid(referenced) : InvalidOid;
}
