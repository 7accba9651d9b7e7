/*-------------------------------------------------------------------------
 *
 * fault.h
 *	  Fault points, which exist only in builds with FASTHASH_FAULTS.
 *
 * A point stands between each two WAL records of one operation.  A superuser
 * arms one with
 *
 * 	SET fasthash.fault_point = 'name';
 * 	SET fasthash.fault_action = 'error';
 * 	SET fasthash.fault_skip = 3;			-- passes to let through first
 *
 * It fires once; setting the point again arms it again.  The other actions are
 * 'crash', 'cancel', 'sleep' (for two seconds) and 'wait' (until
 * pg_cancel_backend(), which then cancels nothing).
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_FAULT_H
#define FX_FAULT_H

#ifdef FASTHASH_FAULTS
#include "utils/guc.h"

typedef enum FxFaultAction
{
	FX_FAULT_ERROR,
	FX_FAULT_CRASH,
	FX_FAULT_CANCEL,
	FX_FAULT_SLEEP,
	FX_FAULT_WAIT
} FxFaultAction;

/* The settings. */
extern const struct config_enum_entry fx_fault_actions[];
extern char *fx_fault_name;
extern int	fx_fault_action;
extern int	fx_fault_skip;

extern void fx_fault_arm(const char *value, void *extra);
extern void fx_fault_point(const char *name);

/* For a fault that is no action, but something left undone. */
#define fx_fault_is_armed(name)	(strcmp(name, fx_fault_name) == 0)
#else
#define fx_fault_is_armed(name)	false
#define fx_fault_point(name)	((void) 0)
#endif

#endif							/* FX_FAULT_H */
