/*-------------------------------------------------------------------------
 *
 * as_btree.h
 *	  Presenting an index to core as one of btree's own.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_AS_BTREE_H
#define FB_AS_BTREE_H

#include "catalog/pg_am.h"
#include "utils/rel.h"

typedef void (*FbBtreeCall) (Relation btree, void *arg);

extern bool fb_server_asserts;

extern void fb_as_btree_init(void);
extern void fb_call_as_btree(Relation index, FbBtreeCall call, void *arg);

/* Would one of the server's assertions fail if core inserted into the index? */
static inline bool
fb_must_call_as_btree(Relation index)
{
	return unlikely(fb_server_asserts) && index->rd_rel->relam != BTREE_AM_OID;
}

#endif							/* FB_AS_BTREE_H */
