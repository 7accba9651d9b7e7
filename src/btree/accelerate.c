/*-------------------------------------------------------------------------
 *
 * accelerate.c
 *	  Pointing ordinary btrees at our insert path.
 *
 * An index's relcache entry is pointed at a copy of btree's routine with two
 * callbacks of ours.  Nothing else changes, and no other session can tell.
 *
 * This is only an offer.  The relcache keeps the pointer while the index is open,
 * and may drop it at any other time; or it may keep it after the setting is off,
 * and the callbacks then do just what btree's do.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/relation.h"
#include "btree/accelerate.h"
#include "btree/insert.h"
#include "catalog/catalog.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#define POLLS_PER_ROW	2

/* Stands between a node that writes and the node that gives it rows. */
typedef struct FbFeed
{
	dlist_node	link;
	ModifyTableState *node;
	ExecProcNodeMtd next_row;	/* the other node's own function */
	bool		has_fed;		/* it has been called before */
	ResultRelInfo *offered;		/* the last of the plan's targets that was */
	int			routed;			/* how many of the routed partitions were */
	uint32		polled;			/* how often the plan's targets were looked at */
	MemoryContextCallback ending;
} FbFeed;

typedef struct FbVisit
{
	Oid			relid;
	Oid			parent;			/* through which we last came, or invalid */
} FbVisit;

static IndexAmRoutine routine;
static dlist_head feeds = DLIST_STATIC_INIT(feeds);

/* The relations whose indexes all have the offer from a COPY, and those indexes. */
static HTAB *visited;

static void
offer(Relation heap, Relation index)
{
	/* Another extension may have had the same idea. */
	if (index->rd_rel->relam == BTREE_AM_OID && index->rd_indam->aminsert == btinsert &&
		!IsSystemRelation(heap))
		index->rd_indam = &routine;
}

/* The executor opens a target's indexes for its first row, entries or not. */
static bool
offer_target(const FbFeed *feed, const ResultRelInfo *target)
{
	for (int i = 0; i < target->ri_NumIndices; i++)
	{
		offer(target->ri_RelationDesc, target->ri_IndexRelationDescs[i]);
		if (feed->has_fed && feed->node->operation == CMD_INSERT &&
			target->ri_IndexRelationDescs[i]->rd_indam == &routine)
			fb_count_missed_row(target->ri_IndexRelationDescs[i], target->ri_RelationDesc,
								target->ri_IndexRelationInfo[i]);
	}
	return target->ri_NumIndices > 0;
}

static FbFeed *
feed_from(const PlanState *source)
{
	dlist_iter	iter;

	dlist_foreach(iter, &feeds)
	{
		FbFeed	   *feed = dlist_container(FbFeed, link, iter.cur);

		if (outerPlanState(feed->node) == source)
			return feed;
	}
	elog(ERROR, "plan node is not known to feed a write");
}

/* Before each row, make the offer to whatever the last one has opened. */
static TupleTableSlot *
feed_row(PlanState *source)
{
	FbFeed	   *feed = feed_from(source);
	ModifyTableState *node = feed->node;
	ResultRelInfo *target = node->resultRelInfo + node->mt_lastResultIndex;
	List	   *routed = node->ps.state->es_tuple_routing_result_relations;

	if (target != feed->offered && offer_target(feed, target))
		feed->offered = target;
	while (feed->routed < list_length(routed))
		offer_target(feed, list_nth(routed, feed->routed++));

	/* Nothing tells us when a row moves into another of the plan's targets. */
	if (node->mt_nrels > 1 && node->mt_partition_tuple_routing != NULL)
	{
		for (int i = 0; i < POLLS_PER_ROW; i++)
			offer_target(feed, node->resultRelInfo + feed->polled++ % node->mt_nrels);
	}

	feed->has_fed = true;
	return feed->next_row(source);
}

static void
feed_ends(void *feed)
{
	dlist_delete(&((FbFeed *) feed)->link);
}

/*
 * Called for each node that writes, once the executor has started.  Its indexes
 * are taken as the executor opens them, so we open and lock nothing.
 */
void
fb_accelerate_node(ModifyTableState *node)
{
	PlanState  *source = outerPlanState(node);
	MemoryContext context = node->ps.state->es_query_cxt;
	FbFeed	   *feed;

	if (!fb_accelerate_btree || node->operation == CMD_DELETE ||
		(IsA(source, ResultState) && outerPlanState(source) == NULL))
		return;

	feed = MemoryContextAllocZero(context, sizeof(FbFeed));
	feed->node = node;
	feed->next_row = source->ExecProcNodeReal;
	feed->ending.func = feed_ends;
	feed->ending.arg = feed;
	MemoryContextRegisterResetCallback(context, &feed->ending);
	dlist_push_head(&feeds, &feed->link);
	ExecSetExecProcNode(source, feed_row);
}

/* Have the next COPY come to a relation again. */
static void
forget_visit(Oid relid)
{
	FbVisit    *visit;

	while ((visit = hash_search(visited, &relid, HASH_REMOVE, NULL)) != NULL)
		relid = visit->parent;
}

static void
note_invalidation(Datum arg, Oid relid)
{
	HASH_SEQ_STATUS all;
	FbVisit    *visit;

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

/* Make the offer to the indexes of a table, or of its partitions.  Keeps no lock. */
static void
offer_table(Oid relid, Oid parent)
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
			offer_table(lfirst_oid(cell), relid);
		else if ((index = visit_at_once(lfirst_oid(cell), relid)) != NULL)
		{
			offer(table, index);
			relation_close(index, AccessShareLock);
		}
	}
	list_free(parts);
	relation_close(table, AccessShareLock);
}

/*
 * Called before COPY FROM starts.  It has no plan to stand in, so all that it
 * may write to gets the offer now: once, however many small COPYs follow.
 */
void
fb_accelerate_copy(const CopyStmt *copy)
{
	Oid			relid;

	if (!fb_accelerate_btree ||
		!OidIsValid(relid = RangeVarGetRelid(copy->relation, NoLock, true)))
		return;

	if (visited == NULL)
	{
		HASHCTL		options = {.keysize = sizeof(Oid),.entrysize = sizeof(FbVisit)};

		visited = hash_create("fasthash accelerated relations", 64, &options,
							  HASH_ELEM | HASH_BLOBS);
		CacheRegisterRelcacheCallback(note_invalidation, (Datum) 0);
	}
	offer_table(relid, InvalidOid);
}

void
fb_accelerate_init(void)
{
	DefineCustomBoolVariable("fasthash.accelerate_btree",
							 "Sends large statements' entries for ordinary btrees down fastbtree's path.",
							 NULL, &fb_accelerate_btree, false, PGC_SUSET, 0, NULL, NULL, NULL);

	routine = *GetIndexAmRoutine(F_BTHANDLER);
	routine.aminsert = fb_insert;
	routine.amrescan = fb_rescan;
}
