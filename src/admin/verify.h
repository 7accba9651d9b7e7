/*-------------------------------------------------------------------------
 *
 * verify.h
 *	  Verifying an index of either method.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_VERIFY_H
#define FX_VERIFY_H

#include "base/method.h"

/* What to check besides the index's own pages. */
typedef struct FxVerifyOptions
{
	bool		heapallindexed; /* that it has each row of the table */
	bool		checkunique;	/* that no two rows have one key */
} FxVerifyOptions;

extern void fx_check_verify_privilege(const FxMethod *method);
extern void fx_verify_index(Oid indexid, const FxMethod *method, const FxVerifyOptions *options);

#endif							/* FX_VERIFY_H */
