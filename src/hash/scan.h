/*-------------------------------------------------------------------------
 *
 * scan.h
 *	  Index and bitmap scans.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_SCAN_H
#define FH_SCAN_H

#include "access/genam.h"

/* Counts the calls of fh_begin_scan(). */
extern uint64 fh_scans_begun;

extern IndexScanDesc fh_begin_scan(Relation rel, int nkeys, int norderbys);
extern void fh_rescan(IndexScanDesc desc, ScanKey keys, int nkeys,
					  ScanKey orderbys, int norderbys);
extern bool fh_get_tuple(IndexScanDesc desc, ScanDirection direction);
extern int64 fh_get_bitmap(IndexScanDesc desc, TIDBitmap *bitmap);
extern void fh_end_scan(IndexScanDesc desc);

#endif							/* FH_SCAN_H */
