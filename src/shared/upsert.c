/*-------------------------------------------------------------------------
 *
 * upsert.c
 *	  INSERT ... ON CONFLICT on servers that expect unique indexes to be btrees.
 *
 * Before 18, the executor refuses any other unique index when it opens a
 * table's indexes for a speculative insertion.  It opens them at the first row,
 * and only if they are not open yet, so we open them first.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/index.h"
#include "shared/compat.h"
#include "shared/method.h"
#include "shared/upsert.h"
#include "utils/lsyscache.h"

/* Tell the executor how to compare the keys of one of our unique indexes. */
static void
describe_equality(Relation index, IndexInfo *info)
{
	int			ncolumns = IndexRelationGetNumberOfKeyAttributes(index);

	info->ii_UniqueOps = palloc(ncolumns * sizeof(Oid));
	info->ii_UniqueProcs = palloc(ncolumns * sizeof(Oid));
	info->ii_UniqueStrats = palloc(ncolumns * sizeof(uint16));
	for (int i = 0; i < ncolumns; i++)
	{
		info->ii_UniqueOps[i] = fx_equality_operator(index, i);
		info->ii_UniqueProcs[i] = get_opcode(info->ii_UniqueOps[i]);
		info->ii_UniqueStrats[i] = FX_EQUAL_STRATEGY;
	}
}

static void
open_indexes(PlanState *node)
{
	ResultRelInfo *target;

	if (!IsA(node, ModifyTableState) ||
		((ModifyTable *) node->plan)->onConflictAction == ONCONFLICT_NONE)
		return;

	target = ((ModifyTableState *) node)->resultRelInfo;
	if (target->ri_RelationDesc->rd_rel->relkind != RELKIND_RELATION ||
		target->ri_IndexRelationDescs != NULL)
		return;

	ExecOpenIndices(target, false);
	for (int i = 0; i < target->ri_NumIndices; i++)
	{
		Relation	index = target->ri_IndexRelationDescs[i];
		IndexInfo  *info = target->ri_IndexRelationInfo[i];

		if (!info->ii_Unique)
			continue;
		if (fx_method_of(index) != NULL)
			describe_equality(index, info);
		else
			BuildSpeculativeIndexInfo(index, info);
	}
}

/* Called once the executor has started a statement with ON CONFLICT. */
void
fx_upsert_prepare(QueryDesc *query)
{
	MemoryContext caller;
	ListCell   *cell;

	if (FX_CORE_KNOWS_UNIQUE_METHODS)
		return;

	caller = MemoryContextSwitchTo(query->estate->es_query_cxt);
	open_indexes(query->planstate);
	foreach(cell, query->estate->es_auxmodifytables)
		open_indexes(lfirst(cell));
	MemoryContextSwitchTo(caller);
}
