/*-------------------------------------------------------------------------
 *
 * advice.h
 *	  What the parts of fasthash_advice() know about an index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_ADVICE_H
#define FX_ADVICE_H

#include "admin/advice_recorded.h"
#include "fmgr.h"
#include "utils/hsearch.h"
#include "utils/relcache.h"

/* A statement that writes this many rows gains from a batch. */
#define FX_BULK_ROWS	1000

/* A write buffer pays while a table grows by less than this between checkpoints; see docs/write-buffer.md. */
#define FX_BUFFER_GROWTH	0.03

/* What is known of the work of the whole database. */
typedef struct FxWorkload
{
	double		counted_seconds;	/* the age of the cumulative statistics */
	bool		was_reset;		/* if not, the database can be younger */
	double		checkpoint_seconds; /* on average, from one to the next */
	double		commits;
	bool		has_replicas;	/* is this a standby, or has it any? */
	FxRecording recording;
	HTAB	   *words;			/* the statements and functions with each name */
	List	   *unreadable;		/* those that may have any name */
} FxWorkload;

/* An index, or one of its partitions at any depth. */
typedef struct FxIndexPart
{
	Relation	table;
	Relation	index;
	const struct FxIndexPart *parent;	/* NULL for the root */
	bool		has_file;		/* or else it is partitioned */
	int64		size;			/* in bytes */
	double		rows_per_checkpoint;	/* that its table gains, or -1 */
} FxIndexPart;

/* What the statistics say about the keys of an index that has a file. */
typedef struct FxKeyEstimate
{
	bool		known;			/* if not, the keys are taken to be distinct */
	double		entries;
	double		table_rows;		/* more than that, if the index is partial */
	double		common;			/* share of the nulls and much repeated keys */
	double		repeats;		/* rows for each of the other keys */
	double		correlation;	/* of the first column */
	double		new_size;		/* bytes of a fasthash with no write buffer */
} FxKeyEstimate;

/* The cumulative statistics of an index and its table, over all partitions. */
typedef struct FxCounters
{
	double		scans;
	double		entries;		/* that they read */
	double		fetched;		/* live rows that plain index scans fetched */
	double		bitmap_fetched; /* the same for bitmap scans of any index */
	double		inserted;
	double		written;		/* inserts, and updates that made entries */
	double		dead;			/* those updates, and deletes */
	double		rows;			/* of the table, as last estimated */
} FxCounters;

/* What the statements and definitions that can reach an index's table say. */
typedef struct FxQueryEvidence
{
	int			definitions;
	int			statements;
	double		calls;
	double		rows_inserted;
	double		rows_trickled;	/* those of them that small statements did */
	double		rows_in_bulk;	/* written by large statements */
	const char *objection;		/* names one that may need a btree, or NULL */
} FxQueryEvidence;

/* A btree or hash index.  It and its partitions are open, under AccessShareLock. */
typedef struct FxCandidate
{
	Relation	table;
	Relation	index;
	List	   *parts;			/* FxIndexParts, each after its parent */
	int64		size;			/* of all parts */
	const FxWorkload *workload;
	FxCounters	counters;
	FxQueryEvidence queries;
	double		growth;			/* of the busiest part between checkpoints, as
								 * a share of it, or -1 */
	FxKeyEstimate keys;			/* of the largest part */
	bool		write_buffer;	/* would a fasthash have one? */
	double		new_size;		/* bytes of that fasthash, over all parts */
} FxCandidate;

/* advice_counters.c */
extern NullableDatum fx_call_nullable(PGFunction function, Datum first, Datum second);
extern double fx_seconds_since(TimestampTz time);
extern void fx_read_server_activity(FxWorkload *workload);
extern void fx_read_counters(FxCandidate *candidate);

/* advice_queries.c */
extern void fx_read_queries(FxWorkload *workload);
extern void fx_search_queries(FxCandidate *candidate);

/* advice_estimate.c */
extern void fx_estimate_switch(FxCandidate *candidate, int64 buffer_rows);

/* advice_evidence.c */
extern const char *fx_gap_in_counters(const FxCandidate *candidate);
extern const char *fx_gap_in_evidence(const FxCandidate *candidate);
extern const char *fx_describe_evidence(const FxCandidate *candidate);
extern const char *fx_reason_to_accelerate(const FxCandidate *candidate);

/* advice_rules.c */
extern bool fx_seems_unused(const FxCandidate *candidate);
extern const char *fx_reason_to_keep(const FxCandidate *candidate);
extern const char *fx_reason_to_switch(const FxCandidate *candidate);
extern const char *fx_switch_loses(const FxCandidate *candidate);

/* advice_statements.c */
extern List *fx_switch_statements(const FxCandidate *candidate);
extern List *fx_undo_statements(const FxCandidate *candidate);

#endif							/* FX_ADVICE_H */
