/*-------------------------------------------------------------------------
 *
 * build_checks.c
 *	  What a user should hear when creating an index, rather than later.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/method.h"
#include "catalog/index.h"
#include "compat/compat.h"
#include "ddl/rowtype.h"
#include "tcop/pquery.h"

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
fx_check_new_index(Relation heap, Relation index, IndexInfo *info)
{
	fx_note_index_build(index);

	/*
	 * An index that the user already has can have the wrong equality only if
	 * 1.0 made it.  REINDEX would seem to mend that, so it fails; TRUNCATE,
	 * VACUUM FULL and the like have other work to do.
	 */
	if (ReindexIsProcessingIndex(RelationGetRelid(index)))
	{
		bool		asked = ActivePortal != NULL && ActivePortal->commandTag == CMDTAG_REINDEX;

		fx_check_equality(index, asked ? ERROR : WARNING);
		return;
	}

	if (!FX_CORE_KNOWS_UNIQUE_METHODS && index->rd_index->indisunique &&
		(index->rd_createSubid != InvalidSubTransactionId || info->ii_Concurrent))
		explain_unique_limits(index);
}
