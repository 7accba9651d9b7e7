/*-------------------------------------------------------------------------
 *
 * fastbtree.h
 *	  The fastbtree access method, as the server sees it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FASTBTREE_H
#define FASTBTREE_H

#include "base/method.h"

/* handler.c */
extern const FxMethod fb_method;

extern void fb_init(void);

/* planner.c */
extern List *fb_describe_index(PlannerInfo *root, IndexOptInfo *info, Relation index);
extern void fb_forget_models(void);
extern bool fb_family_overlaps_btree(Oid family);

#endif							/* FASTBTREE_H */
