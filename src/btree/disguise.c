/*-------------------------------------------------------------------------
 *
 * disguise.c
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

#include "btree/disguise.h"
#include "shared/compat.h"
#include "utils/guc.h"

typedef struct FbDisguise
{
	RelationData relation;
	FormData_pg_class form;
	BTOptions	options;
} FbDisguise;

/* Was the server, as opposed to this library, built with assertions? */
bool		fb_server_asserts;

void
fb_disguise_init(void)
{
	fb_server_asserts = strcmp(GetConfigOption("debug_assertions", false, false), "on") == 0;
}

static Relation
put_on(FbDisguise *disguise, Relation index)
{
	Relation	copy = &disguise->relation;

	/* The statistics entry points back at whichever relation uses it first. */
	(void) pgstat_should_count_relation(index);

	*copy = *index;
	copy->rd_smgr = NULL;
	copy->rd_amcache = NULL;

	memcpy(&disguise->form, index->rd_rel, CLASS_TUPLE_SIZE);
	disguise->form.relam = BTREE_AM_OID;
	copy->rd_rel = &disguise->form;

	if (index->rd_options != NULL)
	{
		disguise->options = *(BTOptions *) index->rd_options;
		copy->rd_options = (bytea *) &disguise->options;
	}

	return copy;
}

/* The storage manager keeps a pointer into the copy, even after an error. */
static void
take_off(FbDisguise *disguise)
{
	Relation	copy = &disguise->relation;

	RelationCloseSmgr(copy);
	if (copy->rd_amcache != NULL)
		pfree(copy->rd_amcache);
}

/* Call a function with a stand-in for the open index. */
void
fb_call_in_disguise(Relation index, FbDisguisedCall call, void *arg)
{
	FbDisguise	disguise;
	Relation	btree = put_on(&disguise, index);

	PG_TRY();
	{
		call(btree, arg);
	}
	PG_FINALLY();
	{
		take_off(&disguise);
	}
	PG_END_TRY();
}
