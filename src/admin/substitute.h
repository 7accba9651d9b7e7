/*-------------------------------------------------------------------------
 *
 * substitute.h
 *	  Whether one index can stand in for another.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_SUBSTITUTE_H
#define FX_SUBSTITUTE_H

#include "utils/relcache.h"

extern void fx_check_substitute(Relation table, Relation old, Relation new);
extern void fx_check_substitute_under(Relation parent, Relation old, Relation new);
extern void fx_refuse_substitute(Relation old, Relation new, int code,
								 const char *reason, const char *remedy);

#endif							/* FX_SUBSTITUTE_H */
