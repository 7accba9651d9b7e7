/*-------------------------------------------------------------------------
 *
 * recheck.c
 *	  Rechecking a bitmap scan's rows against long arrays.
 *
 * A bitmap heap scan rechecks each row by searching each array from its start.
 * The index cannot spare it that by confirming rows: the table would be read
 * twice, first out of order, and every row of a lossy page is rechecked anyway.
 *
 * So once a plan is set up, each such scan over one of our arrays gets another
 * recheck, which gives the same answers but searches the array's set.  The plan
 * itself is not changed, and a parallel worker does this for itself.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "executor/executor.h"
#include "hash/scan/keyset.h"
#include "hash/scan/recheck.h"
#include "hash/storage/meta.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/memutils.h"

/* A scan's first rows are too few to be worth making sets for. */
#define PLAIN_ROWS	4

/* An "= ANY" that one of our indexes serves. */
typedef struct FhArrayTest
{
	ScalarArrayOpExpr *clause;
	Relation	index;
	ScanKey		key;
	FmgrInfo	cross_type;
	bool		loaded;			/* set is of the current scan's array */
	FhKeySet   *set;			/* NULL for a null array */
} FhArrayTest;

/* A part of the condition.  Under AND and OR alone, null is as good as false. */
typedef struct FhCondition
{
	List	   *parts;			/* of an AND or OR, else NIL */
	bool		is_or;
	ExprState  *value;			/* the whole test, or the left side of array */
	FhArrayTest *array;
	ExprState  *elements;		/* its right side */
} FhCondition;

typedef struct FhRecheck
{
	ExprState	state;			/* stands in for the node's bitmapqualorig */
	BitmapHeapScanState *node;
	ExprState  *plain;			/* what that was */
	ExecProcNodeMtd next_row;	/* and what its ExecProcNodeReal was */
	List	   *arrays;
	int			rows;			/* of this scan, up to PLAIN_ROWS */
	FhCondition *condition;		/* compiled at first need */
	MemoryContext sets;
} FhRecheck;

static FhCondition *compile_clause(FhRecheck *recheck, Expr *clause);

/* Compile the arguments of an AND or an OR. */
static FhCondition *
compile_list(FhRecheck *recheck, List *clauses, bool is_or)
{
	FhCondition *condition = palloc0(sizeof(FhCondition));
	ListCell   *cell;

	check_stack_depth();
	condition->is_or = is_or;
	foreach(cell, clauses)
		condition->parts = lappend(condition->parts, compile_clause(recheck, lfirst(cell)));
	return condition;
}

/* Compile a clause.  If it is one of recheck->arrays, compile its two sides apart. */
static FhCondition *
compile_clause(FhRecheck *recheck, Expr *clause)
{
	PlanState  *parent = &recheck->node->ss.ps;
	FhCondition *condition;
	ListCell   *cell;

	if (is_andclause(clause) || is_orclause(clause))
		return compile_list(recheck, ((BoolExpr *) clause)->args, is_orclause(clause));

	condition = palloc0(sizeof(FhCondition));
	foreach(cell, recheck->arrays)
	{
		FhArrayTest *array = lfirst(cell);

		if (equal(array->clause, clause))
		{
			condition->array = array;
			condition->elements = ExecInitExpr(lsecond(array->clause->args), parent);
			clause = linitial(array->clause->args);
			break;
		}
	}
	condition->value = ExecInitExpr(clause, parent);
	return condition;
}

/* Make an array's set.  As an index condition, it is the same throughout a scan. */
static void
load_array(FhRecheck *recheck, const FhCondition *condition, ExprContext *context)
{
	FhArrayTest *array = condition->array;
	int			column = array->key->sk_attno - 1;
	bool		isnull;
	Datum		elements = ExecEvalExpr(condition->elements, context, &isnull);
	MemoryContext caller = MemoryContextSwitchTo(recheck->sets);
	FhIndex		index;
	FhHashing	hashing;

	fh_open(&index, array->index, NULL);
	hashing = fh_hashing(&index.state->meta);
	array->set = isnull ? NULL :
		fh_keyset_create(array->key, PointerGetDatum(PG_DETOAST_DATUM_COPY(elements)),
						 fh_type_hasher(array->index, hashing, column, array->key->sk_subtype,
										&array->cross_type, context->ecxt_per_query_memory),
						 fh_column_hasher(array->index, hashing, column));
	array->loaded = true;
	MemoryContextSwitchTo(caller);
}

/* Evaluate a condition for the current row, taking null as false. */
static bool
condition_holds(FhRecheck *recheck, const FhCondition *condition, ExprContext *context)
{
	ListCell   *cell;
	bool		isnull;
	Datum		value;

	if (condition->parts != NIL)
	{
		foreach(cell, condition->parts)
		{
			if (condition_holds(recheck, lfirst(cell), context) == condition->is_or)
				return condition->is_or;
		}
		return !condition->is_or;
	}

	value = ExecEvalExpr(condition->value, context, &isnull);
	if (isnull || condition->array == NULL)
		return !isnull && DatumGetBool(value);
	if (!condition->array->loaded)
		load_array(recheck, condition, context);
	return condition->array->set && fh_keyset_find(condition->array->set, value) >= 0;
}

/* Recheck the current row.  This is the ExprStateEvalFunc of the new recheck. */
static Datum
recheck_row(ExprState *state, ExprContext *context, bool *isnull)
{
	FhRecheck  *recheck = (FhRecheck *) state;

	if (recheck->rows < PLAIN_ROWS)
	{
		recheck->rows++;
		return ExecEvalExpr(recheck->plain, context, isnull);
	}

	if (unlikely(recheck->condition == NULL))
	{
		MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_query_memory);
		BitmapHeapScan *plan = (BitmapHeapScan *) recheck->node->ss.ps.plan;

		recheck->sets = AllocSetContextCreate(CurrentMemoryContext, "fasthash recheck",
											  ALLOCSET_DEFAULT_SIZES);
		recheck->condition = compile_list(recheck, plan->bitmapqualorig, false);
		MemoryContextSwitchTo(caller);
	}

	*isnull = false;
	return BoolGetDatum(condition_holds(recheck, recheck->condition, context));
}

/*
 * Return the node's next row, as its ExecProcNodeMtd.  If a scan is starting,
 * first forget the sets, since a rescan may have changed the arrays.
 */
static TupleTableSlot *
next_row(PlanState *state)
{
	BitmapHeapScanState *node = (BitmapHeapScanState *) state;
	FhRecheck  *recheck = (FhRecheck *) node->bitmapqualorig;
	ListCell   *cell;

	if (!node->initialized)
	{
		recheck->rows = 0;
		foreach(cell, recheck->arrays)
			((FhArrayTest *) lfirst(cell))->loaded = false;
		if (recheck->sets)
			MemoryContextReset(recheck->sets);
	}
	return recheck->next_row(state);
}

/* Does the plan show that an array has at most FH_SHORT_ARRAY elements? */
static bool
is_known_short(const Node *array)
{
	if (IsA(array, Const))
	{
		const Const *constant = (const Const *) array;
		ArrayType  *flat = constant->constisnull ? NULL : DatumGetArrayTypeP(constant->constvalue);

		return flat == NULL || ArrayGetNItems(ARR_NDIM(flat), ARR_DIMS(flat)) <= FH_SHORT_ARRAY;
	}
	return IsA(array, ArrayExpr) && !((const ArrayExpr *) array)->multidims &&
		list_length(((const ArrayExpr *) array)->elements) <= FH_SHORT_ARRAY;
}

/* A walker of the nodes that make a bitmap: list the arrays that our indexes get. */
static bool
find_arrays(PlanState *state, void *arg)
{
	List	  **arrays = arg;
	BitmapIndexScanState *scan = (BitmapIndexScanState *) state;
	ListCell   *cell;

	if (IsA(state, BitmapAndState) || IsA(state, BitmapOrState))
		return planstate_tree_walker(state, find_arrays, arg);
	if (!IsA(state, BitmapIndexScanState) || scan->biss_RelationDesc == NULL ||
		fx_method_of(scan->biss_RelationDesc) != &fh_method)
		return false;

	/* Each clause has become one scan key. */
	foreach(cell, ((BitmapIndexScan *) state->plan)->indexqualorig)
	{
		ScalarArrayOpExpr *clause = lfirst(cell);
		FhArrayTest *array;

		if (!IsA(clause, ScalarArrayOpExpr) || is_known_short(lsecond(clause->args)))
			continue;
		array = palloc0(sizeof(FhArrayTest));
		array->clause = clause;
		array->index = scan->biss_RelationDesc;
		array->key = &scan->biss_ScanKeys[foreach_current_index(cell)];
		*arrays = lappend(*arrays, array);
	}
	return false;
}

/* Give a bitmap heap scan the new recheck, if one of our indexes gets a long array. */
static void
replace_recheck(BitmapHeapScanState *node)
{
	List	   *arrays = NIL;
	FhRecheck  *recheck;

	/* A subplan can be reached twice. */
	if (node->bitmapqualorig == NULL || node->bitmapqualorig->evalfunc == recheck_row)
		return;
	find_arrays(outerPlanState(node), &arrays);
	if (arrays == NIL)
		return;

	recheck = palloc0(sizeof(FhRecheck));
	NodeSetTag(&recheck->state, T_ExprState);
	recheck->state.flags = EEO_FLAG_IS_QUAL;
	recheck->state.evalfunc = recheck_row;
	recheck->node = node;
	recheck->plain = node->bitmapqualorig;
	recheck->next_row = node->ss.ps.ExecProcNodeReal;
	recheck->arrays = arrays;

	node->bitmapqualorig = &recheck->state;
	ExecSetExecProcNode(&node->ss.ps, next_row);
}

/* Plan walker: apply replace_recheck() to each bitmap heap scan. */
static bool
replace_rechecks(PlanState *state, void *arg)
{
	if (IsA(state, BitmapHeapScanState))
		replace_recheck((BitmapHeapScanState *) state);
	return planstate_tree_walker(state, replace_rechecks, arg);
}

/* Replace the rechecks of a started query's bitmap scans over our long arrays. */
void
fh_replace_rechecks(QueryDesc *query)
{
	MemoryContext caller = MemoryContextSwitchTo(query->estate->es_query_cxt);

	replace_rechecks(query->planstate, NULL);
	MemoryContextSwitchTo(caller);
}
