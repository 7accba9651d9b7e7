/*-------------------------------------------------------------------------
 *
 * as_btree.c
 *	  Presenting an index to core as one of btree's own.
 *
 * Before 18, btree's build refuses an index of another access method, and in
 * every version the macros that read its options assert the same.  Changing
 * the relcache entry would last only until the next invalidation, so core is
 * given a copy, with its own version of all that an invalidation replaces.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "btree/as_btree.h"
#include "compat/compat.h"
#include "utils/guc.h"

typedef struct FbBtreeCopy
{
	RelationData relation;
	FormData_pg_class form;
	BTOptions	options;
} FbBtreeCopy;

/* Was the server, as opposed to this library, built with assertions? */
bool		fb_server_asserts;

void
fb_as_btree_init(void)
{
	fb_server_asserts = strcmp(GetConfigOption("debug_assertions", false, false), "on") == 0;
}

static Relation
make_copy(FbBtreeCopy *as_btree, Relation index)
{
	Relation	copy = &as_btree->relation;

	/* The statistics entry points back at whichever relation uses it first. */
	(void) pgstat_should_count_relation(index);

	*copy = *index;
	copy->rd_smgr = NULL;
	copy->rd_amcache = NULL;

	memcpy(&as_btree->form, index->rd_rel, CLASS_TUPLE_SIZE);
	as_btree->form.relam = BTREE_AM_OID;
	copy->rd_rel = &as_btree->form;

	if (index->rd_options != NULL)
	{
		as_btree->options = *(BTOptions *) index->rd_options;
		copy->rd_options = (bytea *) &as_btree->options;
	}

	return copy;
}

/* The storage manager keeps a pointer into the copy, even after an error. */
static void
free_copy(FbBtreeCopy *as_btree)
{
	Relation	copy = &as_btree->relation;

	RelationCloseSmgr(copy);
	if (copy->rd_amcache != NULL)
		pfree(copy->rd_amcache);
}

/* Call a function with a stand-in for the open index. */
void
fb_call_as_btree(Relation index, FbBtreeCall call, void *arg)
{
	FbBtreeCopy as_btree;
	Relation	btree = make_copy(&as_btree, index);

	PG_TRY();
	{
		call(btree, arg);
	}
	PG_FINALLY();
	{
		free_copy(&as_btree);
	}
	PG_END_TRY();
}
