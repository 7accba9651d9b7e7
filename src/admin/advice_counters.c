/*-------------------------------------------------------------------------
 *
 * advice_counters.c
 *	  What the cumulative statistics say of an index's scans and inserts.
 *
 * The counters are read through the functions behind pg_stat_all_tables, which
 * anybody may call, and which are the same in all versions of the server.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "admin/advice.h"
#include "compat/checkpoints.h"
#include "miscadmin.h"
#include "postmaster/bgwriter.h"
#include "replication/slot.h"
#include "replication/walsender.h"
#include "replication/walsender_private.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "storage/spin.h"
#include "utils/fmgrprotos.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

/* Over this many checkpoints, a table's first load adds only 1% to its average growth. */
#define MANY_CHECKPOINTS	100

/* Call a built-in function of one or two arguments, whose result can be null. */
NullableDatum
fx_call_nullable(PGFunction function, Datum first, Datum second)
{
	LOCAL_FCINFO(fcinfo, 2);
	NullableDatum result;

	InitFunctionCallInfoData(*fcinfo, NULL, 2, InvalidOid, NULL, NULL);
	fcinfo->args[0] = (NullableDatum)
	{
		.value = first
	};
	fcinfo->args[1] = (NullableDatum)
	{
		.value = second
	};
	result.value = function(fcinfo);
	result.isnull = fcinfo->isnull;
	return result;
}

static double
counter(PGFunction function, Oid object)
{
	return (double) DatumGetInt64(DirectFunctionCall1(function, ObjectIdGetDatum(object)));
}

/* A counter of a relation, with what this session has yet to report. */
#define count_so_far(name, relation) \
	(counter(pg_stat_get_##name, relation) + counter(pg_stat_get_xact_##name, relation))

/* Returns 0 for never. */
static TimestampTz
time_of(PGFunction function, Oid object)
{
	NullableDatum time = fx_call_nullable(function, ObjectIdGetDatum(object), 0);

	return time.isnull ? 0 : DatumGetTimestampTz(time.value);
}

double
fx_seconds_since(TimestampTz time)
{
	return Max((double) (GetCurrentTimestamp() - time) / USECS_PER_SEC, 0);
}

static bool
has_physical_slot(void)
{
	bool		found = false;

	LWLockAcquire(ReplicationSlotControlLock, LW_SHARED);
	for (int i = 0; i < max_replication_slots; i++)
	{
		const ReplicationSlot *slot = &ReplicationSlotCtl->replication_slots[i];

		found |= slot->in_use && SlotIsPhysical(slot);
	}
	LWLockRelease(ReplicationSlotControlLock);

	return found;
}

/* A sender of logical changes is connected to a database. */
static bool
has_physical_sender(void)
{
	for (int i = 0; i < max_wal_senders; i++)
	{
		WalSnd	   *sender = &WalSndCtl->walsnds[i];
		const PGPROC *process;
		pid_t		pid;

		SpinLockAcquire(&sender->mutex);
		pid = sender->pid;
		SpinLockRelease(&sender->mutex);
		process = BackendPidGetProc(pid);
		if (process != NULL && !OidIsValid(process->databaseId))
			return true;
	}
	return false;
}

/* Fill in the age of the counters, the time between checkpoints, and whether other servers have these indexes. */
void
fx_read_server_activity(FxWorkload *workload)
{
	TimestampTz reset = time_of(pg_stat_get_db_stat_reset_time, MyDatabaseId);
	TimestampTz checkpoints_since;
	int64		checkpoints = fx_count_checkpoints(&checkpoints_since);

	/*
	 * A crash or pg_upgrade loses all counters, and leaves that time only in
	 * those of the whole server.  Each of them can have been reset since.
	 */
	workload->was_reset = reset != 0;
	workload->counted_seconds = fx_seconds_since(reset != 0 ? reset :
												 Min(checkpoints_since, pgstat_fetch_stat_archiver()->stat_reset_timestamp));
	workload->checkpoint_seconds = CheckPointTimeout;
	if (checkpoints > 0)
		workload->checkpoint_seconds = Min(Max(fx_seconds_since(checkpoints_since) / checkpoints, 0.001), CheckPointTimeout);
	workload->commits = counter(pg_stat_get_db_xact_commit, MyDatabaseId);
	workload->has_replicas = RecoveryInProgress() || has_physical_slot() || has_physical_sender();
}

/*
 * Return the rows between two checkpoints, given those that have come since a
 * time.  Returns -1 if there are none, or so many that they include the table's load.
 */
static double
recent_rate(const FxWorkload *workload, const FxIndexPart *part, double rows, TimestampTz since)
{
	if (since == 0 || rows == 0 || rows > part->table->rd_rel->reltuples / 2)
		return -1;
	return rows / Max(fx_seconds_since(since) / workload->checkpoint_seconds, 1);
}

/*
 * Return the row versions that a table gains between two checkpoints, or -1 if
 * that is unknown.  written is how many it has gained in all.
 *
 * The average since the last VACUUM or ANALYZE is too low just after one, and that
 * over the counters' life is too low for a young table.  So we take the higher.
 */
static double
rows_per_checkpoint(const FxWorkload *workload, const FxIndexPart *part, double written)
{
	Oid			table = RelationGetRelid(part->table);
	double		checkpoints = workload->counted_seconds / workload->checkpoint_seconds;
	TimestampTz vacuumed = Max(time_of(pg_stat_get_last_vacuum_time, table),
							   time_of(pg_stat_get_last_autovacuum_time, table));
	TimestampTz analyzed = Max(time_of(pg_stat_get_last_analyze_time, table),
							   time_of(pg_stat_get_last_autoanalyze_time, table));
	double		rate = recent_rate(workload, part, counter(pg_stat_get_ins_since_vacuum, table), vacuumed);

	if (rate < 0 && vacuumed == 0)
		rate = recent_rate(workload, part, counter(pg_stat_get_mod_since_analyze, table), analyzed);
	if (checkpoints >= MANY_CHECKPOINTS)
		rate = Max(rate, written / checkpoints);
	return rate;
}

/* Fill in the candidate's counters, and each part's rate of inserts. */
void
fx_read_counters(FxCandidate *candidate)
{
	FxCounters *sum = &candidate->counters;
	ListCell   *cell;

	foreach(cell, candidate->parts)
	{
		FxIndexPart *part = lfirst(cell);
		Oid			index = RelationGetRelid(part->index);
		Oid			table = RelationGetRelid(part->table);
		double		inserted;
		double		moved;

		if (!part->has_file)
			continue;
		inserted = count_so_far(tuples_inserted, table);
		moved = count_so_far(tuples_updated, table) - count_so_far(tuples_hot_updated, table);

		sum->scans += count_so_far(numscans, index);
		sum->entries += count_so_far(tuples_returned, index);
		sum->fetched += count_so_far(tuples_fetched, index);
		sum->bitmap_fetched += count_so_far(tuples_fetched, table);
		sum->inserted += inserted;
		sum->written += inserted + moved;
		sum->dead += moved + count_so_far(tuples_deleted, table);
		sum->rows += Max(part->table->rd_rel->reltuples, 0);
		part->rows_per_checkpoint = rows_per_checkpoint(candidate->workload, part, inserted + moved);
	}
}
