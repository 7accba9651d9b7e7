/*-------------------------------------------------------------------------
 *
 * flush_error.c
 *	  Errors of a flush that are kept for the statement they belong to.
 *
 * A function can force a flush inside an EXCEPTION block.  Keys must be checked
 * then, as its query could go on to delete the row that one conflicts with.  But
 * with a btree, the statement would have failed before it called the function.
 * So the error is kept until no such block can catch it.  It is raised at the
 * statement's next entry, next query or end, and at the latest before commit.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "batch/flush_error.h"
#include "batch/owner.h"
#include "utils/memutils.h"

typedef struct FxKeptError
{
	struct FxKeptError *next;
	SubTransactionId subxact;	/* the statement's */
	ErrorData  *error;
} FxKeptError;

FxKeptError *fx_kept_errors;

/*
 * Is this the verdict on a row: a duplicate, the failure of a wait for one, or a
 * serialization failure?  Any other error is for whoever is running, and the
 * flush resumes later.
 */
bool
fx_error_fails_statement(const ErrorData *error)
{
	return error->sqlerrcode == ERRCODE_UNIQUE_VIOLATION ||
		error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ||
		ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_TRANSACTION_ROLLBACK;
}

/* Raise an error for the statement that runs in subxact: now if we can, or else later. */
void
fx_fail_statement(SubTransactionId subxact, ErrorData *error)
{
	FxKeptError *kept;

	if (!fx_in_inner_subxact(subxact))
		ReThrowError(error);

	kept = MemoryContextAlloc(TopTransactionContext, sizeof(FxKeptError));
	kept->next = fx_kept_errors;
	kept->subxact = subxact;
	kept->error = error;
	fx_kept_errors = kept;
}

/* Is an error kept for the statement that runs in subxact? */
bool
fx_statement_has_failed(SubTransactionId subxact)
{
	const FxKeptError *kept = fx_kept_errors;

	while (kept != NULL && kept->subxact != subxact)
		kept = kept->next;
	return kept != NULL;
}

/* The slow part of fx_raise_kept_error(). */
void
fx_raise_due_error(void)
{
	for (const FxKeptError *kept = fx_kept_errors; kept != NULL; kept = kept->next)
	{
		if (!fx_in_inner_subxact(kept->subxact))
			ReThrowError(kept->error);
	}
}

/* Called when a subtransaction aborts, and its children with it. */
void
fx_forget_errors(SubTransactionId subxact)
{
	for (FxKeptError **link = &fx_kept_errors; *link != NULL;)
	{
		if ((*link)->subxact >= subxact)
			*link = (*link)->next;
		else
			link = &(*link)->next;
	}
}
