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

extern List *fx_stored_expressions(Relation index);
extern Oid	fx_key_type(Relation index, int column);
extern Oid	fx_key_equality(Relation index, int column);
extern const char *fx_obstacle_to_fasthash(Relation table, Relation old);
extern bool fx_is_subscribed(Oid table);
extern void fx_check_substitute(Relation table, Relation old, Relation new);
extern void fx_check_substitute_under(Relation parent, Relation old, Relation new);
extern void fx_refuse_substitute(Relation old, Relation new, int code,
								 const char *reason, const char *remedy);

#endif							/* FX_SUBSTITUTE_H */
