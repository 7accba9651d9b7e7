/*-------------------------------------------------------------------------
 *
 * managed.h
 *	  Tables whose indexes another extension manages.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_MANAGED_H
#define FX_MANAGED_H

#include "utils/relcache.h"

extern const char *fx_managing_extension(Relation table);
extern Oid	fx_hypertable_of_chunk(Oid table);

#endif							/* FX_MANAGED_H */
