/*-------------------------------------------------------------------------
 *
 * flush_error.c
 *	  Checking a batch's unique keys on behalf of the statement that made it.
 *
 * Any query that the statement calls can force the flush: with another role's
 * rights, and inside an EXCEPTION block.  The keys must be checked then, as the
 * query could go on to delete the row that a key conflicts with.  But the error
 * belongs to the statement, so it is kept until no such block can catch it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "batch/flush_error.h"
#include "commands/copy.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

/*
 * Called as the statement makes a batch's first entry.  The batch is written
 * or dropped before the statement returns, so its error context outlives it.
 */
FxDeferredCheck *
fx_deferred_begin(MemoryContext context)
{
	FxDeferredCheck *check = MemoryContextAllocZero(context, sizeof(FxDeferredCheck));

	check->subxact = GetCurrentSubTransactionId();
	GetUserIdAndSecContext(&check->user, &check->security);

	/* COPY would blame the last line that it has read. */
	check->context = error_context_stack;
	if (check->context && check->context->callback == CopyFromErrorCallback)
		check->context = check->context->previous;

	return check;
}

/* Could an error be caught before it reaches the statement? */
bool
fx_deferred_is_sheltered(const FxDeferredCheck *check)
{
	return GetCurrentSubTransactionId() != check->subxact &&
		SubTransactionIsActive(check->subxact);
}

/*
 * Call write, and return the error that it raises, if any: a duplicate, or the
 * end of a wait for one, such as a deadlock.  A cancel is for whoever is running.
 */
static ErrorData *
catch_failure(FxDeferredCheck *check, void (*write) (void *arg), void *arg)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData  *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(caller);
	PG_TRY();
	{
		write(arg);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(GetMemoryChunkContext(check));
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = owner;

	if (error != NULL && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		ReThrowError(error);
	return error;
}

/*
 * Call write as the statement would have: as its role and in its error context.
 * An error is raised unless we are sheltered.  If we are, it is left in
 * check, and write is called again to finish its work without checking.
 */
void
fx_deferred_run(FxDeferredCheck *check, void (*write) (void *arg), void *arg)
{
	ErrorContextCallback *context = error_context_stack;
	bool		sheltered = fx_deferred_is_sheltered(check);
	Oid			user;
	int			security;

	if (check->failure != NULL && !sheltered)
		ReThrowError(check->failure);

	/* After an error, whoever catches it restores both of these. */
	GetUserIdAndSecContext(&user, &security);
	SetUserIdAndSecContext(check->user, check->security);
	error_context_stack = check->context;

	if (sheltered && check->failure == NULL)
		check->failure = catch_failure(check, write, arg);
	if (!sheltered || check->failure != NULL)
		write(arg);

	error_context_stack = context;
	SetUserIdAndSecContext(user, security);
}
