/*-------------------------------------------------------------------------
 *
 * disguise.h
 *	  Presenting an index to core as one of btree's own.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_DISGUISE_H
#define FB_DISGUISE_H

#include "catalog/pg_am.h"
#include "utils/rel.h"

typedef void (*FbDisguisedCall) (Relation btree, void *arg);

extern bool fb_server_asserts;

extern void fb_disguise_init(void);
extern void fb_call_in_disguise(Relation index, FbDisguisedCall call, void *arg);

/* Would one of the server's assertions fail if core inserted into the index? */
static inline bool
fb_inserts_need_disguise(Relation index)
{
	return unlikely(fb_server_asserts) && index->rd_rel->relam != BTREE_AM_OID;
}

#endif							/* FB_DISGUISE_H */
