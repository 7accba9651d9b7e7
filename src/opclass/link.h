/*-------------------------------------------------------------------------
 *
 * link.h
 *	  Which mirror belongs to a model, and keeping it beside that model.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_OPCLASS_LINK_H
#define FX_OPCLASS_LINK_H

#include "base/extension.h"
#include "base/method.h"
#include "catalog/objectaccess.h"
#include "opclass/catalog.h"

/* One of our methods, as this database has it. */
typedef struct FxMirrors
{
	const FxMethod *method;
	Oid			am;
	FxExtension extension;
} FxMirrors;

extern bool fx_find_mirrors(const FxMethod *method, FxMirrors *mirrors);
extern bool fx_lock_model(Oid family, FxOpObject *model);
extern bool fx_describe_mirror(const FxMirrors *mirrors, const FxOpObject *model, FxOpObject *mirror);
extern bool fx_find_mirror(const FxMirrors *mirrors, const FxOpObject *model, FxOpObject *mirror);
extern bool fx_has_only_members_of(Oid mirror, const FxOpObject *model, bool functions_too);
extern void fx_link_mirror(const FxMirrors *mirrors, const FxOpObject *model, const FxOpObject *mirror, int elevel);
extern void fx_link_all_mirrors(const FxMirrors *mirrors);
extern void fx_mirror_object_access(ObjectAccessType access, Oid catalog, Oid object);

#endif							/* FX_OPCLASS_LINK_H */
