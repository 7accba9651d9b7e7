/*-------------------------------------------------------------------------
 *
 * planner.h
 *	  What the planner is told about fasthash indexes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_PLANNER_H
#define FH_PLANNER_H

#include "base/method.h"
#include "nodes/pathnodes.h"

extern List *fh_describe_index(PlannerInfo *root, IndexOptInfo *info, Relation index);
extern void fh_cost_estimate(PlannerInfo *root, IndexPath *path, double loops,
							 Cost *startup, Cost *total, Selectivity *selectivity,
							 double *correlation, double *pages);

#endif							/* FH_PLANNER_H */
