/*-------------------------------------------------------------------------
 *
 * planner.c
 *	  Getting btree's plans for a fastbtree index.
 *
 * LIKE, inet and boolean conditions, orders and proofs of uniqueness all depend
 * on the OIDs of btree's operator families.  So the planner sees those in our
 * indexes, and sees nothing of our families elsewhere.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "base/planner.h"
#include "btree/fastbtree.h"
#include "catalog/pg_am.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_opfamily.h"
#include "compat/compat.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

/* A remembered answer of cached_model(). */
typedef struct FbModel
{
	Oid			family;
	Oid			type;
	Oid			model;			/* or InvalidOid */
} FbModel;

static List *known_models;
static bool known_models_stale;

/* Invalidate the cache of cached_model(), as an operator family may have changed. */
void
fb_forget_models(void)
{
	known_models_stale = true;
}

/*
 * Does family have each operator of model, under the same strategy number?
 * The executor fails on an operator that the index's own family lacks.
 */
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

/*
 * Return a btree family that sorts type as family does, and has no operator
 * that family lacks, or InvalidOid.  The planner can be shown this model in
 * its place.
 */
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

/*
 * Return a btree family that shares an operator with family, or InvalidOid if
 * there is none or family is btree's own.
 */
static Oid
find_overlapping_family(Oid family)
{
	CatCList   *members = SearchSysCacheList1(AMOPSTRATEGY, ObjectIdGetDatum(family));
	Oid			rival = InvalidOid;

	for (int i = 0; i < members->n_members && !OidIsValid(rival); i++)
	{
		Form_pg_amop member = (Form_pg_amop) GETSTRUCT(&members->members[i]->tuple);
		CatCList   *uses;

		if (member->amopmethod == BTREE_AM_OID)
			break;

		uses = SearchSysCacheList1(AMOPOPID, ObjectIdGetDatum(member->amopopr));
		for (int j = 0; j < uses->n_members; j++)
		{
			Form_pg_amop use = (Form_pg_amop) GETSTRUCT(&uses->members[j]->tuple);

			if (use->amopmethod == BTREE_AM_OID)
				rival = use->amopfamily;
		}
		ReleaseSysCacheList(uses);
	}
	ReleaseSysCacheList(members);

	return rival;
}

/*
 * As find_model(), or with no type as find_overlapping_family(), but cached
 * until any family's operators change.
 */
static Oid
cached_model(Oid family, Oid type)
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

	model = OidIsValid(type) ? find_model(family, type) : find_overlapping_family(family);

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
 * Does the family share an operator with a btree family?  If so, it must not
 * translate its strategy numbers for the server.
 *
 * From 18 on, the server learns what an operator means from the families of
 * every ordered method.  It sorts by the one with the lowest OID, and merges
 * only operators that are in the very same families, so a mirror could spoil
 * the plans of plain btrees.
 */
bool
fb_family_overlaps_btree(Oid family)
{
	return OidIsValid(cached_model(family, InvalidOid));
}

/*
 * Return a second description of the index, which claims to be a btree but
 * matches no condition and allows no scan.
 *
 * The planner reads the lowest and highest keys only of a btree, to correct a
 * stale histogram.  Ascending keys are always beyond the histogram, so this
 * matters where the real description cannot claim to be a btree.
 */
static IndexOptInfo *
describe_for_endpoints(const IndexOptInfo *info)
{
	IndexOptInfo *ends = fx_copy_without_scans(info);

	ends->relam = BTREE_AM_OID;
	ends->unique = false;

	/* Support functions look the family up, so it has to exist. */
	for (int i = 0; i < info->nkeycolumns; i++)
		ends->opfamily[i] = info->opcintype[i] == OIDOID ?
			INTEGER_BTREE_FAM_OID : OID_BTREE_FAM_OID;

	return ends;
}

/* Put each column's model in place of its family.  Returns whether all have one. */
static bool
substitute_models(IndexOptInfo *info)
{
	bool		all_columns = true;

	for (int i = 0; i < info->nkeycolumns; i++)
	{
		Oid			model = cached_model(info->opfamily[i], info->opcintype[i]);

		if (OidIsValid(model))
			info->opfamily[i] = model;
		else
			all_columns = false;
	}
	return all_columns;
}

/*
 * Fill in what core does for every btree, and btcostestimate() relies on.  Core
 * leaves our directions out when it cannot tell the order of some column.
 */
static void
describe_tree(IndexOptInfo *info, Relation index)
{
	info->tree_height = _bt_getrootheight(index);

	if (info->reverse_sort != NULL)
		return;

	info->reverse_sort = palloc(info->nkeycolumns * sizeof(bool));
	info->nulls_first = palloc(info->nkeycolumns * sizeof(bool));
	for (int i = 0; i < info->nkeycolumns; i++)
	{
		info->reverse_sort[i] = (index->rd_indoption[i] & INDOPTION_DESC) != 0;
		info->nulls_first[i] = (index->rd_indoption[i] & INDOPTION_NULLS_FIRST) != 0;
	}
}

/*
 * FxMethod.describe: make the planner's description of an index as like a
 * btree's as this server allows.  Returns any further descriptions to add.
 */
List *
fb_describe_index(PlannerInfo *root, IndexOptInfo *info, Relation index)
{
	bool		modelled = substitute_models(info);
	List	   *added = modelled ? NIL : fx_describe_uniqueness(root, info, index);

	if (index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX)
		return added;

	describe_tree(info, index);
	if (modelled && info->sortopfamily == NULL)
		info->sortopfamily = info->opfamily;

	if (FX_CORE_COMPARES_ROWS_BY_ANY_METHOD)
	{
		if (modelled)
			info->relam = BTREE_AM_OID;
	}
	else if (info->sortopfamily != NULL && info->indpred == NIL)
		added = lappend(added, describe_for_endpoints(info));

	return added;
}
