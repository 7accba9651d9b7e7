/*-------------------------------------------------------------------------
 *
 * hooks.h
 *	  The executor and utility hooks that begin and end batches.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_HOOKS_H
#define FX_HOOKS_H

extern void fx_hooks_init(void);

#endif							/* FX_HOOKS_H */
