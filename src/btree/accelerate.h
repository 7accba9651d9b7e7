/*-------------------------------------------------------------------------
 *
 * accelerate.h
 *	  Pointing ordinary btrees at our insert path.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_ACCELERATE_H
#define FB_ACCELERATE_H

#include "batch/obstacle.h"
#include "nodes/execnodes.h"
#include "nodes/parsenodes.h"

extern void fb_accelerate_init(void);
extern FxObstacle fb_obstacle_to_accelerating(Relation heap, Relation index);
extern void fb_forget_redirection(Oid relid);
extern void fb_accelerate_node(ModifyTableState *node);
extern void fb_accelerate_targets(const EState *estate);
extern void fb_accelerate_copy(Oid relid);

#endif							/* FB_ACCELERATE_H */
