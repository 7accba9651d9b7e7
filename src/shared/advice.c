/*-------------------------------------------------------------------------
 *
 * advice.c
 *	  What a user should hear when creating an index, rather than later.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "catalog/index.h"
#include "commands/defrem.h"
#include "nodes/nodeFuncs.h"
#include "shared/compat.h"
#include "shared/method.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

/*
 * A type such as citext that lacks a class of ours falls back on the class of
 * a type it can be cast to, whose operators its queries never use.
 */
static void
check_operator_class(Relation index, int column, Oid type)
{
	const FxMethod *method = fx_method_of(index);
	Oid			theirs = GetDefaultOpClass(type, method->model);
	Oid			ours = GetDefaultOpClass(type, index->rd_rel->relam);

	if (OidIsValid(theirs) && OidIsValid(ours) &&
		get_opclass_input_type(ours) == index->rd_opcintype[column] &&
		get_opclass_input_type(theirs) != index->rd_opcintype[column])
		ereport(WARNING,
				(errcode(ERRCODE_WARNING),
				 errmsg("index \"%s\" compares values of type %s as type %s",
						RelationGetRelationName(index), format_type_be(type),
						format_type_be(index->rd_opcintype[column])),
				 errdetail("Access method \"%s\" has no operator class for type %s, so queries with that type's operators will not use the index.",
						   method->name, format_type_be(type)),
				 errhint("Run fasthash_sync_opclasses(), then drop the index and create it again.")));
}

static void
explain_unique_limits(Relation index)
{
	ereport(NOTICE,
			(errmsg("unique %s indexes have limits before PostgreSQL 18",
					fx_method_of(index)->name),
			 errdetail("The index cannot serve foreign keys or REFRESH MATERIALIZED VIEW CONCURRENTLY.%s "
					   "ON CONFLICT fails on rows that reach its table through a partitioned parent, "
					   "and without a list of columns in a session that has not yet loaded fasthash.",
					   FX_CORE_APPLIES_BY_ANY_METHOD ? "" :
					   " As a subscriber's replica identity it stops replication."),
			 errhint("Name the columns in ON CONFLICT, or add fasthash to session_preload_libraries. "
					 "For the rest, use a unique btree index instead.")));
}

/* Called by each build, with the method's own, undisguised relation. */
void
fx_advise_on_new_index(Relation heap, Relation index, IndexInfo *info)
{
	ListCell   *expression = list_head(info->ii_Expressions);

	/* REINDEX and TRUNCATE build an index that the user already has. */
	if (ReindexIsProcessingIndex(RelationGetRelid(index)) ||
		(index->rd_createSubid == InvalidSubTransactionId &&
		 !info->ii_Concurrent))
		return;

	for (int i = 0; i < info->ii_NumIndexKeyAttrs; i++)
	{
		AttrNumber	attnum = info->ii_IndexAttrNumbers[i];
		Oid			type;

		if (attnum != 0)
			type = TupleDescAttr(RelationGetDescr(heap), attnum - 1)->atttypid;
		else
		{
			type = exprType(lfirst(expression));
			expression = lnext(info->ii_Expressions, expression);
		}
		check_operator_class(index, i, type);
	}

	if (!FX_CORE_KNOWS_UNIQUE_METHODS && index->rd_index->indisunique)
		explain_unique_limits(index);
}
