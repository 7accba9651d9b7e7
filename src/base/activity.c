/*-------------------------------------------------------------------------
 *
 * activity.c
 *	  Counters of what each backend has done, and their sums over the server.
 *
 * A backend counts in private memory.  Where the server has shared memory to
 * give, it copies the counters to a slot of its own as each transaction ends.
 * A slot carries on from its last user's values, so the slots' sum is the total.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/activity.h"
#include "common/hashfn.h"
#include "compat/compat.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "port/atomics.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#define FX_COUNTER_NAME(symbol, name) name,
#define FX_COUNTER_WORD(symbol, name) name " "

/* Written only by the backend that has its number. */
typedef struct FxSlot
{
	pg_atomic_uint64 values[FX_NUM_COUNTERS];
} FxSlot;

static const char *const counter_names[] = {FX_COUNTERS(FX_COUNTER_NAME)};

int64		fx_counters[FX_NUM_COUNTERS];

static FxSlot *slots;			/* MaxBackends of them, or NULL */
static bool attach_tried;
static int64 published[FX_NUM_COUNTERS];	/* what our slot has been given */

PG_FUNCTION_INFO_V1(fasthash_activity);
PG_FUNCTION_INFO_V1(fasthash_server_activity);

static void
init_slots(FX_INIT_MEMORY_PARAMS)
{
	for (int slot = 0; slot < MaxBackends; slot++)
	{
		for (int i = 0; i < FX_NUM_COUNTERS; i++)
			pg_atomic_init_u64(&((FxSlot *) memory)[slot].values[i], 0);
	}
}

/*
 * Find or make the slots.  They are named after the counters, because a newer
 * library with others can be installed while the server runs.
 */
static void
attach(void)
{
	static const char words[] = FX_COUNTERS(FX_COUNTER_WORD);
	char		name[NAMEDATALEN];

	attach_tried = true;
	snprintf(name, sizeof(name), "fasthash activity %08X",
			 hash_bytes((const unsigned char *) words, sizeof(words)));
	slots = fx_named_memory(name, mul_size(MaxBackends, sizeof(FxSlot)), init_slots);
}

/*
 * Called in a transaction, where it can fail.  It tries only once, or a lack of
 * memory would fail every commit.
 */
void
fx_activity_attach(void)
{
	if (FX_CORE_HAS_NAMED_MEMORY && !attach_tried)
		attach();
}

/* Add to our slot what we have counted since the last time.  This cannot fail. */
void
fx_activity_publish(void)
{
	int			number = fx_backend_number();

	if (slots == NULL || number < 0 || number >= MaxBackends ||
		memcmp(published, fx_counters, sizeof(published)) == 0)
		return;

	for (int i = 0; i < FX_NUM_COUNTERS; i++)
	{
		pg_atomic_uint64 *value = &slots[number].values[i];

		pg_atomic_write_u64(value, pg_atomic_read_u64(value) + (fx_counters[i] - published[i]));
		published[i] = fx_counters[i];
	}
}

static void
put_counter(FunctionCallInfo fcinfo, int counter, int64 value)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	Datum		values[] = {CStringGetTextDatum(counter_names[counter]), Int64GetDatum(value)};
	bool		nulls[lengthof(values)] = {false};

	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

Datum
fasthash_activity(PG_FUNCTION_ARGS)
{
	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < FX_NUM_COUNTERS; i++)
		put_counter(fcinfo, i, fx_counters[i]);

	return (Datum) 0;
}

Datum
fasthash_server_activity(PG_FUNCTION_ARGS)
{
	if (!FX_CORE_HAS_NAMED_MEMORY)
		ereport(ERROR,
				(errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				 errmsg("the counters of all sessions need PostgreSQL 17 or later"),
				 errhint("fasthash_activity() has those of this session.")));
	if (slots == NULL)
		attach();
	fx_activity_publish();

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < FX_NUM_COUNTERS; i++)
	{
		uint64		sum = 0;

		for (int slot = 0; slot < MaxBackends; slot++)
			sum += pg_atomic_read_u64(&slots[slot].values[i]);

		/* This one is a level, which a session takes with it when it ends. */
		if (i != FX_INDEX_STATES)
			put_counter(fcinfo, i, (int64) sum);
	}

	return (Datum) 0;
}
