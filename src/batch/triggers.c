/*-------------------------------------------------------------------------
 *
 * triggers.c
 *	  Whether an insert can fire an AFTER trigger of the user's.
 *
 * The triggers of any partition count, and we must not open or lock those that
 * the statement does not.  So they are looked up in pg_trigger, and the answer is
 * kept until one of the tables is invalidated.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "base/state.h"
#include "batch/triggers.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/rel.h"

typedef struct FxKnownTree
{
	List	   *tables;			/* a partitioned one, then all its partitions */
	bool		has_trigger;
} FxKnownTree;

static List *known_trees = NIL;

/* A partition's copy of a user's trigger is not marked as internal. */
static bool
is_after_insert(bool internal, char enabled, int16 type)
{
	return !internal && enabled != TRIGGER_DISABLED && TRIGGER_FOR_INSERT(type) &&
		TRIGGER_FOR_AFTER(type);
}

static bool
catalog_has_trigger(Relation triggers, Oid table)
{
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;
	bool		found = false;

	ScanKeyInit(&key, Anum_pg_trigger_tgrelid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(table));
	scan = systable_beginscan(triggers, TriggerRelidNameIndexId, true, NULL, 1, &key);
	while (!found && HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_trigger trigger = (Form_pg_trigger) GETSTRUCT(tuple);

		found = is_after_insert(trigger->tgisinternal, trigger->tgenabled, trigger->tgtype);
	}
	systable_endscan(scan);
	return found;
}

static void
remember_tree(const List *tables, bool has_trigger)
{
	MemoryContext caller = MemoryContextSwitchTo(CacheMemoryContext);
	FxKnownTree *tree = palloc(sizeof(FxKnownTree));

	tree->tables = list_copy(tables);
	tree->has_trigger = has_trigger;
	known_trees = lappend(known_trees, tree);
	MemoryContextSwitchTo(caller);
}

static bool
look_up_tree(Oid root)
{
	Relation	triggers = table_open(TriggerRelationId, AccessShareLock);
	uint64		before = fx_invalidations;
	List	   *tables = find_all_inheritors(root, NoLock, NULL);
	bool		found = false;

	for (int i = 0; i < list_length(tables) && !found; i++)
	{
		CHECK_FOR_INTERRUPTS();
		found = catalog_has_trigger(triggers, list_nth_oid(tables, i));
	}
	table_close(triggers, AccessShareLock);

	if (fx_invalidations == before)
		remember_tree(tables, found);
	list_free(tables);
	return found;
}

/* Has the user given a table, or any of its partitions, an enabled AFTER INSERT trigger? */
bool
fx_has_after_insert_trigger(Relation table)
{
	ListCell   *cell;

	if (table->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
	{
		for (int i = 0; table->trigdesc != NULL && i < table->trigdesc->numtriggers; i++)
		{
			const Trigger *trigger = &table->trigdesc->triggers[i];

			if (is_after_insert(trigger->tgisinternal, trigger->tgenabled, trigger->tgtype))
				return true;
		}
		return false;
	}

	foreach(cell, known_trees)
	{
		const FxKnownTree *tree = lfirst(cell);

		if (linitial_oid(tree->tables) == RelationGetRelid(table))
			return tree->has_trigger;
	}
	return look_up_tree(RelationGetRelid(table));
}

/* Called when a relation is invalidated, or with InvalidOid all of them. */
void
fx_forget_triggers(Oid relid)
{
	ListCell   *cell;

	foreach(cell, known_trees)
	{
		FxKnownTree *tree = lfirst(cell);

		if (!OidIsValid(relid) || list_member_oid(tree->tables, relid))
		{
			known_trees = foreach_delete_current(known_trees, cell);
			list_free(tree->tables);
			pfree(tree);
		}
	}
}
