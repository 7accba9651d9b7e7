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
extern void fx_fault_init(void);
extern void fx_fault_point(const char *name);
#else
#define fx_fault_init()			((void) 0)
#define fx_fault_point(name)	((void) 0)
#endif

#endif							/* FX_FAULT_H */
