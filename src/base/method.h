/*-------------------------------------------------------------------------
 *
 * method.h
 *	  What the shared code knows about the two index methods.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_METHOD_H
#define FX_METHOD_H

#include "access/amapi.h"
#include "access/htup_details.h"
#include "access/stratnum.h"
#include "fmgr.h"
#include "nodes/pathnodes.h"
#include "utils/rel.h"
#include "utils/snapshot.h"

/* In both methods.  Logical replication on 15 and 16 assumes the number. */
#define FX_EQUAL_STRATEGY	BTEqualStrategyNumber

#define FX_MAX_METHODS		2

typedef struct FxMethod
{
	const char *name;
	Oid			model;			/* whose operator classes it mirrors */
	ambuild_function build;		/* identifies the method's indexes */
	aminsert_function insert;
	Size		state_size;		/* of its struct that starts with an FxState */
	const struct FxBatchOps *batch_ops;

	/*
	 * Amend info, the planner's description of an index, which may be a
	 * partitioned one.  Returns further descriptions of it to add.
	 */
	List	   *(*describe) (PlannerInfo *root, IndexOptInfo *info, Relation index);

	/*
	 * For admin/verify.c.  verify_pages checks the index's structure, and
	 * returns the state for verify_row, which checks that a search finds a
	 * row of the snapshot.  Both raise index_corrupted.  The caller holds
	 * AccessShareLock on the table and the index, and frees their memory.
	 */
	void	   *(*verify_pages) (Relation heap, Relation index);
	void		(*verify_row) (void *state, Snapshot snapshot, ItemPointer tid,
							   Datum *values, bool *isnull);

	/*
	 * Unless this is NULL, verify_row may leave rows for it to check, after
	 * the last.
	 */
	void		(*finish_rows) (void *state, Snapshot snapshot);
} FxMethod;

/* method.c */
extern void fx_method_register(const FxMethod *method);
extern const FxMethod *fx_method_of(Relation index);
extern const FxMethod *fx_method_named(const char *name);
extern const FxMethod *fx_method_at(int position);
extern const FxMethod *fx_method_inserting(Relation index);
extern Oid	fx_equality_operator(Relation index, int column);
extern void fx_describe_unique_keys(Relation index, struct IndexInfo *info);
extern bool fx_may_run_queries(Oid type, Oid function);

/* build_checks.c */
extern void fx_check_new_index(Relation heap, Relation index,
							   struct IndexInfo *info);

/* equality.c */
extern bool fx_has_right_equality(Relation index);
extern void fx_check_equality(Relation index, int level);
extern void fx_verify_equality(Relation index);
extern void fx_warn_of_suspect_indexes(const FxMethod *method, Oid type);

/* Has an index a predicate?  RelationGetIndexPredicate() drops one that is always true. */
static inline bool
fx_is_partial(Relation index)
{
	return !heap_attisnull(index->rd_indextuple, Anum_pg_index_indpred, NULL);
}

#endif							/* FX_METHOD_H */
