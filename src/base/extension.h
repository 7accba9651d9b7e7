/*-------------------------------------------------------------------------
 *
 * extension.h
 *	  Finding the extension's own objects in the catalogs.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_EXTENSION_H
#define FX_EXTENSION_H

#include "nodes/pg_list.h"

typedef struct FxExtension
{
	Oid			oid;
	Oid			schema;
	Oid			owner;
	bool		before_1_2;		/* ALTER EXTENSION UPDATE is still to come */
} FxExtension;

extern bool fx_find_extension(FxExtension *extension);
extern List *fx_extension_functions(const char *name);

#endif							/* FX_EXTENSION_H */
