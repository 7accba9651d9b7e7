/*-------------------------------------------------------------------------
 *
 * insert.h
 *	  Routing each new entry to the batch, the insert cache or core.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_INSERT_H
#define FB_INSERT_H

#include "access/genam.h"
#include "nodes/execnodes.h"

/* The setting fasthash.accelerate_btree. */
extern bool fb_accelerate_btree;

extern bool fb_insert(Relation index, Datum *values, bool *isnull,
					  ItemPointer tid, Relation heap, IndexUniqueCheck check,
					  bool unchanged, IndexInfo *info);
extern bool fb_has_old_format(Relation index);
extern void fb_count_missed_row(Relation index, Relation heap, IndexInfo *info);
extern void fb_rescan(IndexScanDesc scan, ScanKey keys, int nkeys,
					  ScanKey orderbys, int norderbys);

#endif							/* FB_INSERT_H */
