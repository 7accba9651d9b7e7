/*-------------------------------------------------------------------------
 *
 * sweep.h
 *	  Finding a partial key's rows in the table, for logical replication.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_SWEEP_H
#define FH_SWEEP_H

#include "access/genam.h"

typedef struct FhSweep FhSweep;

extern bool fh_sweep_can_serve(IndexScanDesc desc);
extern FhSweep *fh_sweep_begin(IndexScanDesc desc);
extern bool fh_sweep_next(FhSweep *sweep, ItemPointer tid);
extern void fh_sweep_end(FhSweep *sweep);

#endif							/* FH_SWEEP_H */
