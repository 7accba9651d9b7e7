/*-------------------------------------------------------------------------
 *
 * policy.c
 *	  Whether a statement may batch its entries for an index.
 *
 * Each function whose name ends in _obstacle returns what stands in the way, as a
 * sentence for the user, or NULL if nothing does.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "base/method.h"
#include "batch/batch.h"
#include "batch/policy.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_publication.h"
#include "catalog/pg_trigger.h"
#include "commands/copy.h"
#include "commands/copyfrom_internal.h"
#include "commands/trigger.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/syscache.h"

static bool batch_unique = false;

/* Return the state of the COPY that is inserting a row, or NULL if it is not core's. */
static CopyFromState
running_copy(void)
{
	ErrorContextCallback *frame = error_context_stack;

	while (frame && frame->callback != CopyFromErrorCallback)
		frame = frame->previous;
	return frame ? frame->arg : NULL;
}

/* Does nothing when an abort is what frees the memory. */
static void
copy_ends(void *arg)
{
	fx_batch_write_all();
}

/*
 * Have COPY write the batches as it frees its memory.  Our utility hook would
 * too, but unseen by the hooks that it calls, such as pg_stat_statements'.
 */
static void
flush_within_copy(void)
{
	MemoryContext context = running_copy()->copycontext;
	MemoryContextCallback *ending = MemoryContextAllocZero(context, sizeof(*ending));

	ending->func = copy_ends;
	MemoryContextRegisterResetCallback(context, ending);
}

/* Has the user given a table an enabled AFTER INSERT trigger?  It need not be locked. */
static bool
has_after_trigger(Relation triggers, Oid table)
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

		/* A partition's copy of a user's trigger is not marked as internal. */
		found = !trigger->tgisinternal && trigger->tgenabled != TRIGGER_DISABLED &&
			TRIGGER_FOR_INSERT(trigger->tgtype) && TRIGGER_FOR_AFTER(trigger->tgtype);
	}
	systable_endscan(scan);
	return found;
}

/* The triggers of any partition fire before the batches of all are written. */
static bool
copy_fires_after_trigger(FxStatement *statement)
{
	if (!statement->triggers_known)
	{
		Relation	target = running_copy()->rel;
		Relation	triggers = table_open(TriggerRelationId, AccessShareLock);
		List	   *tables = target->rd_rel->relkind == RELKIND_PARTITIONED_TABLE ?
		find_all_inheritors(RelationGetRelid(target), NoLock, NULL) :
		list_make1_oid(RelationGetRelid(target));
		ListCell   *cell;

		foreach(cell, tables)
			statement->fires_after_trigger |= has_after_trigger(triggers, lfirst_oid(cell));
		list_free(tables);
		table_close(triggers, AccessShareLock);
		statement->triggers_known = true;
	}
	return statement->fires_after_trigger;
}

/* Has the table a deferrable or an exclusion constraint? */
static bool
has_late_constraint(Relation table)
{
	List	   *indexes = RelationGetIndexList(table);
	ListCell   *cell;
	bool		found = false;

	foreach(cell, indexes)
	{
		HeapTuple	tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(cell)));

		if (HeapTupleIsValid(tuple))
		{
			Form_pg_index form = (Form_pg_index) GETSTRUCT(tuple);

			found |= form->indisexclusion || !form->indimmediate;
			ReleaseSysCache(tuple);
		}
	}
	list_free(indexes);
	return found;
}

static bool
is_published(Relation table)
{
	PublicationDesc description;

	RelationBuildPublicationDesc(table, &description);
	return description.pubactions.pubinsert;
}

/* A duplicate must fail its statement before anybody acts on its row. */
static const char *
unique_obstacle(FxStatement *statement, FxStatementKind kind, Relation heap)
{
	if (!batch_unique)
		return "It is unique, and fasthash.batch_unique is off.";
	if (kind != FX_SOLE_INSERT && kind != FX_COPY_FROM)
		return "It is unique, and the statement is not a plain INSERT or COPY.";
	if (!statement->hooked)
		return "It is unique, and the statement began before fasthash was loaded.";
	if (heap->trigdesc && heap->trigdesc->trig_insert_before_row)
		return "It is unique, and its table has a BEFORE ROW trigger.";
	if (kind == FX_COPY_FROM && copy_fires_after_trigger(statement))
		return "It is unique, and COPY fires an AFTER trigger.";
	if (has_late_constraint(heap))
		return "It is unique, and its table has a deferrable or exclusion constraint.";

	/* A subscriber can apply rows before they commit. */
	if (is_published(heap))
		return "It is unique, and its table is published.";
	return NULL;
}

/* Return the one of some targets that info belongs to, or NULL. */
static const ResultRelInfo *
find_target(List *targets, const IndexInfo *info)
{
	ListCell   *cell;

	foreach(cell, targets)
	{
		const ResultRelInfo *target = lfirst(cell);

		for (int i = 0; i < target->ri_NumIndices; i++)
		{
			if (target->ri_IndexRelationInfo[i] == info)
				return target;
		}
	}
	return NULL;
}

/*
 * A speculative row that loses its race dies at once, and VACUUM can give its
 * TID to another.  So we must see every check that can make it lose.
 */
static const char *
upsert_obstacle(const FxStatement *statement, const IndexInfo *info)
{
	const ResultRelInfo *target;

	if (!statement->hooked)
		return "The statement has ON CONFLICT, and began before fasthash was loaded.";

	target = find_target(statement->estate->es_opened_result_relations, info);
	if (target == NULL)
		target = find_target(statement->estate->es_tuple_routing_result_relations, info);
	if (target == NULL)
		return "The statement has ON CONFLICT, and its table is not one of its targets.";

	for (int i = 0; i < target->ri_NumIndices; i++)
	{
		Relation	other = target->ri_IndexRelationDescs[i];

		if (other->rd_index->indisexclusion)
			return "The statement has ON CONFLICT, and the table an exclusion constraint.";
		if (other->rd_index->indisunique && !fx_inserts_are_ours(other))
			return "The statement has ON CONFLICT, and the table a unique index that is not accelerated.";
	}
	return NULL;
}

static const char *
statement_obstacle(FxStatement *statement, FxStatementKind kind, Relation index,
				   Relation heap, const IndexInfo *info)
{
	if (fx_batch_memory == 0)
		return "fasthash.batch_memory is zero.";
	if (kind == FX_UNKNOWN_PLAN || (kind == FX_COPY_FROM && running_copy() == NULL))
		return "The statement is not of a kind that fasthash knows.";

	/* Other sessions look for uncommitted rows in these. */
	if (index->rd_index->indisexclusion)
		return "It belongs to an exclusion constraint.";
	if (index->rd_index->indisunique)
		return unique_obstacle(statement, kind, heap);

	return kind == FX_UPSERT ? upsert_obstacle(statement, info) : NULL;
}

void
fx_explain_refusal(Relation index, const char *reason)
{
	ereport(DEBUG1,
			(errmsg_internal("index \"%s\" is not batched", RelationGetRelationName(index)),
			 errdetail_internal("%s", reason)));
}

/* Set the gate's policy, for the statement that owns info.  The last can be NULL. */
void
fx_gate_choose(FxGate *gate, FxState *state, Relation index, Relation heap,
			   const IndexInfo *info, FxObstacle method_obstacle)
{
	FxStatement *statement = fx_statement_of(info);
	FxStatementKind kind = statement ? fx_statement_kind(statement) : FX_UNKNOWN_PLAN;
	const char *reason = statement_obstacle(statement, kind, index, heap, info);

	if (reason == NULL && method_obstacle != NULL)
		reason = method_obstacle(index);
	if (reason != NULL)
	{
		fx_explain_refusal(index, reason);
		return;
	}

	if (kind == FX_COPY_FROM)
		flush_within_copy();
	state->small_flushes = 0;
	gate->statement = statement;
	gate->policy = index->rd_index->indisunique ? FX_BATCH_UNIQUE :
		kind == FX_UPSERT ? FX_BATCH_UNCONTESTED : FX_BATCH;
}

void
fx_gate_give_up(FxGate *gate, Relation index)
{
	gate->policy = FX_ROW_BY_ROW;
	fx_explain_refusal(index, "The statement's queries keep forcing small flushes.");
}

/*
 * Called when a partial check has found that a row's key may be taken.  The
 * row is still alive, but if it is speculative, it dies as soon as it has all
 * its entries.  So write those that wait, and have the rest written directly.
 * No page may be locked.
 */
void
fx_note_contested_row(const IndexInfo *info, ItemPointer tid)
{
	FxStatement *statement = fx_statement_of(info);

	if (statement != NULL && fx_statement_kind(statement) == FX_UPSERT)
	{
		statement->contested = *tid;
		fx_batch_write_all();
	}
}

void
fx_policy_init(void)
{
	DefineCustomBoolVariable("fasthash.batch_unique",
							 "Lets INSERT and COPY check unique keys in batches.",
							 "A duplicate still fails its statement, but later than its row.",
							 &batch_unique, false, PGC_USERSET, 0, NULL, NULL, NULL);
}
