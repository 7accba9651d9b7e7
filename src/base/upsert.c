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

#include "base/method.h"
#include "base/upsert.h"
#include "catalog/index.h"
#include "compat/compat.h"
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
open_indexes(ResultRelInfo *target)
{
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

/* Called for each node that writes, once the executor has started. */
void
fx_upsert_prepare(ModifyTableState *node)
{
	ResultRelInfo *target = node->resultRelInfo;
	MemoryContext caller;

	if (FX_CORE_KNOWS_UNIQUE_METHODS ||
		((ModifyTable *) node->ps.plan)->onConflictAction == ONCONFLICT_NONE ||
		target->ri_RelationDesc->rd_rel->relkind != RELKIND_RELATION ||
		target->ri_IndexRelationDescs != NULL)
		return;

	caller = MemoryContextSwitchTo(node->ps.state->es_query_cxt);
	open_indexes(target);
	MemoryContextSwitchTo(caller);
}
