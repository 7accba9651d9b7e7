/*-------------------------------------------------------------------------
 *
 * activity.c
 *	  This backend's counters, as shown by fasthash_activity().
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "funcapi.h"
#include "shared/activity.h"
#include "utils/builtins.h"

#define FX_COUNTER_NAME(symbol, name) name,

static const char *const counter_names[] = {FX_COUNTERS(FX_COUNTER_NAME)};

int64		fx_counters[FX_NUM_COUNTERS];

PG_FUNCTION_INFO_V1(fasthash_activity);

Datum
fasthash_activity(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < FX_NUM_COUNTERS; i++)
	{
		Datum		values[2];
		bool		nulls[2] = {false, false};

		values[0] = CStringGetTextDatum(counter_names[i]);
		values[1] = Int64GetDatum(fx_counters[i]);
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}

	return (Datum) 0;
}
