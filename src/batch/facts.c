/*-------------------------------------------------------------------------
 *
 * facts.c
 *	  Reading from the executor what a running statement does to an index.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "batch/facts.h"
#include "batch/update.h"

static bool
has_merge_action(const ModifyTable *node, CmdType command)
{
	ListCell   *cell;

	foreach(cell, node->mergeActionLists != NIL ? linitial(node->mergeActionLists) : NIL)
	{
		if (lfirst_node(MergeAction, cell)->commandType == command)
			return true;
	}
	return false;
}

static bool
updates_rows(const ModifyTable *node)
{
	return node->operation == CMD_UPDATE || node->onConflictAction == ONCONFLICT_UPDATE ||
		has_merge_action(node, CMD_UPDATE);
}

/* Can a statement's one node that writes move a row out of the target, to another partition? */
static bool
moves_rows(const FxStatement *statement, ResultRelInfo *target)
{
	const ModifyTable *node = statement->sole_write;

	return statement->kind == FX_SOLE_WRITE && node->operation != CMD_INSERT && node->rootRelation != 0 &&
		fx_update_assigns(target, statement->estate, fx_partition_columns(target->ri_RelationDesc));
}

static void
gather_for_upsert(const FxWrite *write, const ResultRelInfo *target, FxFacts *facts)
{
	facts->is_arbiter = target->ri_onConflictArbiterIndexes == NIL ||
		list_member_oid(target->ri_onConflictArbiterIndexes, RelationGetRelid(write->index));

	for (int i = 0; i < target->ri_NumIndices; i++)
	{
		Relation	other = target->ri_IndexRelationDescs[i];

		facts->has_exclusion |= other->rd_index->indisexclusion;
		facts->has_core_unique |= other->rd_index->indisunique && fx_method_inserting(other) == NULL;
	}
}

static void
gather_for_update(FxWrite *write, ResultRelInfo *target, FxFacts *facts)
{
	write->key_columns = fx_key_columns(write->info);
	facts->assigns_key = fx_update_assigns(target, write->statement->estate, write->key_columns);
	facts->removes_rows |= moves_rows(write->statement, target);
	facts->has_before_trigger = fx_has_before_update_trigger(target->ri_RelationDesc);
	if (facts->has_before_trigger)
		write->triggered = target;
}

/*
 * Fill in facts for the entries that come with the indexUnchanged hint, or for the
 * others.  What this leaves in write is in the current memory context.
 */
void
fx_gather_facts(FxWrite *write, bool unchanged, FxFacts *facts)
{
	const FxStatement *statement = write->statement;
	bool		updates_key;
	ResultRelInfo *target;

	*facts = (FxFacts)
	{
		.kind = FX_UNKNOWN_PLAN,.unchanged = unchanged
	};
	if (statement == NULL || (statement->kind == FX_COPY_FROM && statement->copy == NULL))
		return;

	facts->kind = statement->kind;
	facts->hooked = statement->hooked;
	facts->upserts = statement->upserts;
	if (statement->kind == FX_COPY_FROM)
		facts->copy_table = statement->copy->rel;
	else if (statement->kind == FX_SOLE_WRITE)
	{
		facts->updates = updates_rows(statement->sole_write);
		facts->removes_rows = has_merge_action(statement->sole_write, CMD_DELETE);
	}

	/* Finding the target takes a search, which a plain INSERT is spared. */
	updates_key = write->index->rd_index->indisunique && (unchanged || facts->updates);
	if (!(updates_key || facts->upserts) || statement->estate == NULL ||
		(target = fx_statement_target(statement, write->info)) == NULL)
		return;

	facts->has_target = true;
	if (facts->upserts)
		gather_for_upsert(write, target, facts);
	if (updates_key)
		gather_for_update(write, target, facts);
}
