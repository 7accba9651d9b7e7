/*-------------------------------------------------------------------------
 *
 * facts.h
 *	  What the policy needs to know about a statement and an index.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_FACTS_H
#define FX_FACTS_H

#include "base/state.h"
#include "batch/statement.h"

/* One statement's writes to one index. */
typedef struct FxWrite
{
	Relation	index;
	Relation	heap;
	const IndexInfo *info;
	const FxMethod *method;

	/* Set before the first decision. */
	FxState    *state;
	FxStatement *statement;		/* NULL if we know of none */

	/*
	 * Set by a decision, if a BEFORE trigger can change a key that is said to
	 * be unchanged.
	 */
	const ResultRelInfo *triggered;
	Bitmapset  *key_columns;
} FxWrite;

/*
 * The statement can be one that is running, or one that a user asks about.  What
 * does not bear on the decision may be left false.
 */
typedef struct FxFacts
{
	FxStatementKind kind;
	bool		hooked;			/* our hooks saw it start */
	bool		unchanged;		/* the entries have the indexUnchanged hint */
	bool		upserts;
	bool		updates;		/* its one node that writes does */
	bool		removes_rows;	/* that can take a row out of the table */
	Relation	copy_table;		/* the one that a COPY names */

	/* Of the index's table as a target of an update or an upsert. */
	bool		has_target;		/* we have found it, and know the rest */
	bool		is_arbiter;
	bool		assigns_key;
	bool		has_before_trigger;
	bool		has_exclusion;
	bool		has_core_unique;	/* whose inserts do not come to us */
} FxFacts;

extern void fx_gather_facts(FxWrite *write, bool unchanged, FxFacts *facts);

#endif							/* FX_FACTS_H */
