/*-------------------------------------------------------------------------
 *
 * saving.h
 *	  Estimating how much room lists save in the buckets.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_SAVING_H
#define FH_SAVING_H

#include "hash/storage/index.h"

extern uint32 fh_saving_of(double entries, double weight);
extern uint32 fh_sample_saving(FhIndex *index);
extern void fh_update_saving(FhIndex *index);

/* Return the weight that so many entries are thought to have, given a saving. */
static inline double
fh_weight_of(double entries, uint32 saving)
{
	return entries * (FH_SAVING_SCALE - saving) / FH_SAVING_SCALE;
}

/*
 * Has the number of entries changed by an eighth since the saving was estimated?
 * Or by a third of their weight, which new ones that do not pack would add to?
 */
static inline bool
fh_saving_is_stale(const FhMeta *meta)
{
	int64		change = meta->entries - meta->sampled_entries;

	return Max(change, -change) >
		Min(meta->sampled_entries / 8, fh_weight_of(meta->sampled_entries, meta->saving) / 3);
}

#endif							/* FH_SAVING_H */
