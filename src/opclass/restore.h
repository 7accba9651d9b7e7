/*-------------------------------------------------------------------------
 *
 * restore.h
 *	  Restoring mirrors into a database that has them already.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_RESTORE_H
#define FX_RESTORE_H

#include "nodes/nodes.h"

extern Node *fx_without_existing_mirrors(Node *command);

#endif							/* FX_RESTORE_H */
