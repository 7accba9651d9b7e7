/*-------------------------------------------------------------------------
 *
 * options.c
 *	  The options of a fasthash index.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/reloptions.h"
#include "access/table.h"
#include "hash/options.h"
#include "hash/storage/index.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

/* amoptions: parse an index's options into an FhOptions. */
bytea *
fh_parse_options(Datum options, bool validate)
{
	static relopt_enum_elt_def methods[] = {{"fasthash", 0}, {NULL}};
	local_relopts known;

	init_local_reloptions(&known, sizeof(FhOptions));
	add_local_int_reloption(&known, "fillfactor",
							"Splits buckets when the fullest reaches this percentage of a page",
							FH_DEFAULT_FILLFACTOR, 10, 100,
							offsetof(FhOptions, fillfactor));
	add_local_enum_reloption(&known, "method",
							 "Names the access method in the definition of a constraint",
							 methods, 0, "The only valid value is \"fasthash\".",
							 offsetof(FhOptions, method));
	add_local_bool_reloption(&known, "write_buffer",
							 "Collects new entries in a few pages, from the next build on",
							 false, offsetof(FhOptions, write_buffer));

	return build_local_reloptions(&known, options, validate);
}

static bool
asks_for_buffer(const bytea *options)
{
	return options != NULL && ((const FhOptions *) options)->write_buffer;
}

/* Return an index's options as the current command has left them, or NULL. */
static bytea *
read_new_options(Oid index)
{
	Relation	catalog = table_open(RelationRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	row;
	bytea	   *options = NULL;

	ScanKeyInit(&key, Anum_pg_class_oid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(index));
	scan = systable_beginscan(catalog, ClassOidIndexId, true, SnapshotSelf, 1, &key);
	row = systable_getnext(scan);
	if (HeapTupleIsValid(row))
		options = extractRelOptions(row, RelationGetDescr(catalog), fh_parse_options);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	return options;
}

/*
 * If the current command has changed write_buffer of a fasthash index, tell
 * the user that this takes a rebuild.  relid may be any relation, and the
 * caller has locked it.  The relcache still has the old options.
 */
void
fh_notice_changed_options(Oid relid)
{
	Relation	index = get_rel_relkind(relid) == RELKIND_INDEX ? RelationIdGetRelation(relid) : NULL;

	if (!RelationIsValid(index))
		return;
	if (fx_method_of(index) == &fh_method)
	{
		bool		before = asks_for_buffer(index->rd_options);

		if (before != asks_for_buffer(read_new_options(relid)))
			ereport(NOTICE,
					(errmsg("the change of write_buffer takes effect when index \"%s\" is next built",
							RelationGetRelationName(index)),
					 errhint("REINDEX the index to apply it now.")));
	}
	RelationClose(index);
}
