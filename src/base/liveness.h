/*-------------------------------------------------------------------------
 *
 * liveness.h
 *	  Asking the table whether rows stand in the way of a unique key.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_LIVENESS_H
#define FX_LIVENESS_H

#include "access/tableam.h"

typedef enum FxLiveness
{
	FX_ROW_LIVE,				/* or being inserted, or being deleted by
								 * another */
	FX_ROW_GONE,				/* but some snapshot may still see it */
	FX_ROW_DEAD,				/* to everybody */
	FX_ROW_NOT_FETCHED			/* the limit has been reached */
} FxLiveness;

/* For the fetches under one lock of an index page.  Set the first two; the rest is zero. */
typedef struct FxLivenessCheck
{
	Relation	heap;
	int			fetches_left;
	IndexFetchTableData *fetch;
	TupleTableSlot *slot;
} FxLivenessCheck;

extern FxLiveness fx_check_liveness(FxLivenessCheck *check, ItemPointerData tid);
extern void fx_end_liveness_check(FxLivenessCheck *check);

#endif							/* FX_LIVENESS_H */
