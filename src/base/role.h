/*-------------------------------------------------------------------------
 *
 * role.h
 *	  Acting as another role for a while.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_ROLE_H
#define FX_ROLE_H

/* What fx_role_restore() goes back to. */
typedef struct FxSavedRole
{
	Oid			user;
	int			security;
	int			nest_level;		/* of the settings that were changed since */
} FxSavedRole;

extern void fx_role_switch(FxSavedRole *saved, Oid user, int security);
extern void fx_role_switch_restricted(FxSavedRole *saved, Oid user);
extern void fx_role_restore(const FxSavedRole *saved);

#endif							/* FX_ROLE_H */
