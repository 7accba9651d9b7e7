/*-------------------------------------------------------------------------
 *
 * triggers.h
 *	  Whether an insert can fire an AFTER trigger of the user's.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_TRIGGERS_H
#define FX_TRIGGERS_H

#include "utils/relcache.h"

extern bool fx_has_after_insert_trigger(Relation table);
extern void fx_forget_triggers(Oid relid);

#endif							/* FX_TRIGGERS_H */
