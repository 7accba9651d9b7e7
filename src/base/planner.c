/*-------------------------------------------------------------------------
 *
 * planner.c
 *	  The planner hook, which lets each method redescribe its indexes.
 *
 * The planner knows core's methods by their OIDs and by those of their operator
 * families.  A plan names only the index and its operators, so we are free to
 * describe an index in those terms, and more than once.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/transam.h"
#include "base/planner.h"
#include "optimizer/plancat.h"
#include "utils/lsyscache.h"

typedef struct FxDescriber
{
	const FxMethod *method;
	FxDescribe	describe;
} FxDescriber;

static FxDescriber describers[FX_MAX_METHODS];
static int	ndescribers;
static get_relation_info_hook_type next_relation_info;

/* The planner costs a path before it finds that the index cannot be scanned. */
static void
cost_nothing(PlannerInfo *root, IndexPath *path, double loops, Cost *startup,
			 Cost *total, Selectivity *selectivity, double *correlation,
			 double *pages)
{
	*startup = *total = *correlation = *pages = 0;
	*selectivity = 1;
}

/* Return a copy of info that gives no path, with opfamily for the caller to fill. */
IndexOptInfo *
fx_copy_without_scans(const IndexOptInfo *info)
{
	IndexOptInfo *copy = makeNode(IndexOptInfo);

	*copy = *info;
	copy->opfamily = palloc(info->nkeycolumns * sizeof(Oid));
	copy->amoptionalkey = false;
	copy->amsearchnulls = false;
	copy->amhasgettuple = false;
	copy->amhasgetbitmap = false;
	copy->amcanparallel = false;
	copy->amcostestimate = cost_nothing;

	return copy;
}

/*
 * The planner proves a join's side unique by the btree operator families of an
 * index.  Return a list of one description in those terms, or NIL if the index
 * proves nothing or a column's equality has no such family.
 */
List *
fx_describe_uniqueness(PlannerInfo *root, const IndexOptInfo *info, Relation index)
{
	IndexOptInfo *twin;

	if (!info->unique || list_length(root->parse->rtable) < 2)
		return NIL;

	twin = fx_copy_without_scans(info);
	twin->sortopfamily = NULL;
	for (int i = 0; i < info->nkeycolumns; i++)
	{
		Oid			type = index->rd_opcintype[i];
		Oid			equal = get_opfamily_member(index->rd_opfamily[i], type, type,
												FX_EQUAL_STRATEGY);
		List	   *families = get_mergejoin_opfamilies(equal);

		if (families == NIL)
			return NIL;
		twin->opfamily[i] = linitial_oid(families);
	}
	return list_make1(twin);
}

static List *
describe_index(PlannerInfo *root, IndexOptInfo *info)
{
	/* The planner holds a lock already. */
	Relation	index = index_open(info->indexoid, NoLock);
	const FxMethod *method = fx_method_of(index);
	List	   *added = NIL;

	for (int i = 0; i < ndescribers; i++)
	{
		if (describers[i].method == method)
			added = describers[i].describe(root, info, index);
	}
	index_close(index, NoLock);

	return added;
}

static void
relation_info(PlannerInfo *root, Oid relid, bool inherited, RelOptInfo *rel)
{
	List	   *added = NIL;
	ListCell   *cell;

	if (next_relation_info)
		next_relation_info(root, relid, inherited, rel);

	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *info = lfirst_node(IndexOptInfo, cell);

		if (info->relam >= FirstNormalObjectId && !info->hypothetical)
			added = list_concat(added, describe_index(root, info));
	}
	if (added != NIL)
		rel->indexlist = list_concat(rel->indexlist, added);
}

/* Have describe called for each index of method that the planner considers. */
void
fx_planner_register(const FxMethod *method, FxDescribe describe)
{
	Assert(ndescribers < FX_MAX_METHODS);

	if (ndescribers == 0)
	{
		next_relation_info = get_relation_info_hook;
		get_relation_info_hook = relation_info;
	}
	describers[ndescribers].method = method;
	describers[ndescribers++].describe = describe;
}
