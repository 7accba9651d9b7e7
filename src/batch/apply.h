/*-------------------------------------------------------------------------
 *
 * apply.h
 *	  Taking one batch's entries to their index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_APPLY_H
#define FX_APPLY_H

#include "batch/batch.h"

/* The error that fails a statement, and the entry that caused it. */
typedef struct FxFailure
{
	ErrorData  *error;			/* NULL if there is none */
	uint64		row;
	Oid			index;
} FxFailure;

extern FxFailure fx_apply_batch(FxBatch *batch, bool check_keys, bool may_catch);
extern void fx_check_earlier_rows(FxBatch *batch, FxFailure *failure);

#endif							/* FX_APPLY_H */
