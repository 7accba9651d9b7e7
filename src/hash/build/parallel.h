/*-------------------------------------------------------------------------
 *
 * parallel.h
 *	  Sharing a build's table scan with parallel workers.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_PARALLEL_H
#define FH_PARALLEL_H

#include "hash/build/spool.h"
#include "hash/format/key.h"
#include "nodes/execnodes.h"

extern double fh_scan_table_in_parallel(Relation heap, Relation index,
										IndexInfo *info, FhHashing hashing,
										FhSpool *spool);

#endif							/* FH_PARALLEL_H */
