/*-------------------------------------------------------------------------
 *
 * role.c
 *	  Acting as another role for a while.
 *
 * After an error, the abort of the (sub)transaction restores the role and the
 * settings, so callers need no PG_TRY.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/role.h"
#include "compat/compat.h"
#include "miscadmin.h"
#include "utils/guc.h"

/*
 * Become user, in exactly the given security context.  Settings that are
 * changed from here on last until fx_role_restore().
 */
void
fx_role_switch(FxSavedRole *saved, Oid user, int security)
{
	GetUserIdAndSecContext(&saved->user, &saved->security);
	SetUserIdAndSecContext(user, security);
	saved->nest_level = NewGUCNestLevel();
}

/* Become user as REINDEX does: in a restricted operation, with a safe search path. */
void
fx_role_switch_restricted(FxSavedRole *saved, Oid user)
{
	fx_role_switch(saved, user, 0);
	SetUserIdAndSecContext(user, saved->security | SECURITY_RESTRICTED_OPERATION);
	RestrictSearchPath();
}

void
fx_role_restore(const FxSavedRole *saved)
{
	AtEOXact_GUC(false, saved->nest_level);
	SetUserIdAndSecContext(saved->user, saved->security);
}
