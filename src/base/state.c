/*-------------------------------------------------------------------------
 *
 * state.c
 *	  What a backend remembers about each index.
 *
 * The relcache offers rd_amcache for this, but drops it at every invalidation,
 * and pending entries must never be dropped.  So the state has a table of its
 * own, whose entries are checked against the index's storage at each use.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/activity.h"
#include "base/state.h"
#include "common/hashfn.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

typedef struct FxStateEntry
{
	Oid			index;
	char		status;			/* for simplehash */
	bool		invalidated;	/* the index may be gone */
	FxState    *state;
} FxStateEntry;

#define SH_PREFIX				fx_states
#define SH_ELEMENT_TYPE			FxStateEntry
#define SH_KEY_TYPE				Oid
#define SH_KEY					index
#define SH_HASH_KEY(tb, key)	murmurhash32(key)
#define SH_EQUAL(tb, a, b)		((a) == (b))
#define SH_SCOPE				static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

uint64		fx_invalidations = 1;

static MemoryContext state_context;
static fx_states_hash * states;

/* Did any entry become invalidated, or did all? */
static bool some_invalidated;
static bool all_invalidated;

/* Called when a relation is invalidated, or with InvalidOid all of them. */
void
fx_state_note_invalidation(Oid relid)
{
	FxStateEntry *entry;

	fx_invalidations++;
	if (states == NULL)
		return;
	if (!OidIsValid(relid))
		some_invalidated = all_invalidated = true;
	else if ((entry = fx_states_lookup(states, relid)) != NULL)
		some_invalidated = entry->invalidated = true;
}

/*
 * Free the states of dropped indexes.  Just before commit, no state is in use
 * and catalogs can still be read.
 */
void
fx_state_forget_dropped(void)
{
	fx_states_iterator iterator;
	FxStateEntry *entry;
	bool		all = all_invalidated;

	if (!some_invalidated)
		return;
	some_invalidated = all_invalidated = false;

	fx_states_start_iterate(states, &iterator);
	while ((entry = fx_states_iterate(states, &iterator)) != NULL)
	{
		if (!all && !entry->invalidated)
			continue;
		entry->invalidated = false;
		if (entry->state->pending == NULL &&
			!SearchSysCacheExists1(RELOID, ObjectIdGetDatum(entry->index)))
		{
			pfree(entry->state);
			fx_states_delete_item(states, entry);
			fx_count(FX_INDEX_STATES, -1);
		}
	}
}

/* Whatever gives an index new contents has written all batches first. */
static void
clear_state(FxState *state, Relation index)
{
	if (state->pending)
		elog(ERROR, "index \"%s\" has new storage, but entries for the old",
			 RelationGetRelationName(index));
	memset(state + 1, 0, state->method->state_size - sizeof(FxState));
	state->storage = fx_locator(index);
}

static pg_noinline FxState *
create_state(Relation index, const FxMethod *method)
{
	FxStateEntry *entry;
	FxState    *state;
	bool		found;

	if (states == NULL)
	{
		state_context = AllocSetContextCreate(TopMemoryContext,
											  "fasthash index states",
											  ALLOCSET_DEFAULT_SIZES);
		states = fx_states_create(state_context, 16, NULL);
	}

	state = MemoryContextAllocZero(state_context, method->state_size);
	state->storage = fx_locator(index);
	state->method = method;

	entry = fx_states_insert(states, RelationGetRelid(index), &found);
	if (found)
		pfree(entry->state);	/* the OID was another method's before */
	else
		fx_count(FX_INDEX_STATES, 1);
	entry->invalidated = false;
	entry->state = state;

	return state;
}

/* Return the index's state, which is the method's own struct. */
FxState *
fx_state_get(Relation index, const FxMethod *method)
{
	FxStateEntry *entry = NULL;

	if (likely(states != NULL))
		entry = fx_states_lookup(states, RelationGetRelid(index));
	if (unlikely(entry == NULL || entry->state->method != method))
		return create_state(index, method);
	if (unlikely(!RelFileLocatorEquals(entry->state->storage, fx_locator(index))))
		clear_state(entry->state, index);

	return entry->state;
}

/*
 * Forget what we know of an index that is about to be built.  Its storage
 * does not tell: a TRUNCATE in the creating transaction and ON COMMIT DELETE
 * ROWS both reuse the file.
 */
void
fx_state_reset(Relation index)
{
	FxStateEntry *entry;

	if (states && (entry = fx_states_lookup(states, RelationGetRelid(index))))
		clear_state(entry->state, index);
}
