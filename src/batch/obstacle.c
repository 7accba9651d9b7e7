/*-------------------------------------------------------------------------
 *
 * obstacle.c
 *	  What users are told about an index that is not batched.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "batch/obstacle.h"
#include "utils/rel.h"

const FxObstacleInfo fx_obstacles[] = {
	[FX_OTHER_METHOD] = {
		"Its access method is none of btree, fasthash and fastbtree."
	},
	[FX_NOT_READY] = {
		"It is not ready for entries.",
		"REINDEX it, unless it is being built just now."
	},
	[FX_MANAGED_TABLE] = {
		"Another extension writes its table's rows."
	},
	[FX_SYSTEM_TABLE] = {
		"It belongs to a catalog or a TOAST table."
	},
	[FX_REDIRECTED_ELSEWHERE] = {
		"Another extension has taken over its inserts."
	},
	[FX_NOT_ACCELERATED] = {
		"It is an ordinary btree, and fasthash.accelerate_btree is off.",
		"Set fasthash.accelerate_btree to on.",
		"fasthash.accelerate_btree", "on"
	},
	[FX_OLD_BTREE] = {
		"It was built before PostgreSQL 12.",
		"REINDEX it."
	},
	[FX_ORDER_RUNS_QUERIES] = {
		"Comparing its keys may run queries."
	},
	[FX_EXCLUSION] = {
		"It belongs to an exclusion constraint."
	},
	[FX_DEFERRABLE] = {
		"It belongs to a deferrable constraint.",
		"Create the constraint again as NOT DEFERRABLE."
	},
	[FX_NO_MEMORY] = {
		"fasthash.batch_memory is zero.",
		"Raise fasthash.batch_memory.",
		"fasthash.batch_memory", "32MB"
	},
	[FX_FEW_ENTRIES] = {
		"The statement has made too few entries for it.",
		"Write more than 16 rows a statement, or set fasthash.batch_scope to transaction."
	},
	[FX_SMALL_FLUSHES] = {
		"The statement's queries keep forcing small flushes."
	},
	[FX_UNKNOWN_STATEMENT] = {
		"The statement is not of a kind that fasthash knows."
	},
	[FX_UPSERT_UNSEEN] = {
		"The statement has ON CONFLICT, and began before fasthash was loaded.",
		"Load the library first."
	},
	[FX_UPSERT_ELSEWHERE] = {
		"The statement has ON CONFLICT, and its table is not one of its targets."
	},
	[FX_UPSERT_WITH_EXCLUSION] = {
		"The statement has ON CONFLICT, and the table an exclusion constraint."
	},
	[FX_UPSERT_WITH_CORE_INDEX] = {
		"The statement has ON CONFLICT, and the table a unique index that is not accelerated.",
		"Set fasthash.accelerate_btree to on.",
		"fasthash.accelerate_btree", "on"
	},
	[FX_ARBITER] = {
		"It is an arbiter of ON CONFLICT."
	},
	[FX_UNIQUE] = {
		"It is unique, and fasthash.batch_unique is off.",
		"Set fasthash.batch_unique to on.",
		"fasthash.batch_unique", "on"
	},
	[FX_UNIQUE_INVALID] = {
		"It is unique, and not valid yet.",
		"REINDEX it, unless it is being built just now."
	},
	[FX_UNIQUE_UNSEEN] = {
		"It is unique, and the statement began before fasthash was loaded.",
		"Load the library first."
	},
	[FX_UNIQUE_SEVERAL_WRITES] = {
		"It is unique, and the statement writes in more than one place.",
		"Make each write a statement of its own."
	},
	[FX_UNIQUE_ROWS_REMOVED] = {
		"It is unique, and the statement can delete rows or move them between partitions."
	},
	[FX_UNIQUE_KEY_ASSIGNED] = {
		"It is unique, and the statement assigns to a column of its key or predicate."
	},
	[FX_UNIQUE_BEFORE_TRIGGER] = {
		"It is unique, and the statement inserts rows while a BEFORE trigger can change the keys of others.",
		"Insert and update in separate statements, or use DO NOTHING."
	},
	[FX_UNIQUE_AFTER_TRIGGER] = {
		"It is unique, and COPY fires an AFTER trigger.",
		"Load with INSERT, or disable the trigger meanwhile."
	},
	[FX_UNIQUE_LATE_CONSTRAINT] = {
		"It is unique, and its table has a deferrable or exclusion constraint.",
		"Load the table before it gets that constraint."
	},
	[FX_UNIQUE_PUBLISHED] = {
		"It is unique, and its table is published.",
		"Load the table before it is published."
	},
	[FX_UNIQUE_COMPUTED] = {
		"It is unique, and has an expression or a predicate.",
		"Use btree or fastbtree for it."
	},
	[FX_UNIQUE_EQUALITY_RUNS_QUERIES] = {
		"It is unique, and comparing its keys may run queries."
	},
};

void
fx_explain_refusal(Relation index, FxObstacle obstacle)
{
	ereport(DEBUG1,
			(errmsg_internal("index \"%s\" is not batched", RelationGetRelationName(index)),
			 errdetail_internal("%s", fx_obstacles[obstacle].reason)));
}
