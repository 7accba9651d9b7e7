/*-------------------------------------------------------------------------
 *
 * advice.h
 *	  What the parts of fasthash_advice() know about an index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_ADVICE_H
#define FX_ADVICE_H

#include "nodes/pg_list.h"
#include "utils/relcache.h"

/* An index, or one of its partitions at any depth. */
typedef struct FxIndexPart
{
	Relation	table;
	Relation	index;
	const struct FxIndexPart *parent;	/* NULL for the root */
	bool		has_file;		/* or else it is partitioned */
	int64		size;			/* in bytes */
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

/* A btree or hash index.  It and its partitions are open, under AccessShareLock. */
typedef struct FxCandidate
{
	Relation	table;
	Relation	index;
	List	   *parts;			/* FxIndexParts, each after its parent */
	int64		size;			/* of all parts */
	FxKeyEstimate keys;			/* of the largest part */
	bool		write_buffer;	/* would a fasthash have one? */
	double		new_size;		/* bytes of that fasthash, over all parts */
} FxCandidate;

/* advice_estimate.c */
extern void fx_estimate_switch(FxCandidate *candidate, int64 buffer_rows);

/* advice_rules.c */
extern const char *fx_reason_to_keep(const FxCandidate *candidate);
extern const char *fx_reason_to_switch(const FxCandidate *candidate);
extern const char *fx_switch_loses(const FxCandidate *candidate);

/* advice_statements.c */
extern List *fx_switch_statements(const FxCandidate *candidate);

#endif							/* FX_ADVICE_H */
