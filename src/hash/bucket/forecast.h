/*-------------------------------------------------------------------------
 *
 * forecast.h
 *	  Estimating by how much a batch will fill the buckets.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_FORECAST_H
#define FH_FORECAST_H

#include "hash/storage/index.h"

extern int64 fh_forecast_growth(FhIndex *index, const FhEntry *entries, Size count);

#endif							/* FH_FORECAST_H */
