/*-------------------------------------------------------------------------
 *
 * rowtype.h
 *	  Changes to a row type whose values a fasthash index has hashed.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_ROWTYPE_H
#define FX_ROWTYPE_H

#include "access/attnum.h"
#include "utils/relcache.h"

extern void fx_check_added_field(Oid relation);
extern void fx_note_dropped_field(Oid relation, AttrNumber field);
extern void fx_check_dropped_fields(void);
extern void fx_forget_dropped_fields(void);
extern void fx_note_index_build(Relation index);

#endif							/* FX_ROWTYPE_H */
