/*-------------------------------------------------------------------------
 *
 * planner.c
 *	  What the planner is told about fasthash indexes.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/pg_am.h"
#include "hash/handler.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

static get_relation_info_hook_type next_relation_info;

static bool
names_every_column(const IndexPath *path)
{
	int			columns = 0;
	ListCell   *cell;

	/* The clauses are in the order of their columns. */
	foreach(cell, path->indexclauses)
	{
		const IndexClause *clause = lfirst_node(IndexClause, cell);
		const Expr *test = clause->rinfo->clause;

		if (clause->indexcol == columns &&
			!(IsA(test, NullTest) && ((const NullTest *) test)->nulltesttype == IS_NOT_NULL))
			columns++;
	}
	return columns == path->indexinfo->nkeycolumns;
}

/* A scan that lacks a column looks up every hash, and fetches every row. */
static void
cost_whole_index(PlannerInfo *root, IndexPath *path, double loops, Cost *startup,
				 Cost *total, Selectivity *selectivity, double *correlation,
				 double *pages)
{
	const IndexOptInfo *index = path->indexinfo;

	/* Charged up front, since a LIMIT cannot hope to find its rows early. */
	*startup = *total = index->pages * random_page_cost +
		index->tuples * (cpu_index_tuple_cost + cpu_tuple_cost);
	*selectivity = index->rel->tuples > 0 ? Min(index->tuples / index->rel->tuples, 1) : 1;
	*correlation = 0;
	*pages = index->pages;
}

void
fh_cost_estimate(PlannerInfo *root, IndexPath *path, double loops, Cost *startup,
				 Cost *total, Selectivity *selectivity, double *correlation,
				 double *pages)
{
	GenericCosts costs = {0};
	double		comparisons;

	if (!names_every_column(path))
	{
		cost_whole_index(root, path, loops, startup, total, selectivity,
						 correlation, pages);
		return;
	}

	genericcostestimate(root, path, loops, &costs);

	/*
	 * There is no descent to add.  The generic estimate runs the operators on
	 * each entry, where we compare hashes many at a time: charge half.
	 */
	comparisons = costs.numIndexTuples * costs.num_sa_scans * list_length(path->indexclauses);

	*startup = costs.indexStartupCost;
	*total = costs.indexTotalCost - comparisons * cpu_operator_cost / 2;
	*selectivity = costs.indexSelectivity;
	*correlation = costs.indexCorrelation;
	*pages = costs.numIndexPages;
}

/*
 * The planner proves a join's side unique by the btree operator families of an
 * index.  Describe a unique index once more in those terms, as one that cannot
 * be scanned.  Returns NULL if a column's equality has no such family.
 */
static IndexOptInfo *
make_unique_twin(const IndexOptInfo *index)
{
	IndexOptInfo *twin = makeNode(IndexOptInfo);

	*twin = *index;
	twin->opfamily = palloc(index->nkeycolumns * sizeof(Oid));
	twin->amhasgettuple = false;
	twin->amhasgetbitmap = false;
	twin->amcostestimate = cost_whole_index;

	for (int i = 0; i < index->nkeycolumns; i++)
	{
		Oid			type = index->opcintype[i];
		List	   *families = get_mergejoin_opfamilies(get_opfamily_member(index->opfamily[i],
																			type, type,
																			FX_EQUAL_STRATEGY));

		if (families == NIL)
			return NULL;
		twin->opfamily[i] = linitial_oid(families);
	}
	return twin;
}

static bool
is_fasthash(const IndexOptInfo *index)
{
	/* A partitioned index is described without its method's functions. */
	if (index->amcostestimate == NULL && index->relam != BTREE_AM_OID)
		return GetIndexAmRoutineByAmId(index->relam, false)->amcostestimate == fh_cost_estimate;
	return index->amcostestimate == fh_cost_estimate;
}

static void
add_unique_twins(PlannerInfo *root, Oid relid, bool inherited, RelOptInfo *rel)
{
	int			count;

	if (next_relation_info)
		next_relation_info(root, relid, inherited, rel);

	/* Only a query with more than one relation has joins to prove things of. */
	count = list_length(root->parse->rtable) > 1 ? list_length(rel->indexlist) : 0;
	for (int i = 0; i < count; i++)
	{
		const IndexOptInfo *index = list_nth(rel->indexlist, i);
		IndexOptInfo *twin;

		if (index->unique && is_fasthash(index) &&
			(twin = make_unique_twin(index)) != NULL)
			rel->indexlist = lappend(rel->indexlist, twin);
	}
}

void
fh_planner_init(void)
{
	next_relation_info = get_relation_info_hook;
	get_relation_info_hook = add_unique_twins;
}
