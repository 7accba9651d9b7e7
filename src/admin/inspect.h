/*-------------------------------------------------------------------------
 *
 * inspect.h
 *	  Opening an index for the verify and stats functions.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_INSPECT_H
#define FX_INSPECT_H

#include "base/method.h"
#include "base/role.h"

typedef struct FxInspection
{
	Relation	heap;
	Relation	index;
	FxSavedRole caller;
	bool		as_owner;		/* or else still as the caller */
} FxInspection;

extern void fx_inspection_open(FxInspection *inspection, Oid indexid, const FxMethod *method);
extern void fx_inspection_close(FxInspection *inspection);
extern void fx_inspection_begin(FxInspection *inspection, Oid indexid, const FxMethod *method);
extern void fx_inspection_end(FxInspection *inspection);

#endif							/* FX_INSPECT_H */
