/*-------------------------------------------------------------------------
 *
 * planner.h
 *	  The planner hook, which lets each method redescribe its indexes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_PLANNER_H
#define FX_PLANNER_H

#include "base/method.h"
#include "nodes/pathnodes.h"

/*
 * Amend info, the planner's description of index.  Returns further descriptions
 * of it to add to its table's.  The index may be a partitioned one.
 */
typedef List *(*FxDescribe) (PlannerInfo *root, IndexOptInfo *info, Relation index);

extern void fx_planner_register(const FxMethod *method, FxDescribe describe);
extern IndexOptInfo *fx_copy_without_scans(const IndexOptInfo *info);
extern List *fx_describe_uniqueness(PlannerInfo *root, const IndexOptInfo *info,
									Relation index);

#endif							/* FX_PLANNER_H */
