/*-------------------------------------------------------------------------
 *
 * planner.c
 *	  Letting each method redescribe its indexes to the planner.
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
#include "base/state.h"
#include "utils/lsyscache.h"

/*
 * The amcostestimate of a description that cannot be scanned.  The planner
 * costs a path before it finds that out.
 */
static void
cost_nothing(PlannerInfo *root, IndexPath *path, double loops, Cost *startup,
			 Cost *total, Selectivity *selectivity, double *correlation,
			 double *pages)
{
	*startup = *total = *correlation = *pages = 0;
	*selectivity = 1;
}

/*
 * Return a copy of info from which the planner can make no path.  The caller
 * fills in its opfamily.
 */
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
	IndexOptInfo *unique;

	if (!info->unique || list_length(root->parse->rtable) < 2)
		return NIL;

	unique = fx_copy_without_scans(info);
	unique->sortopfamily = NULL;
	for (int i = 0; i < info->nkeycolumns; i++)
	{
		Oid			type = index->rd_opcintype[i];
		Oid			equal = get_opfamily_member(index->rd_opfamily[i], type, type,
												FX_EQUAL_STRATEGY);
		List	   *families = get_mergejoin_opfamilies(equal);

		if (families == NIL)
			return NIL;
		unique->opfamily[i] = linitial_oid(families);
	}
	return list_make1(unique);
}

/*
 * If the index is ours, have its method amend info, and append any further
 * descriptions to *added.  Returns false if the planner must not rely on the index.
 */
static bool
describe_index(PlannerInfo *root, IndexOptInfo *info, List **added)
{
	/* The planner holds a lock already. */
	Relation	index = index_open(info->indexoid, NoLock);
	const FxMethod *method = fx_method_of(index);
	bool		usable = method == NULL || fx_is_sound(index, fx_state_get(index, method));

	if (method != NULL && usable)
		*added = list_concat(*added, method->describe(root, info, index));
	index_close(index, NoLock);

	return usable;
}

/* Have each method describe its indexes of a table that the planner has just read. */
void
fx_describe_indexes(PlannerInfo *root, RelOptInfo *rel)
{
	List	   *added = NIL;
	ListCell   *cell;

	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *info = lfirst_node(IndexOptInfo, cell);

		if (info->relam >= FirstNormalObjectId && !info->hypothetical && !describe_index(root, info, &added))
			rel->indexlist = foreach_delete_current(rel->indexlist, cell);
	}
	if (added != NIL)
		rel->indexlist = list_concat(rel->indexlist, added);
}
