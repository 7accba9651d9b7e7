/*-------------------------------------------------------------------------
 *
 * duplicates.c
 *	  Building an index: finding two live rows with one key.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/build/duplicates.h"
#include "hash/rows/row.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

typedef struct FhKeyCopy
{
	Datum		values[INDEX_MAX_KEYS];
	bool		isnull[INDEX_MAX_KEYS];
} FhKeyCopy;

struct FhBuildCheck
{
	Relation	heap;
	Relation	index;
	FhRowReader *reader;		/* opened at first need */
	FhEntry		first;			/* of the current hash */
	bool		first_read;
	MemoryContext context;		/* holds keys */
	List	   *keys;			/* of the current hash's live rows */
};

/*
 * Start the uniqueness check of a build.
 *
 * The row reader is not opened until there is a row to read, since opening it
 * runs user code.  ON COMMIT DELETE ROWS rebuilds an empty index where none
 * may run.
 */
FhBuildCheck *
fh_build_check_begin(Relation heap, Relation index)
{
	FhBuildCheck *check = palloc0(sizeof(FhBuildCheck));

	check->heap = heap;
	check->index = index;
	check->context = AllocSetContextCreate(CurrentMemoryContext, "fasthash unique keys",
										   ALLOCSET_DEFAULT_SIZES);
	return check;
}

static void
report_duplicate_in_build(FhRowReader *reader)
{
	const char *name = RelationGetRelationName(reader->index);
	char	   *key = BuildIndexValueDescription(reader->index, reader->values,
												 reader->isnull);

	ereport(ERROR,
			(errcode(ERRCODE_UNIQUE_VIOLATION),
			 errmsg("could not create unique index \"%s\"", name),
			 key ? errdetail("Key %s is duplicated.", key) :
			 errdetail("Duplicate keys exist."),
			 errtableconstraint(reader->heap, name)));
}

/* If the entry's row is live, compare its key with those before, and keep it. */
static void
check_row(FhBuildCheck *check, const FhEntry *entry)
{
	FhRowReader *reader = check->reader;
	MemoryContext caller;
	FhKeyCopy  *copy;
	ListCell   *cell;

	CHECK_FOR_INTERRUPTS();
	if (fh_row_read(reader, fh_tid_pack(&entry->tid), SnapshotSelf) != FH_ROW_FOUND ||
		fh_key_is_exempt(reader->index, reader->isnull))
		return;

	foreach(cell, check->keys)
	{
		copy = lfirst(cell);
		if (fh_row_has_key(reader, copy->values, copy->isnull))
			report_duplicate_in_build(reader);
	}

	caller = MemoryContextSwitchTo(check->context);
	copy = palloc0(sizeof(FhKeyCopy));
	for (int i = 0; i < reader->info->ii_NumIndexKeyAttrs; i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(reader->index), i);

		copy->isnull[i] = reader->isnull[i];
		if (!copy->isnull[i])
			copy->values[i] = datumCopy(reader->values[i], column->attbyval, column->attlen);
	}
	check->keys = lappend(check->keys, copy);
	MemoryContextSwitchTo(caller);
}

/*
 * Check the next entry, in sorted order, and raise an error if an earlier one
 * has its key.  The row of a hash that occurs only once is never read.
 */
void
fh_build_check_entry(FhBuildCheck *check, const FhEntry *entry)
{
	if (entry->hash != check->first.hash)
	{
		check->first = *entry;
		check->first_read = false;
		return;
	}

	if (check->reader == NULL)
		check->reader = fh_row_open(check->heap, check->index);
	if (!check->first_read)
	{
		MemoryContextReset(check->context);
		check->keys = NIL;
		check_row(check, &check->first);
		check->first_read = true;
	}
	check_row(check, entry);
}

void
fh_build_check_end(FhBuildCheck *check)
{
	if (check->reader)
		fh_row_close(check->reader);
	MemoryContextDelete(check->context);
	pfree(check);
}
