/*-------------------------------------------------------------------------
 *
 * planner.c
 *	  What the planner is told about fasthash indexes.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include <math.h>

#include "base/planner.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "hash/planner.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

/* Combining or comparing two hashes, which calls no function. */
#define HASH_STEP_COST	(cpu_operator_cost / 10)

/* Does the path have an equality or IS NULL condition for each key column? */
static bool
names_every_column(const IndexPath *path)
{
	int			columns = 0;
	ListCell   *cell;

	/* The clauses are in the order of their columns. */
	foreach(cell, path->indexclauses)
	{
		const IndexClause *clause = lfirst_node(IndexClause, cell);
		const Expr *test = linitial_node(RestrictInfo, clause->indexquals)->clause;

		if (clause->indexcol == columns &&
			!(IsA(test, NullTest) && ((const NullTest *) test)->nulltesttype == IS_NOT_NULL))
			columns++;
	}
	return columns == path->indexinfo->nkeycolumns;
}

/* Cost a scan that lacks a column.  It looks up every hash, and fetches every row. */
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

/* The correlation of the first column with the order of the table, or 0. */
static double
column_correlation(PlannerInfo *root, const IndexOptInfo *index)
{
	Expr	   *column = linitial_node(TargetEntry, index->indextlist)->expr;
	VariableStatData variable;
	AttStatsSlot slot;
	double		correlation = 0;

	examine_variable(root, (Node *) column, (int) index->rel->relid, &variable);
	if (HeapTupleIsValid(variable.statsTuple) &&
		get_attstatsslot(&slot, variable.statsTuple, STATISTIC_KIND_CORRELATION,
						 InvalidOid, ATTSTATSSLOT_NUMBERS))
	{
		correlation = slot.numbers[0];
		free_attstatsslot(&slot);
	}
	ReleaseVariableStats(variable);

	return correlation;
}

/*
 * Return the correlation to report for a scan.  The rows of one key lie
 * together if the column follows the table's order, just as for a btree.  Like
 * btree, we take three quarters of it for an index of several columns.
 */
static double
scan_correlation(PlannerInfo *root, const IndexOptInfo *index, const GenericCosts *costs)
{
	double		correlation;

	if (costs->numIndexTuples <= 1)
		return 0;

	correlation = column_correlation(root, index) * (index->nkeycolumns > 1 ? 0.75 : 1);

	/*
	 * The keys of an array come in no useful order, so each one's first row
	 * is a random read.  The planner squares what we return.
	 */
	if (costs->num_sa_scans > 1)
		correlation *= sqrt(1 - 1 / costs->numIndexTuples);
	return correlation;
}

/*
 * Add the cost of hashing each combination of the arrays' elements, and of
 * sorting the hashes in passes that fit in work_mem.  No row comes before the
 * first pass is sorted.
 */
static void
add_array_passes(double combinations, Cost *startup, Cost *total)
{
	double		share = Min(combinations, work_mem * 1024.0 / sizeof(uint32));
	Cost		each = (1 + log2(share)) * HASH_STEP_COST;

	*startup += share * each;
	*total += combinations * each;
}

/* amcostestimate: estimate the cost of an index path. */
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
	*correlation = scan_correlation(root, path->indexinfo, &costs);
	*pages = costs.numIndexPages;

	if (costs.num_sa_scans > 1)
		add_array_passes(costs.num_sa_scans, startup, total);
}

/*
 * FxMethod.describe: amend the planner's description of an index.  Returns a
 * second description if the index proves uniqueness, and otherwise NIL.
 */
List *
fh_describe_index(PlannerInfo *root, IndexOptInfo *info, Relation index)
{
	/* PostgreSQL 15 matches "WHERE flag" only to the families of core. */
	for (int i = 0; i < info->nkeycolumns; i++)
	{
		if (info->opcintype[i] == BOOLOID &&
			op_in_opfamily(BooleanEqualOperator, info->opfamily[i]))
			info->opfamily[i] = BOOL_HASH_FAM_OID;
	}
	return fx_describe_uniqueness(root, info, index);
}
