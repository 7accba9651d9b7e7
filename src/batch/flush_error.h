/*-------------------------------------------------------------------------
 *
 * flush_error.h
 *	  Checking a batch's unique keys on behalf of the statement that made it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_DEFERRED_H
#define FX_DEFERRED_H

/* Who made a unique index's batch, and what has been found out about it. */
typedef struct FxDeferredCheck
{
	SubTransactionId subxact;
	Oid			user;
	int			security;
	ErrorContextCallback *context;
	ErrorData  *failure;		/* caught, and yet to be raised */
} FxDeferredCheck;

extern FxDeferredCheck *fx_deferred_begin(MemoryContext context);
extern bool fx_deferred_is_sheltered(const FxDeferredCheck *check);
extern void fx_deferred_run(FxDeferredCheck *check, void (*write) (void *arg),
							void *arg);

#endif							/* FX_DEFERRED_H */
