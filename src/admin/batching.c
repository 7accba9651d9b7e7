/*-------------------------------------------------------------------------
 *
 * batching.c
 *	  fasthash_batching(): which statements would batch a table's indexes.
 *
 * We describe each kind of statement to the policy, and start none.  All that this
 * shows is in the catalogs, and it runs nobody's code, so it needs no privilege.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xlog.h"
#include "admin/batching.h"
#include "admin/unbatched.h"
#include "batch/policy.h"
#include "batch/update.h"
#include "btree/accelerate.h"
#include "btree/fastbtree.h"
#include "catalog/pg_inherits.h"
#include "commands/defrem.h"
#include "ddl/managed.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/tuplestore.h"

/* In the order of the result's columns. */
typedef enum FxCommand
{
	FX_COPY,
	FX_INSERT,
	FX_UPSERT,
	FX_UPDATE,
	FX_NUM_COMMANDS
} FxCommand;

static const char *const command_names[FX_NUM_COMMANDS] = {"COPY", "INSERT", "upsert", "UPDATE"};

/* A table that holds rows, with its indexes open. */
typedef struct FxTable
{
	Relation	named;			/* by the statement: itself, or an ancestor */
	Relation	heap;
	List	   *indexes;
	bool		managed;		/* by another extension */
} FxTable;

bool		fx_loaded_by_command = false;

PG_FUNCTION_INFO_V1(fasthash_batching);

/* Return an index's expressions or predicate as they are stored.  Simplifying them could run code. */
static List *
stored_expressions(Relation index, AttrNumber column)
{
	bool		isnull;
	Datum		tree = SysCacheGetAttr(INDEXRELID, index->rd_indextuple, column, &isnull);

	return isnull ? NIL : list_make1(stringToNode(TextDatumGetCString(tree)));
}

static Bitmapset *
key_columns(Relation index)
{
	IndexInfo  *info = makeNode(IndexInfo);

	info->ii_NumIndexKeyAttrs = IndexRelationGetNumberOfKeyAttributes(index);
	memcpy(info->ii_IndexAttrNumbers, index->rd_index->indkey.values, info->ii_NumIndexKeyAttrs * sizeof(AttrNumber));
	info->ii_Expressions = stored_expressions(index, Anum_pg_index_indexprs);
	info->ii_Predicate = stored_expressions(index, Anum_pg_index_indpred);
	return fx_key_columns(info);
}

/* Take ON CONFLICT to name the columns of the primary key, or else of the oldest unique index. */
static Relation
choose_arbiter(const FxTable *table)
{
	Relation	arbiter = NULL;
	ListCell   *cell;

	foreach(cell, table->indexes)
	{
		Form_pg_index form = ((Relation) lfirst(cell))->rd_index;

		if (form->indisprimary || (arbiter == NULL && form->indisunique && form->indimmediate && form->indisvalid))
			arbiter = lfirst(cell);
	}
	return arbiter;
}

static void
describe_upsert(const FxTable *table, Relation index, FxFacts *facts)
{
	Relation	arbiter = choose_arbiter(table);
	ListCell   *cell;

	/* Each unique index on those columns is an arbiter. */
	facts->is_arbiter = arbiter != NULL && bms_equal(key_columns(index), key_columns(arbiter)) &&
		equal(stored_expressions(index, Anum_pg_index_indexprs), stored_expressions(arbiter, Anum_pg_index_indexprs)) &&
		equal(stored_expressions(index, Anum_pg_index_indpred), stored_expressions(arbiter, Anum_pg_index_indpred));

	foreach(cell, table->indexes)
	{
		Relation	other = lfirst(cell);

		facts->has_exclusion |= other->rd_index->indisexclusion;
		facts->has_core_unique |= other->rd_index->indisunique && fx_method_of(other) == NULL &&
			fb_obstacle_to_accelerating(table->heap, other) != FX_NO_OBSTACLE;
	}
}

/* Return the facts of a large statement.  An upsert or UPDATE assigns to no column of the index. */
static FxFacts
describe_command(const FxTable *table, Relation index, FxCommand command)
{
	FxFacts		facts = {
		.kind = command == FX_COPY ? FX_COPY_FROM : FX_SOLE_WRITE,
		.hooked = true,
		.unchanged = command == FX_UPDATE,
		.upserts = command == FX_UPSERT,
		.updates = command == FX_UPSERT || command == FX_UPDATE,
		.copy_table = table->named,
		.has_target = true
	};

	if (facts.upserts)
		describe_upsert(table, index, &facts);
	if (facts.updates)
	{
		facts.assigns_key = fx_every_update_assigns(table->heap, facts.upserts, key_columns(index));
		facts.has_before_trigger = fx_has_before_update_trigger(table->heap);
	}
	return facts;
}

static FxObstacle
first_obstacle(const FxTable *table, Relation index, FxCommand command)
{
	FxObstacle	obstacle = table->managed ? FX_MANAGED_TABLE : fx_obstacle_before_policy(table->heap, index);
	FxWrite		write = {.index = index,.heap = table->heap};
	FxFacts		facts;
	bool		check_keys;

	if (obstacle != FX_NO_OBSTACLE)
		return obstacle;

	write.method = fx_method_of(index) ? fx_method_of(index) : &fb_method;
	write.state = fx_state_get(index, write.method);
	facts = describe_command(table, index, command);
	return fx_find_obstacle(&write, &facts, &check_keys);
}

/*
 * Return the obstacles to batching.  Where a setting is one, we change it and ask
 * again.  If that leads to one that has no remedy, the settings are beside the point.
 */
static List *
find_obstacles(const FxTable *table, Relation index, FxCommand command)
{
	int			level = NewGUCNestLevel();
	List	   *found = NIL;
	FxObstacle	obstacle;

	while ((obstacle = first_obstacle(table, index, command)) != FX_NO_OBSTACLE && !list_member_int(found, obstacle))
	{
		const FxObstacleInfo *info = &fx_obstacles[obstacle];

		found = lappend_int(info->remedy != NULL ? found : NIL, obstacle);
		if (info->setting != NULL)
			(void) set_config_option(info->setting, info->value, PGC_SUSET, PGC_S_SESSION,
									 GUC_ACTION_SAVE, true, 0, false);
	}
	AtEOXact_GUC(true, level);
	return found;
}

/* Append a line that gives an obstacle, after the commands that meet it unless all do. */
static void
append_reason(StringInfo lines, FxObstacle obstacle, List **obstacles)
{
	StringInfoData commands;
	int			count = 0;

	initStringInfo(&commands);
	for (int command = 0; command < FX_NUM_COMMANDS; command++)
	{
		if (list_member_int(obstacles[command], obstacle))
			appendStringInfo(&commands, count++ > 0 ? ", %s" : "%s", command_names[command]);
	}

	if (lines->len > 0)
		appendStringInfoChar(lines, '\n');
	if (count < FX_NUM_COMMANDS)
		appendStringInfo(lines, "%s: ", commands.data);
	appendStringInfoString(lines, fx_obstacles[obstacle].reason);
}

/* Add an index's row to the result. */
static void
put_index(ReturnSetInfo *result, const FxTable *table, Relation index)
{
	Datum		values[3 + FX_NUM_COMMANDS + 2] = {
		ObjectIdGetDatum(RelationGetRelid(index)),
		ObjectIdGetDatum(RelationGetRelid(table->heap)),
		DirectFunctionCall1(namein, CStringGetDatum(get_am_name(index->rd_rel->relam)))
	};
	bool		nulls[lengthof(values)] = {false};
	int			column = 3;
	List	   *obstacles[FX_NUM_COMMANDS];
	List	   *distinct = NIL;
	StringInfoData reasons;
	StringInfoData remedies;
	ListCell   *cell;

	for (int command = 0; command < FX_NUM_COMMANDS; command++)
	{
		obstacles[command] = find_obstacles(table, index, command);
		distinct = list_concat_unique_int(distinct, obstacles[command]);
		values[column++] = BoolGetDatum(obstacles[command] == NIL);
	}

	initStringInfo(&reasons);
	initStringInfo(&remedies);
	foreach(cell, distinct)
	{
		const char *remedy = fx_obstacles[lfirst_int(cell)].remedy;

		append_reason(&reasons, lfirst_int(cell), obstacles);
		if (remedy != NULL)
			appendStringInfo(&remedies, remedies.len > 0 ? "\n%s" : "%s", remedy);
	}
	nulls[column] = reasons.len == 0;
	values[column++] = CStringGetTextDatum(reasons.data);
	nulls[column] = remedies.len == 0;
	values[column++] = CStringGetTextDatum(remedies.data);

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

/* Refuse a table whose indexes this session cannot read, as the planner would. */
static void
check_readable(Relation heap)
{
	if (RELATION_IS_OTHER_TEMP(heap))
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("cannot access temporary tables of other sessions")));
	if (!RelationIsPermanent(heap) && RecoveryInProgress())
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("cannot access unlogged table \"%s\" during recovery", RelationGetRelationName(heap))));
}

/* Add the rows for a table, if it still exists and holds rows itself.  Keeps no lock. */
static void
put_table(ReturnSetInfo *result, Relation named, Oid relid)
{
	FxTable		table = {named, try_relation_open(relid, AccessShareLock)};
	ListCell   *cell;

	if (table.heap == NULL)
		return;

	check_readable(table.heap);
	table.managed = fx_managing_extension(table.heap) != NULL;
	foreach(cell, table.heap->rd_rel->relkind == RELKIND_RELATION ? RelationGetIndexList(table.heap) : NIL)
		table.indexes = lappend(table.indexes, index_open(lfirst_oid(cell), AccessShareLock));
	foreach(cell, table.indexes)
		put_index(result, &table, lfirst(cell));
	foreach(cell, table.indexes)
		index_close(lfirst(cell), AccessShareLock);
	relation_close(table.heap, AccessShareLock);
}

/* This very call can have loaded the library, which a session that only writes to btrees does not. */
static void
warn_if_not_preloaded(void)
{
	if (fx_loaded_by_command && strcmp(GetConfigOptionResetString("fasthash.accelerate_btree"), "on") == 0)
		ereport(NOTICE,
				(errmsg("fasthash.accelerate_btree is on, but the library is not preloaded"),
				 errdetail("A session batches no ordinary btree until it has loaded the library, as this one has now."),
				 errhint("Add fasthash to session_preload_libraries or shared_preload_libraries.")));
}

Datum
fasthash_batching(PG_FUNCTION_ARGS)
{
	Oid			relid = PG_GETARG_OID(0);
	Relation	named = try_relation_open(relid, AccessShareLock);
	ListCell   *cell;

	if (named == NULL)
		ereport(ERROR,
				(errcode(ERRCODE_UNDEFINED_TABLE),
				 errmsg("relation with OID %u does not exist", relid)));
	if (named->rd_rel->relkind != RELKIND_RELATION && named->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
		ereport(ERROR,
				(errcode(ERRCODE_WRONG_OBJECT_TYPE),
				 errmsg("\"%s\" is not a table", RelationGetRelationName(named))));

	InitMaterializedSRF(fcinfo, 0);
	warn_if_not_preloaded();
	foreach(cell, named->rd_rel->relkind == RELKIND_RELATION ?
			list_make1_oid(relid) : find_all_inheritors(relid, NoLock, NULL))
	{
		CHECK_FOR_INTERRUPTS();
		put_table((ReturnSetInfo *) fcinfo->resultinfo, named, lfirst_oid(cell));
	}

	relation_close(named, AccessShareLock);
	return (Datum) 0;
}
