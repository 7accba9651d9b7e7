/*-------------------------------------------------------------------------
 *
 * caller.h
 *	  Telling the executor's index scans from those of other callers.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_CALLER_H
#define FH_CALLER_H

#include "access/relscan.h"
#include "base/method.h"
#include "nodes/execnodes.h"

/* In a scan's first key.  The upper half of sk_flags is the access method's own. */
#define FH_SK_CALLER_RECHECKS	0x00010000

extern void fh_flag_executor_scans(PlanState *plan, const FxMethod *method);
extern void fh_check_scan_request(IndexScanDesc desc);

/* Is the scan's caller known to obey xs_recheck? */
static inline bool
fh_caller_rechecks(IndexScanDesc desc)
{
	return desc->numberOfKeys > 0 && (desc->keyData[0].sk_flags & FH_SK_CALLER_RECHECKS);
}

#endif							/* FH_CALLER_H */
