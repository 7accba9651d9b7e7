/*-------------------------------------------------------------------------
 *
 * fault.c
 *	  Fault points, which exist only in builds with FASTHASH_FAULTS.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/fault.h"

#ifdef FASTHASH_FAULTS

#include <limits.h>
#include <signal.h>

#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/wait_event.h"

const struct config_enum_entry fx_fault_actions[] = {
	{"error", FX_FAULT_ERROR, false},
	{"crash", FX_FAULT_CRASH, false},
	{"cancel", FX_FAULT_CANCEL, false},
	{"sleep", FX_FAULT_SLEEP, false},
	{"wait", FX_FAULT_WAIT, false},
	{NULL, 0, false}
};

char	   *fx_fault_name;
int			fx_fault_action;
int			fx_fault_skip;

static int64 passes;

/* The assign hook of fasthash.fault_point. */
void
fx_fault_arm(const char *value, void *extra)
{
	passes = 0;
}

/* Keep our locks, visibly: for two seconds, or until a cancel releases us. */
static void
linger(void)
{
	pgstat_report_wait_start(PG_WAIT_EXTENSION);
	if (fx_fault_action == FX_FAULT_SLEEP)
	{
		for (int i = 0; i < 200; i++)
			pg_usleep(10000L);
	}
	else
	{
		while (!QueryCancelPending && !ProcDiePending)
			pg_usleep(10000L);
		QueryCancelPending = false;
	}
	pgstat_report_wait_end();
}

void
fx_fault_point(const char *name)
{
	if (strcmp(name, fx_fault_name) != 0 || passes++ != fx_fault_skip)
		return;

	/* Let recovery and standbys get exactly as far as we have. */
	XLogFlush(XactLastRecEnd);

	ereport(fx_fault_action == FX_FAULT_ERROR ? ERROR : LOG,
			(errcode(ERRCODE_INTERNAL_ERROR),
			 errmsg_internal("fault point \"%s\" fired", name)));
	if (fx_fault_action == FX_FAULT_CRASH)
		kill(MyProcPid, SIGKILL);
	else if (fx_fault_action == FX_FAULT_CANCEL)
		kill(MyProcPid, SIGINT);
	else
		linger();
}

#endif							/* FASTHASH_FAULTS */
