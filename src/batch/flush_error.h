/*-------------------------------------------------------------------------
 *
 * flush_error.h
 *	  Errors of a flush that are kept for the statement they belong to.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_FLUSH_ERROR_H
#define FX_FLUSH_ERROR_H

/* The innermost error that is kept, or NULL. */
extern struct FxKeptError *fx_kept_errors;

extern bool fx_error_fails_statement(const ErrorData *error);
extern void fx_fail_statement(SubTransactionId subxact, ErrorData *error);
extern bool fx_statement_has_failed(SubTransactionId subxact);
extern void fx_raise_due_error(void);
extern void fx_forget_errors(SubTransactionId subxact);

/* Raise an error that was kept, if nothing can catch it now before its statement. */
static inline void
fx_raise_kept_error(void)
{
	if (unlikely(fx_kept_errors != NULL))
		fx_raise_due_error();
}

#endif							/* FX_FLUSH_ERROR_H */
