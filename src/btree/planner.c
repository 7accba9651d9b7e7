/*-------------------------------------------------------------------------
 *
 * planner.c
 *	  Getting btree's plans for a fastbtree index.
 *
 * The planner recognizes btree by the OIDs of the method and of its operator
 * families, and LIKE, inet and boolean conditions and proofs of uniqueness all
 * depend on that.  A plan names only the index and its operators, so we are
 * free to describe the index in btree's terms.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "btree/fastbtree.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_opfamily.h"
#include "optimizer/plancat.h"
#include "utils/catcache.h"
#include "utils/index_selfuncs.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

/* The btree family that can stand in for one of ours, on keys of one type. */
typedef struct FbModel
{
	Oid			family;
	Oid			type;
	Oid			model;			/* or InvalidOid */
} FbModel;

static get_relation_info_hook_type next_relation_info;
static List *known_models;
static bool known_models_stale;

static void
forget_models(Datum arg, int cache, uint32 hash)
{
	known_models_stale = true;
}

/* The executor fails on an operator that the index's own family lacks. */
static bool
has_all_operators(Oid family, Oid model)
{
	CatCList   *members = SearchSysCacheList1(AMOPSTRATEGY, ObjectIdGetDatum(model));
	bool		result = true;

	for (int i = 0; i < members->n_members && result; i++)
	{
		Form_pg_amop member = (Form_pg_amop) GETSTRUCT(&members->members[i]->tuple);

		result = get_op_opfamily_strategy(member->amopopr, family) == member->amopstrategy;
	}
	ReleaseSysCacheList(members);

	return result;
}

/* Find a btree family that sorts type as family does, and offers no more. */
static Oid
find_model(Oid family, Oid type)
{
	Oid			less = get_opfamily_member(family, type, type, BTLessStrategyNumber);
	CatCList   *uses = SearchSysCacheList1(AMOPOPID, ObjectIdGetDatum(less));
	Oid			model = InvalidOid;

	for (int i = 0; i < uses->n_members && !OidIsValid(model); i++)
	{
		Form_pg_amop use = (Form_pg_amop) GETSTRUCT(&uses->members[i]->tuple);

		if (use->amopmethod == BTREE_AM_OID &&
			has_all_operators(family, use->amopfamily))
			model = use->amopfamily;
	}
	ReleaseSysCacheList(uses);

	return model;
}

/* As find_model(), but remembered until any family's operators change. */
static Oid
model_of(Oid family, Oid type)
{
	ListCell   *cell;
	FbModel    *known;
	MemoryContext caller;
	Oid			model;

	if (known_models_stale)
	{
		list_free_deep(known_models);
		known_models = NIL;
		known_models_stale = false;
	}
	foreach(cell, known_models)
	{
		known = lfirst(cell);
		if (known->family == family && known->type == type)
			return known->model;
	}

	model = find_model(family, type);

	caller = MemoryContextSwitchTo(CacheMemoryContext);
	known = palloc(sizeof(FbModel));
	*known = (FbModel)
	{
		family, type, model
	};
	known_models = lappend(known_models, known);
	MemoryContextSwitchTo(caller);

	return model;
}

/*
 * Where we cannot claim to be a btree, the planner will not read the index's
 * ends to correct a stale histogram, and ascending keys are always beyond the
 * histogram.  Return a second description of the index that serves for this
 * alone: it matches no condition and offers no scan.
 */
static IndexOptInfo *
describe_ends(const IndexOptInfo *info)
{
	IndexOptInfo *ends = makeNode(IndexOptInfo);

	*ends = *info;
	ends->relam = BTREE_AM_OID;

	/* Support functions look the family up, so it has to exist. */
	ends->opfamily = palloc(info->nkeycolumns * sizeof(Oid));
	for (int i = 0; i < info->nkeycolumns; i++)
		ends->opfamily[i] = info->opcintype[i] == OIDOID ?
			INTEGER_BTREE_FAM_OID : OID_BTREE_FAM_OID;
	ends->unique = false;
	ends->amoptionalkey = false;
	ends->amsearchnulls = false;
	ends->amhasgettuple = false;
	ends->amhasgetbitmap = false;
	ends->amcanparallel = false;

	return ends;
}

/* Redescribe one of our indexes.  Returns a description to add, or NULL. */
static IndexOptInfo *
describe_as_btree(IndexOptInfo *info, Relation index)
{
	bool		all_columns = true;

	info->tree_height = _bt_getrootheight(index);

	for (int i = 0; i < info->nkeycolumns; i++)
	{
		Oid			model = model_of(info->opfamily[i], info->opcintype[i]);

		if (OidIsValid(model))
			info->opfamily[i] = model;
		else
			all_columns = false;
	}

	if (FX_CORE_COMPARES_ROWS_BY_ANY_METHOD)
	{
		if (all_columns)
			info->relam = BTREE_AM_OID;
		return NULL;
	}
	return info->sortopfamily && info->indpred == NIL ? describe_ends(info) : NULL;
}

static void
relation_info(PlannerInfo *root, Oid relid, bool inherited, RelOptInfo *rel)
{
	List	   *added = NIL;
	ListCell   *cell;

	if (next_relation_info)
		next_relation_info(root, relid, inherited, rel);

	foreach(cell, rel->indexlist)
	{
		IndexOptInfo *info = lfirst_node(IndexOptInfo, cell);
		IndexOptInfo *extra = NULL;
		Relation	index;

		if (info->relam == BTREE_AM_OID || info->hypothetical ||
			info->amcostestimate != btcostestimate)
			continue;

		/* The planner holds a lock already. */
		index = index_open(info->indexoid, NoLock);
		if (fx_method_of(index) == &fb_method)
			extra = describe_as_btree(info, index);
		index_close(index, NoLock);

		if (extra != NULL)
			added = lappend(added, extra);
	}
	rel->indexlist = list_concat(rel->indexlist, added);
}

void
fb_planner_init(void)
{
	CacheRegisterSyscacheCallback(AMOPOPID, forget_models, (Datum) 0);
	next_relation_info = get_relation_info_hook;
	get_relation_info_hook = relation_info;
}
