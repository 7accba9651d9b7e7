/*-------------------------------------------------------------------------
 *
 * managed.c
 *	  Tables whose indexes another extension manages.
 *
 * TimescaleDB copies each index of a hypertable to its chunks, and Citus each
 * index of a distributed table to its shards.  The server's catalogs record
 * neither, so we read the extension's own list of its tables.
 *
 * That list is found by name, but counts only if it is a member of the
 * extension.  It is read directly, so no query runs and no privilege is needed.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "ddl/managed.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

/* A column of an extension's list, and the value that we look for in it. */
typedef struct FxListKey
{
	const char *column;
	Oid			type;
	RegProcedure equal;
	Datum		value;
} FxListKey;

/* Has the extension a table of this name, with a row that matches all keys? */
static bool
list_has_row(Oid extension, const char *schema, const char *name, const FxListKey *keys, int nkeys)
{
	Oid			listid = get_relname_relid(name, get_namespace_oid(schema, true));
	ScanKeyData scankeys[2];
	Relation	list;
	bool		found;

	Assert(nkeys <= (int) lengthof(scankeys));
	if (get_rel_relkind(listid) != RELKIND_RELATION ||
		getExtensionOfObject(RelationRelationId, listid) != extension ||
		(list = try_table_open(listid, AccessShareLock)) == NULL)
		return false;

	found = true;
	for (int i = 0; i < nkeys && found; i++)
	{
		AttrNumber	column = get_attnum(listid, keys[i].column);

		found = get_atttype(listid, column) == keys[i].type;
		ScanKeyInit(&scankeys[i], column, BTEqualStrategyNumber, keys[i].equal, keys[i].value);
	}
	if (found)
	{
		/* Like a catalog, the list is read as it is now. */
		SysScanDesc scan = systable_beginscan(list, InvalidOid, false, NULL, nkeys, scankeys);

		found = HeapTupleIsValid(systable_getnext(scan));
		systable_endscan(scan);
	}
	table_close(list, AccessShareLock);

	return found;
}

static bool
is_hypertable(Oid timescaledb, Oid table)
{
	const char *name = get_rel_name(table);
	const char *schema = get_namespace_name(get_rel_namespace(table));
	NameData	names[2];
	FxListKey	keys[] = {
		{"schema_name", NAMEOID, F_NAMEEQ, NameGetDatum(&names[0])},
		{"table_name", NAMEOID, F_NAMEEQ, NameGetDatum(&names[1])}
	};

	if (name == NULL || schema == NULL)
		return false;
	namestrcpy(&names[0], schema);
	namestrcpy(&names[1], name);
	return list_has_row(timescaledb, "_timescaledb_catalog", "hypertable", keys, lengthof(keys));
}

/* Return the first table that a table inherits from, or InvalidOid. */
static Oid
first_parent(Oid table)
{
	Relation	catalog = table_open(InheritsRelationId, AccessShareLock);
	Oid			parent = InvalidOid;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, Anum_pg_inherits_inhrelid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(table));
	scan = systable_beginscan(catalog, InheritsRelidSeqnoIndexId, true, NULL, 1, &key);
	tuple = systable_getnext(scan);
	if (HeapTupleIsValid(tuple))
		parent = ((Form_pg_inherits) GETSTRUCT(tuple))->inhparent;
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	return parent;
}

/* If a table is a chunk of TimescaleDB, return its hypertable, or else InvalidOid.  Locks neither. */
Oid
fx_hypertable_of_chunk(Oid table)
{
	Oid			timescaledb = get_extension_oid("timescaledb", true);
	Oid			parent = OidIsValid(timescaledb) ? first_parent(table) : InvalidOid;

	return OidIsValid(parent) && is_hypertable(timescaledb, parent) ? parent : InvalidOid;
}

/* Besides chunks, its own schemas hold the tables of compressed rows. */
static bool
timescaledb_manages(Relation table)
{
	Oid			timescaledb = get_extension_oid("timescaledb", true);

	return OidIsValid(timescaledb) &&
		(getExtensionOfObject(NamespaceRelationId, RelationGetNamespace(table)) == timescaledb ||
		 is_hypertable(timescaledb, RelationGetRelid(table)) ||
		 OidIsValid(fx_hypertable_of_chunk(RelationGetRelid(table))));
}

static bool
citus_manages(Relation table)
{
	Oid			citus = get_extension_oid("citus", true);
	FxListKey	key = {"logicalrelid", REGCLASSOID, F_OIDEQ, ObjectIdGetDatum(RelationGetRelid(table))};

	return OidIsValid(citus) && list_has_row(citus, "pg_catalog", "pg_dist_partition", &key, 1);
}

/*
 * Return the name of the extension that copies the indexes of a table to other
 * tables, or from another to this one, or NULL.  The caller has locked the table.
 */
const char *
fx_managing_extension(Relation table)
{
	if (timescaledb_manages(table))
		return "timescaledb";
	if (citus_manages(table))
		return "citus";
	return NULL;
}
