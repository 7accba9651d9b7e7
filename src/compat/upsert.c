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

#include "compat/compat.h"
#include "compat/upsert.h"

/* Open a table's indexes, and describe the unique ones for speculative insertion. */
static void
open_indexes(ResultRelInfo *target, FxDescribeKeys describe)
{
	ExecOpenIndices(target, false);
	for (int i = 0; i < target->ri_NumIndices; i++)
	{
		if (target->ri_IndexRelationInfo[i]->ii_Unique)
			describe(target->ri_IndexRelationDescs[i], target->ri_IndexRelationInfo[i]);
	}
}

/*
 * If the node is an upsert on a plain table and the server is older than 18,
 * open the table's indexes before the executor does.  Call this just after
 * ExecutorStart.
 */
void
fx_open_indexes_for_upsert(ModifyTableState *node, FxDescribeKeys describe)
{
	ResultRelInfo *target = node->resultRelInfo;
	MemoryContext caller;

	if (FX_CORE_KNOWS_UNIQUE_METHODS ||
		((ModifyTable *) node->ps.plan)->onConflictAction == ONCONFLICT_NONE ||
		target->ri_RelationDesc->rd_rel->relkind != RELKIND_RELATION ||
		target->ri_IndexRelationDescs != NULL)
		return;

	caller = MemoryContextSwitchTo(node->ps.state->es_query_cxt);
	open_indexes(target, describe);
	MemoryContextSwitchTo(caller);
}
