/*-------------------------------------------------------------------------
 *
 * uniqueness.h
 *	  Verifying that a unique index's table has no key twice.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_UNIQUENESS_H
#define FX_UNIQUENESS_H

#include "utils/relcache.h"

extern void fx_verify_uniqueness(Relation heap, Relation index);

#endif							/* FX_UNIQUENESS_H */
