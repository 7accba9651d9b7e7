/*-------------------------------------------------------------------------
 *
 * ahead.h
 *	  Reading ahead for a scan that looks up a list of hashes.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_SCAN_AHEAD_H
#define FH_SCAN_AHEAD_H

#include "hash/storage/index.h"

typedef struct FhScanAhead FhScanAhead;

extern FhScanAhead *fh_scan_ahead_begin(IndexScanDesc desc, FhIndex *index, const uint32 *hashes, int count,
										MemoryContext context);
extern void fh_scan_look_ahead(FhScanAhead *ahead, int position);

#endif							/* FH_SCAN_AHEAD_H */
