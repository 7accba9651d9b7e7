/*-------------------------------------------------------------------------
 *
 * upsert.h
 *	  INSERT ... ON CONFLICT on servers that expect unique indexes to be btrees.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_UPSERT_H
#define FX_UPSERT_H

#include "nodes/execnodes.h"

extern void fx_upsert_prepare(ModifyTableState *node);

#endif							/* FX_UPSERT_H */
