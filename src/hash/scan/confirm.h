/*-------------------------------------------------------------------------
 *
 * confirm.h
 *	  Checking an index scan's rows against its keys.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_CONFIRM_H
#define FH_CONFIRM_H

#include "hash/rows/row.h"
#include "hash/scan/probe.h"

typedef struct FhConfirmer FhConfirmer;

extern FhConfirmer *fh_confirm_begin(const FhProbes *probes);
extern FhRowStatus fh_confirm_row(FhConfirmer *confirmer, FhTid tid);
extern void fh_confirm_end(FhConfirmer *confirmer);

#endif							/* FH_CONFIRM_H */
