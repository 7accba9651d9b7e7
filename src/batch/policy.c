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
#include "batch/batch.h"
#include "batch/policy.h"
#include "batch/triggers.h"
#include "catalog/pg_publication.h"
#include "utils/syscache.h"

bool		fx_batch_unique = false;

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
	if (!fx_batch_unique)
		return "It is unique, and fasthash.batch_unique is off.";
	if (kind != FX_SOLE_INSERT && kind != FX_COPY_FROM)
		return "It is unique, and the statement is not a plain INSERT or COPY.";
	if (!statement->hooked)
		return "It is unique, and the statement began before fasthash was loaded.";
	if (heap->trigdesc && heap->trigdesc->trig_insert_before_row)
		return "It is unique, and its table has a BEFORE ROW trigger.";
	if (kind == FX_COPY_FROM && fx_has_after_insert_trigger(statement->copy->rel))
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
	if (kind == FX_UNKNOWN_PLAN || (kind == FX_COPY_FROM && statement->copy == NULL))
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

/* Decide for the statement that owns info, which is NULL if we know of none. */
FxBatchDecision
fx_decide_batching(FxStatement *statement, Relation index, Relation heap, const IndexInfo *info,
				   const FxMethod *method)
{
	FxStatementKind kind = statement ? fx_statement_kind(statement) : FX_UNKNOWN_PLAN;
	const char *reason = statement_obstacle(statement, kind, index, heap, info);

	if (reason == NULL)
		reason = method->batch_ops->obstacle(index, index->rd_index->indisunique);
	if (reason != NULL)
	{
		fx_explain_refusal(index, reason);
		return FX_ROW_BY_ROW;
	}
	return index->rd_index->indisunique ? FX_BATCH_AND_CHECK : FX_BATCH;
}
