/*-------------------------------------------------------------------------
 *
 * hooks.h
 *	  Seeing the commands that change a schema, and the indexes that they make.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_SCHEMA_HOOKS_H
#define FX_SCHEMA_HOOKS_H

extern void fx_schema_init(void);

#endif							/* FX_SCHEMA_HOOKS_H */
