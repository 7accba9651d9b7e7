/*-------------------------------------------------------------------------
 *
 * rowshape.h
 *	  The shape of the row types that a fasthash index hashes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_ROWSHAPE_H
#define FX_ROWSHAPE_H

#include "catalog/pg_type.h"
#include "utils/relcache.h"

extern uint64 fx_lock_row_shape(Relation index);
extern void fx_check_row_shape(Relation index, uint64 shape, uint64 *checked_at);

/* Does a class with this input type hash the parts of any row, array or range? */
static inline bool
fx_class_hashes_parts(Oid input)
{
	return input == RECORDOID || (IsPolymorphicType(input) && input != ANYENUMOID);
}

#endif							/* FX_ROWSHAPE_H */
