/*-------------------------------------------------------------------------
 *
 * fastbtree.h
 *	  Declarations shared by the files of the fastbtree access method.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FASTBTREE_H
#define FASTBTREE_H

#include "common/method.h"

/* handler.c */
extern const FxMethod fb_method;

extern void fb_init(void);

#endif							/* FASTBTREE_H */
