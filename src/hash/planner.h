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

extern void fh_planner_init(const FxMethod *method);
extern void fh_cost_estimate(PlannerInfo *root, IndexPath *path, double loops,
							 Cost *startup, Cost *total, Selectivity *selectivity,
							 double *correlation, double *pages);

#endif							/* FH_PLANNER_H */
