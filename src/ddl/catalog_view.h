/*-------------------------------------------------------------------------
 *
 * catalog_view.h
 *	  Letting pg_upgrade restore the extension's view into pg_catalog.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_CATALOG_VIEW_H
#define FX_CATALOG_VIEW_H

#include "nodes/nodes.h"

extern void fx_allow_catalog_view(const Node *command);

#endif							/* FX_CATALOG_VIEW_H */
