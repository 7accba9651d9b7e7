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

typedef enum FxFaultAction
{
	FX_FAULT_ERROR,
	FX_FAULT_CRASH,
	FX_FAULT_CANCEL,
	FX_FAULT_SLEEP,
	FX_FAULT_WAIT
} FxFaultAction;

static const struct config_enum_entry actions[] = {
	{"error", FX_FAULT_ERROR, false},
	{"crash", FX_FAULT_CRASH, false},
	{"cancel", FX_FAULT_CANCEL, false},
	{"sleep", FX_FAULT_SLEEP, false},
	{"wait", FX_FAULT_WAIT, false},
	{NULL, 0, false}
};

static char *fault_point;
static int	fault_action;
static int	fault_skip;
static int64 passes;

static void
arm(const char *value, void *extra)
{
	passes = 0;
}

void
fx_fault_init(void)
{
	DefineCustomStringVariable("fasthash.fault_point",
							   "Names the fault point to fire.", NULL,
							   &fault_point, "", PGC_SUSET, GUC_NOT_IN_SAMPLE,
							   NULL, arm, NULL);
	DefineCustomEnumVariable("fasthash.fault_action",
							 "Sets what the fault point does.", NULL,
							 &fault_action, FX_FAULT_ERROR, actions,
							 PGC_SUSET, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
	DefineCustomIntVariable("fasthash.fault_skip",
							"Sets how often the fault point is passed before it fires.",
							NULL, &fault_skip, 0, 0, INT_MAX,
							PGC_SUSET, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
}

/* Keep our locks, visibly: for two seconds, or until a cancel releases us. */
static void
linger(void)
{
	pgstat_report_wait_start(PG_WAIT_EXTENSION);
	if (fault_action == FX_FAULT_SLEEP)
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
	if (strcmp(name, fault_point) != 0 || passes++ != fault_skip)
		return;

	/* Let recovery and standbys get exactly as far as we have. */
	XLogFlush(XactLastRecEnd);

	ereport(fault_action == FX_FAULT_ERROR ? ERROR : LOG,
			(errcode(ERRCODE_INTERNAL_ERROR),
			 errmsg_internal("fault point \"%s\" fired", name)));
	if (fault_action == FX_FAULT_CRASH)
		kill(MyProcPid, SIGKILL);
	else if (fault_action == FX_FAULT_CANCEL)
		kill(MyProcPid, SIGINT);
	else
		linger();
}

#endif							/* FASTHASH_FAULTS */
