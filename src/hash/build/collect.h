/*-------------------------------------------------------------------------
 *
 * collect.h
 *	  Building an index: making entries of the table's rows.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_COLLECT_H
#define FH_COLLECT_H

#include "access/tableam.h"
#include "hash/format/entry.h"
#include "hash/format/key.h"
#include "nodes/execnodes.h"

/* Takes the entries of a table scan, several at a time. */
typedef void (*FhEntrySink) (void *arg, const FhEntry *entries, int count);

extern double fh_scan_table(Relation heap, Relation index, IndexInfo *info,
							FhHashing hashing, TableScanDesc scan, FhEntrySink sink,
							void *sink_arg);

#endif							/* FH_COLLECT_H */
