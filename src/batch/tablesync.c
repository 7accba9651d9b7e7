/*-------------------------------------------------------------------------
 *
 * tablesync.c
 *	  Telling the first copy of a table, by a subscriber, from its other work.
 *
 * A table synchronization worker calls CopyFrom() itself, so no hook of ours sees it.
 * Applying changes must stay row by row: its TRUNCATE reaches no hook either, and on
 * PostgreSQL 15 an error at commit can skip a transaction for good.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "batch/tablesync.h"
#include "catalog/pg_subscription_rel.h"
#include "replication/worker_internal.h"

/*
 * Return the table that this process is copying from a publisher, or InvalidOid.
 * The worker commits that state in a transaction of its own, just before the copy.
 */
Oid
fx_table_being_copied(void)
{
	if (MyLogicalRepWorker == NULL || MyLogicalRepWorker->relstate != SUBREL_STATE_DATASYNC)
		return InvalidOid;
	return MyLogicalRepWorker->relid;
}
