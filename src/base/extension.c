/*-------------------------------------------------------------------------
 *
 * extension.c
 *	  Finding the extension's own objects in the catalogs.
 *
 * Another role may own the extension's schema, rename it or create objects in it.
 * So an object is ours by its membership of the extension, never by its schema.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "base/extension.h"
#include "catalog/dependency.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_proc.h"
#include "commands/extension.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#define EXTENSION_NAME	"fasthash"

/* Describe the extension as it is now.  Returns false if this database lacks it. */
bool
fx_find_extension(FxExtension *extension)
{
	Relation	catalog = table_open(ExtensionRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;
	bool		found;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum(EXTENSION_NAME));
	scan = systable_beginscan(catalog, ExtensionNameIndexId, true, NULL, 1, &key);
	tuple = systable_getnext(scan);
	found = HeapTupleIsValid(tuple);
	if (found)
	{
		const FormData_pg_extension *form = (Form_pg_extension) GETSTRUCT(tuple);
		bool		isnull;
		char	   *version = TextDatumGetCString(heap_getattr(tuple, Anum_pg_extension_extversion,
															   RelationGetDescr(catalog), &isnull));

		extension->before_1_2 = strcmp(version, "1.0") == 0 || strcmp(version, "1.1") == 0;
		extension->oid = form->oid;
		extension->schema = form->extnamespace;
		extension->owner = form->extowner;
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	return found;
}

/* Return the OIDs of the extension's functions that have this name. */
List *
fx_extension_functions(const char *name)
{
	Oid			extension = get_extension_oid(EXTENSION_NAME, false);
	CatCList   *namesakes = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
	List	   *members = NIL;

	for (int i = 0; i < namesakes->n_members; i++)
	{
		Oid			function = ((Form_pg_proc) GETSTRUCT(&namesakes->members[i]->tuple))->oid;

		if (getExtensionOfObject(ProcedureRelationId, function) == extension)
			members = lappend_oid(members, function);
	}
	ReleaseSysCacheList(namesakes);

	return members;
}
