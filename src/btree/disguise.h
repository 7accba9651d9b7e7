/*-------------------------------------------------------------------------
 *
 * disguise.h
 *	  Presenting an index to core as one of btree's own.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_DISGUISE_H
#define FB_DISGUISE_H

#include "access/nbtree.h"
#include "utils/rel.h"

typedef struct FbDisguise
{
	RelationData relation;
	FormData_pg_class form;
	BTOptions	options;
} FbDisguise;

extern Relation fb_disguise_begin(FbDisguise *disguise, Relation index);
extern void fb_disguise_end(FbDisguise *disguise);

#endif							/* FB_DISGUISE_H */
