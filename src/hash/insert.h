/*-------------------------------------------------------------------------
 *
 * insert.h
 *	  Inserting one row's entry, or a statement's batch of them.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_INSERT_H
#define FH_INSERT_H

#include "access/genam.h"
#include "nodes/execnodes.h"

extern bool fh_insert(Relation rel, Datum *values, bool *isnull, ItemPointer tid,
					  Relation heap, IndexUniqueCheck check, bool unchanged,
					  IndexInfo *info);

#endif							/* FH_INSERT_H */
