/*-------------------------------------------------------------------------
 *
 * accelerate.c
 *	  Pointing ordinary btrees at our insert path.
 *
 * An index's relcache entry is pointed at a copy of btree's routine with three
 * callbacks of ours.  Nothing else changes, and no other session can tell.
 *
 * Nothing relies on an index being redirected, unless it is open.  At any other
 * time the relcache may drop the pointer.  It may also keep it after the setting is
 * off, and the callbacks then do just what btree's do.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/relation.h"
#include "btree/accelerate.h"
#include "btree/arbiter.h"
#include "btree/insert.h"
#include "catalog/catalog.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "compat/compat.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"

#define POLLS_PER_ROW	2

/* Stands between a ModifyTable node and its subplan, which gives it rows. */
typedef struct FbSubplanWrapper
{
	dlist_node	link;
	ModifyTableState *node;
	ExecProcNodeMtd next_row;	/* the subplan's own function */
	bool		called;			/* it has been called before */
	ResultRelInfo *redirected;	/* the last of the plan's targets that was */
	int			routed;			/* how many of the routed partitions were */
	uint32		polled;			/* how often the plan's targets were looked at */
	MemoryContextCallback ending;
} FbSubplanWrapper;

typedef struct FbVisit
{
	Oid			relid;
	Oid			parent;			/* through which we last came, or invalid */
} FbVisit;

static IndexAmRoutine routine;
static dlist_head wrappers = DLIST_STATIC_INIT(wrappers);

/* The tables whose indexes a COPY has all redirected, and those indexes. */
static HTAB *visited;

/* Return what keeps an index that is not one of our methods' from being redirected. */
static FxObstacle
redirect_obstacle(Relation heap, Relation index)
{
	if (index->rd_rel->relam != BTREE_AM_OID)
		return FX_OTHER_METHOD;
	if (IsSystemRelation(heap))
		return FX_SYSTEM_TABLE;
	if (index->rd_indam->aminsert != btinsert && index->rd_indam != &routine)
		return FX_REDIRECTED_ELSEWHERE;
	return FX_NO_OBSTACLE;
}

static void
redirect_index(Relation heap, Relation index)
{
	if (index->rd_indam != &routine && redirect_obstacle(heap, index) == FX_NO_OBSTACLE)
		index->rd_indam = &routine;
}

/* Return what keeps the inserts of such an index from coming to fb_insert(), in a large statement. */
FxObstacle
fb_obstacle_to_accelerating(Relation heap, Relation index)
{
	FxObstacle	obstacle = redirect_obstacle(heap, index);

	return obstacle == FX_NO_OBSTACLE && !fb_accelerate_btree ? FX_NOT_ACCELERATED : obstacle;
}

/* Redirect a target's btrees.  Returns false if the executor has not opened them yet. */
static bool
redirect_target(const FbSubplanWrapper *wrapper, const ResultRelInfo *target)
{
	for (int i = 0; i < target->ri_NumIndices; i++)
	{
		redirect_index(target->ri_RelationDesc, target->ri_IndexRelationDescs[i]);
		if (wrapper->called && wrapper->node->operation == CMD_INSERT &&
			target->ri_IndexRelationDescs[i]->rd_indam == &routine)
			fb_count_missed_row(target->ri_IndexRelationDescs[i], target->ri_RelationDesc,
								target->ri_IndexRelationInfo[i]);
	}
	return target->ri_NumIndices > 0;
}

static FbSubplanWrapper *
find_wrapper(const PlanState *source)
{
	dlist_iter	iter;

	dlist_foreach(iter, &wrappers)
	{
		FbSubplanWrapper *wrapper = dlist_container(FbSubplanWrapper, link, iter.cur);

		if (outerPlanState(wrapper->node) == source)
			return wrapper;
	}
	elog(ERROR, "plan node is not known to be the subplan of a write");
}

/*
 * Redirect the btrees that the executor opened for the previous row.  Tuple
 * routing opens a partition's indexes only when its first row arrives.
 */
static TupleTableSlot *
redirect_and_fetch_row(PlanState *source)
{
	FbSubplanWrapper *wrapper = find_wrapper(source);
	ModifyTableState *node = wrapper->node;
	ResultRelInfo *target = fx_modify_target(node, node->mt_lastResultIndex);
	List	   *routed = node->ps.state->es_tuple_routing_result_relations;

	if (target != wrapper->redirected && redirect_target(wrapper, target))
		wrapper->redirected = target;
	while (wrapper->routed < list_length(routed))
		redirect_target(wrapper, list_nth(routed, wrapper->routed++));

	/* Nothing tells us when a row moves into another of the plan's targets. */
	if (node->mt_nrels > 1 && node->mt_partition_tuple_routing != NULL)
	{
		for (int i = 0; i < POLLS_PER_ROW; i++)
			redirect_target(wrapper, fx_modify_target(node, wrapper->polled++ % node->mt_nrels));
	}

	wrapper->called = true;
	return wrapper->next_row(source);
}

static void
wrapper_ends(void *wrapper)
{
	dlist_delete(&((FbSubplanWrapper *) wrapper)->link);
}

/*
 * Called for each node that writes, once the executor has started.  Its indexes
 * are redirected as the executor opens them, so we open and lock nothing.
 */
void
fb_accelerate_node(ModifyTableState *node)
{
	PlanState  *source = outerPlanState(node);
	MemoryContext context = node->ps.state->es_query_cxt;
	FbSubplanWrapper *wrapper;

	if (!fb_accelerate_btree || node->operation == CMD_DELETE ||
		(IsA(source, ResultState) && outerPlanState(source) == NULL))
		return;

	wrapper = MemoryContextAllocZero(context, sizeof(FbSubplanWrapper));
	wrapper->node = node;
	wrapper->next_row = source->ExecProcNodeReal;
	wrapper->ending.func = wrapper_ends;
	wrapper->ending.arg = wrapper;
	MemoryContextRegisterResetCallback(context, &wrapper->ending);
	dlist_push_head(&wrappers, &wrapper->link);
	ExecSetExecProcNode(source, redirect_and_fetch_row);
}

static void
redirect_each(List *targets)
{
	ListCell   *cell;

	foreach(cell, targets)
	{
		const ResultRelInfo *target = lfirst(cell);

		for (int i = 0; i < target->ri_NumIndices; i++)
			redirect_index(target->ri_RelationDesc, target->ri_IndexRelationDescs[i]);
	}
}

/*
 * Redirect the btrees that a query has written to, for the sake of the next one.
 * A single row has all its entries before we learn which indexes they go to.
 */
void
fb_accelerate_targets(const EState *estate)
{
	if (!fb_accelerate_btree)
		return;
	redirect_each(estate->es_opened_result_relations);
	redirect_each(estate->es_tuple_routing_result_relations);
}

/* Have the next COPY come to a relation again. */
static void
forget_visit(Oid relid)
{
	FbVisit    *visit;

	while ((visit = hash_search(visited, &relid, HASH_REMOVE, NULL)) != NULL)
		relid = visit->parent;
}

/* Called when a relation is invalidated, or with InvalidOid all of them. */
void
fb_forget_redirection(Oid relid)
{
	HASH_SEQ_STATUS all;
	FbVisit    *visit;

	if (visited == NULL)
		return;
	if (OidIsValid(relid))
	{
		forget_visit(relid);
		return;
	}
	hash_seq_init(&all, visited);
	while ((visit = hash_seq_search(&all)) != NULL)
		hash_search(visited, &visit->relid, HASH_REMOVE, NULL);
}

/* Open a relation, unless it has been visited or that would take a wait. */
static Relation
visit_at_once(Oid relid, Oid parent)
{
	Relation	relation = NULL;
	FbVisit    *visit = hash_search(visited, &relid, HASH_FIND, NULL);

	CHECK_FOR_INTERRUPTS();
	if (visit != NULL)
	{
		if (OidIsValid(parent))
			visit->parent = parent;
		return NULL;
	}

	if (ConditionalLockRelationOid(relid, AccessShareLock) &&
		(relation = try_relation_open(relid, NoLock)) == NULL)
		UnlockRelationOid(relid, AccessShareLock);

	if (relation == NULL)
		forget_visit(parent);
	else
		((FbVisit *) hash_search(visited, &relid, HASH_ENTER, NULL))->parent = parent;
	return relation;
}

/* Redirect the btrees of a table, or of its partitions.  Keeps no lock. */
static void
redirect_table(Oid relid, Oid parent)
{
	Relation	table = visit_at_once(relid, parent);
	bool		partitioned;
	List	   *parts;
	ListCell   *cell;

	if (table == NULL)
		return;

	check_stack_depth();
	partitioned = table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE;
	parts = partitioned ? find_inheritance_children(relid, NoLock) : RelationGetIndexList(table);
	foreach(cell, parts)
	{
		Relation	index;

		if (partitioned)
			redirect_table(lfirst_oid(cell), relid);
		else if ((index = visit_at_once(lfirst_oid(cell), relid)) != NULL)
		{
			redirect_index(table, index);
			relation_close(index, AccessShareLock);
		}
	}
	list_free(parts);
	relation_close(table, AccessShareLock);
}

/*
 * Called before COPY FROM starts.  It has no subplan to wrap, so all btrees that it
 * may write to are redirected now: once, however many small COPYs follow.
 */
void
fb_accelerate_copy(Oid relid)
{
	if (!fb_accelerate_btree || !OidIsValid(relid))
		return;

	if (visited == NULL)
	{
		HASHCTL		options = {.keysize = sizeof(Oid),.entrysize = sizeof(FbVisit)};

		visited = hash_create("fasthash accelerated relations", 64, &options,
							  HASH_ELEM | HASH_BLOBS);
	}
	redirect_table(relid, InvalidOid);
}

void
fb_accelerate_init(void)
{
	routine = *GetIndexAmRoutine(F_BTHANDLER);
	routine.aminsert = fb_insert;
	routine.amrescan = fb_rescan;
	routine.amgettuple = fb_get_tuple;
}
