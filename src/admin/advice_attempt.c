/*-------------------------------------------------------------------------
 *
 * advice_attempt.c
 *	  Reading something that may fail, or take locks, without harm to the whole call.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "admin/advice_attempt.h"
#include "utils/resowner.h"

/* Is an error about the session, and not about what was being read? */
static bool
ends_call(int code)
{
	return ERRCODE_TO_CATEGORY(code) == ERRCODE_OPERATOR_INTERVENTION ||
		ERRCODE_TO_CATEGORY(code) == ERRCODE_TRANSACTION_ROLLBACK || code == ERRCODE_LOCK_NOT_AVAILABLE;
}

/*
 * Call a function, in the caller's memory, and return whether it succeeded.  Its
 * subtransaction is rolled back either way, which releases the locks that it took.
 * A cancellation or a timeout is raised again.
 */
bool
fx_attempt_read(void (*reader) (void *), void *argument)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData  *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		reader(argument);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;

	if (error != NULL && ends_call(error->sqlerrcode))
		ReThrowError(error);
	return error == NULL;
}
