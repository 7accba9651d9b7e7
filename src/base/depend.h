/*-------------------------------------------------------------------------
 *
 * depend.h
 *	  Following dependencies between objects.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_DEPEND_H
#define FX_DEPEND_H

#include "catalog/dependency.h"

extern List *fx_dependents_of(Oid catalog, Oid object, Oid dependent_catalog, DependencyType type);
extern Oid	fx_referenced_by(Oid catalog, Oid object, Oid referenced_catalog, DependencyType type);

#endif							/* FX_DEPEND_H */
