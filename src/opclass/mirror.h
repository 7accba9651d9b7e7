/*-------------------------------------------------------------------------
 *
 * mirror.h
 *	  Copying btree's and hash's operator classes for our methods.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_MIRROR_H
#define FX_MIRROR_H

#include "opclass/link.h"

/* A family, a class or a loose member that mirroring has created. */
typedef struct FxAddition
{
	FxOpObject	object;			/* for a member, its family */
	const FxOpMember *member;	/* or NULL */
} FxAddition;

extern List *fx_mirror_family(const FxMirrors *mirrors, Oid family, bool core_only);
extern void fx_mirror_class(const FxMethod *method, Oid class);

#endif							/* FX_MIRROR_H */
