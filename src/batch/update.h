/*-------------------------------------------------------------------------
 *
 * update.h
 *	  What an UPDATE can do to the key of a unique index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_UPDATE_H
#define FX_UPDATE_H

#include "nodes/execnodes.h"
#include "utils/rel.h"

extern Bitmapset *fx_key_columns(const IndexInfo *info);
extern Bitmapset *fx_partition_columns(Relation table);
extern bool fx_update_assigns(ResultRelInfo *target, EState *estate, const Bitmapset *columns);
extern bool fx_every_update_assigns(Relation table, bool upsert, const Bitmapset *columns);
extern bool fx_triggers_kept_columns(const ResultRelInfo *target, const EState *estate,
									 const Bitmapset *columns);

/* Can a trigger change a row that is being updated?  The indexUnchanged hint ignores that. */
static inline bool
fx_has_before_update_trigger(Relation table)
{
	return table->trigdesc != NULL && table->trigdesc->trig_update_before_row;
}

#endif							/* FX_UPDATE_H */
