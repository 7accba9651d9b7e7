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

/* Do for a unique index what BuildSpeculativeIndexInfo() does for a btree. */
typedef void (*FxDescribeKeys) (Relation index, IndexInfo *info);

extern void fx_open_indexes_for_upsert(ModifyTableState *node, FxDescribeKeys describe);

#endif							/* FX_UPSERT_H */
