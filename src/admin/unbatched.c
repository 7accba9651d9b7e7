/*-------------------------------------------------------------------------
 *
 * unbatched.c
 *	  Why an index never came before the batch policy.
 *
 * The policy gives its own reasons as it decides.  But it is not asked about an index
 * whose inserts do not come to us, nor about a statement's first entries.  At debug1,
 * those indexes get their message when the statement ends.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/relation.h"
#include "admin/unbatched.h"
#include "batch/report.h"
#include "btree/accelerate.h"
#include "btree/insert.h"

/* Return what keeps even a large statement's entries for an index from the policy. */
FxObstacle
fx_obstacle_before_policy(Relation heap, Relation index)
{
	FxObstacle	obstacle;

	if (!index->rd_index->indisready)
		return FX_NOT_READY;
	if (fx_method_of(index) != NULL)
		return FX_NO_OBSTACLE;

	obstacle = fb_obstacle_to_accelerating(heap, index);
	if (obstacle == FX_NO_OBSTACLE && index->rd_rel->relkind == RELKIND_INDEX && fb_has_old_format(index))
		return FX_OLD_BTREE;
	return obstacle;
}

/* Give the message for an index.  asked says whether the policy has dealt with it. */
static void
explain_index(Relation heap, Relation index, bool asked)
{
	if (!asked)
	{
		FxObstacle	obstacle = fx_obstacle_before_policy(heap, index);

		fx_explain_refusal(index, obstacle != FX_NO_OBSTACLE ? obstacle : FX_FEW_ENTRIES);
	}
}

static void
explain_targets(const FxStatement *statement, List *targets)
{
	ListCell   *cell;

	foreach(cell, targets)
	{
		const ResultRelInfo *target = lfirst(cell);

		for (int i = 0; i < target->ri_NumIndices; i++)
		{
			Relation	index = target->ri_IndexRelationDescs[i];

			explain_index(target->ri_RelationDesc, index, fx_find_report(statement, RelationGetRelid(index)) != NULL);
		}
	}
}

/* Called when a query has finished. */
void
fx_explain_unbatched_query(const QueryDesc *query)
{
	const FxStatement *statement = fx_listed_statement(query->estate->es_query_cxt);

	if (statement == NULL || !message_level_is_interesting(DEBUG1))
		return;
	explain_targets(statement, query->estate->es_opened_result_relations);
	explain_targets(statement, query->estate->es_tuple_routing_result_relations);
}

/*
 * Called when a COPY into a table has finished.  We no longer know which partitions
 * it has written to, so their parent's indexes stand for theirs.
 */
void
fx_explain_unbatched_copy(const FxStatement *statement, Oid table)
{
	Relation	heap;
	ListCell   *cell;

	if (!message_level_is_interesting(DEBUG1) || !OidIsValid(table) ||
		(heap = try_relation_open(table, AccessShareLock)) == NULL)
		return;

	foreach(cell, RelationGetIndexList(heap))
	{
		Relation	index = index_open(lfirst_oid(cell), AccessShareLock);

		explain_index(heap, index, index->rd_rel->relkind == RELKIND_INDEX ?
					  fx_find_report(statement, RelationGetRelid(index)) != NULL :
					  statement->reports != NIL && fx_obstacle_before_policy(heap, index) == FX_NO_OBSTACLE);
		index_close(index, AccessShareLock);
	}
	relation_close(heap, AccessShareLock);
}
