/*-------------------------------------------------------------------------
 *
 * report.h
 *	  What a statement has done with each index, for EXPLAIN and debug messages.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_REPORT_H
#define FX_REPORT_H

#include "batch/facts.h"

/* Made when the policy is first asked about an index. */
typedef struct FxReport
{
	Oid			index;
	const IndexInfo *batched_for;	/* the first that batches it, or NULL */
	const FxState *state;
	FxFlushTotals before;
} FxReport;

extern void fx_report_decision(const FxWrite *write, bool batched);
extern FxReport *fx_find_report(const FxStatement *statement, Oid index);
extern FxFlushTotals fx_report_totals(const FxReport *report);

#endif							/* FX_REPORT_H */
