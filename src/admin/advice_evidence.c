/*-------------------------------------------------------------------------
 *
 * advice_evidence.c
 *	  How much evidence there is about an index, and whether that is enough.
 *
 * That nothing shows a use of a btree's order means little unless such a use
 * would have shown.  No counter tells min(), max() or ORDER BY with LIMIT 1 from
 * a lookup, so that takes the text of every statement.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "admin/advice.h"
#include "base/method.h"
#include "catalog/pg_am.h"
#include "lib/stringinfo.h"
#include "nodes/makefuncs.h"
#include "pgstat.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/syscache.h"

/* The scans of an index, or the statements on its table, that show a workload. */
#define ENOUGH_USES			1000

/* A record that began after its table was filled must be this old. */
#define ENOUGH_SECONDS		SECS_PER_DAY

/* A record that has seen this share of a table's estimated rows arrive is as old as the table. */
#define ALL_ROWS			0.9

static const char *
duration(double seconds)
{
	if (seconds >= 2 * SECS_PER_DAY)
		return psprintf("%.0f days", seconds / SECS_PER_DAY);
	if (seconds >= 2 * SECS_PER_HOUR)
		return psprintf("%.0f hours", seconds / SECS_PER_HOUR);
	if (seconds >= 2 * SECS_PER_MINUTE)
		return psprintf("%.0f minutes", seconds / SECS_PER_MINUTE);
	return psprintf("%.1f seconds", seconds);
}

/* Return why the counters may have missed scans of the index, or NULL. */
const char *
fx_gap_in_counters(const FxCandidate *candidate)
{
	const FxWorkload *workload = candidate->workload;

	if (!pgstat_track_counts)
		return "Scans are not counted, as track_counts is off.";
	if (workload->has_replicas)
		return "Other servers have this index, through physical replication, and their queries cannot be seen here.";
	if (workload->counted_seconds < ENOUGH_SECONDS &&
		(workload->was_reset || candidate->counters.inserted < ALL_ROWS * candidate->counters.rows))
		return psprintf("The counters began only %s ago. Ask again when they cover a day.",
						duration(workload->counted_seconds));
	return NULL;
}

static const char *
gap_in_statements(const FxCandidate *candidate)
{
	const FxRecording *recording = &candidate->workload->recording;

	if (recording->unavailable != NULL)
		return psprintf("Counters cannot tell min, max or a short page from a lookup. %s", recording->unavailable);
	if (recording->hidden > 0)
		return "pg_stat_statements does not show you the text of every statement. Ask as a member of pg_read_all_stats.";
	if (!recording->tracks_utility)
		return "pg_stat_statements.track_utility is off, which hides the queries of cursors, COPY and DO.";
	if (recording->evictions > 0)
		return "pg_stat_statements has evicted its rarest statements. Raise pg_stat_statements.max, and reset it.";
	if (candidate->queries.statements == 0)
		return "pg_stat_statements has no statement that names its table.";
	if (fx_seconds_since(recording->since) < ENOUGH_SECONDS &&
		candidate->queries.rows_inserted < ALL_ROWS * candidate->counters.rows)
		return psprintf("pg_stat_statements began only %s ago. Ask again when it covers a day.",
						duration(fx_seconds_since(recording->since)));
	return NULL;
}

/* Does a condition only say that a key column is not null? */
static bool
is_key_not_null(Relation index, const Node *condition)
{
	const NullTest *test = (const NullTest *) condition;

	if (!IsA(condition, NullTest) || test->nulltesttype != IS_NOT_NULL || !IsA(test->arg, Var))
		return false;
	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		if (index->rd_index->indkey.values[i] != 0 && index->rd_index->indkey.values[i] == ((Var *) test->arg)->varattno)
			return true;
	}
	return false;
}

/* Does an index's predicate pick rows that a query could want without giving a key? */
static bool
predicate_selects(Relation index)
{
	bool		isnull;
	Datum		stored;
	ListCell   *cell;

	if (!fx_is_partial(index))
		return false;
	stored = SysCacheGetAttr(INDEXRELID, index->rd_indextuple, Anum_pg_index_indpred, &isnull);
	foreach(cell, make_ands_implicit(stringToNode(TextDatumGetCString(stored))))
	{
		if (!is_key_not_null(index, lfirst(cell)))
			return true;
	}
	return false;
}

/* Return why the evidence is too little to switch the index, or NULL.  A hash index needs none. */
const char *
fx_gap_in_evidence(const FxCandidate *candidate)
{
	const char *gap;

	if (candidate->index->rd_rel->relam == HASH_AM_OID)
		return NULL;
	if (predicate_selects(candidate->index))
		return "A query may scan it by its predicate alone, and a fasthash needs a key.";
	if ((gap = fx_gap_in_counters(candidate)) != NULL || (gap = gap_in_statements(candidate)) != NULL)
		return gap;
	if (Max(candidate->counters.scans, candidate->queries.calls) < ENOUGH_USES)
		return psprintf("Its table has had too little work to judge by: fewer than %d scans or statements.", ENOUGH_USES);
	return NULL;
}

/* Return sentences that say what the advice had to go by. */
const char *
fx_describe_evidence(const FxCandidate *candidate)
{
	const FxWorkload *workload = candidate->workload;
	const FxRecording *recording = &workload->recording;
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "Counters of %s%s: scans %.0f, entries read %.0f, rows inserted %.0f",
					 workload->was_reset ? "" : "at most ", duration(workload->counted_seconds),
					 candidate->counters.scans, candidate->counters.entries, candidate->counters.inserted);
	if (candidate->growth >= 0)
		appendStringInfo(&text, ", growth between checkpoints %.2f%%", 100 * candidate->growth);

	if (recording->unavailable != NULL)
		appendStringInfo(&text, ". %s", recording->unavailable);
	else
		appendStringInfo(&text, ". pg_stat_statements of %s: statements on the table %d, their calls %.0f, "
						 "hidden texts " INT64_FORMAT ", evictions " INT64_FORMAT ".",
						 duration(fx_seconds_since(recording->since)), candidate->queries.statements,
						 candidate->queries.calls, recording->hidden, recording->evictions);
	appendStringInfo(&text, " Views, rules, policies and functions read: %d.", candidate->queries.definitions);
	if (workload->has_replicas)
		appendStringInfoString(&text, " Nothing from the other servers that have this index.");

	return text.data;
}

/* Return what shows that fasthash.accelerate_btree would pay for an index that stays, or NULL. */
const char *
fx_reason_to_accelerate(const FxCandidate *candidate)
{
	const FormData_pg_index *form = candidate->index->rd_index;
	const char *settings = form->indisunique ?
	"fasthash.accelerate_btree and fasthash.batch_unique" : "fasthash.accelerate_btree";
	double		per_commit = candidate->counters.written / Max(candidate->workload->commits, 1);

	if (candidate->index->rd_rel->relam != BTREE_AM_OID || form->indisexclusion || !form->indimmediate)
		return NULL;
	if (candidate->queries.rows_in_bulk > 0)
		return psprintf("Large statements wrote %.0f rows of its table. Turn on %s for them.",
						candidate->queries.rows_in_bulk, settings);
	if (per_commit >= FX_BULK_ROWS)
		return psprintf("Its table got %.0f rows for each transaction of the database. Turn on %s for its loads.",
						per_commit, settings);
	return NULL;
}
