/*-------------------------------------------------------------------------
 *
 * planner.h
 *	  Letting each method redescribe its indexes to the planner.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_PLANNER_H
#define FX_PLANNER_H

#include "base/method.h"
#include "nodes/pathnodes.h"

extern void fx_describe_indexes(PlannerInfo *root, RelOptInfo *rel);
extern IndexOptInfo *fx_copy_without_scans(const IndexOptInfo *info);
extern List *fx_describe_uniqueness(PlannerInfo *root, const IndexOptInfo *info,
									Relation index);

#endif							/* FX_PLANNER_H */
