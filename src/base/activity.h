/*-------------------------------------------------------------------------
 *
 * activity.h
 *	  This backend's counters, as shown by fasthash_activity().
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_ACTIVITY_H
#define FX_ACTIVITY_H

#define FX_COUNTERS(X) \
	X(FX_INSERTS, "inserts") \
	X(FX_LOOKUPS, "lookups") \
	X(FX_LOOKUP_PAGES, "lookup_pages") \
	X(FX_PREFETCHES, "prefetches") \
	X(FX_METAPAGE_LOCKS, "metapage_locks") \
	X(FX_CREDITS, "credits") \
	X(FX_CREDITS_DEFERRED, "credits_deferred") \
	X(FX_SPLITS, "splits") \
	X(FX_SPLITS_AVOIDED, "splits_avoided") \
	X(FX_ENTRIES_BUFFERED, "entries_buffered") \
	X(FX_ENTRIES_MOVED, "entries_moved") \
	X(FX_BUFFER_MOVES, "buffer_moves") \
	X(FX_BUFFER_SPLITS, "buffer_splits") \
	X(FX_OVERFLOW_BATCHES, "overflow_batches") \
	X(FX_OVERFLOW_CLAIMS, "overflow_claims") \
	X(FX_OVERFLOW_FREES, "overflow_frees") \
	X(FX_LEAKS_RECLAIMED, "leaks_reclaimed") \
	X(FX_POSTINGS_CREATED, "postings_created") \
	X(FX_POSTINGS_DISSOLVED, "postings_dissolved") \
	X(FX_ENTRIES_MARKED, "entries_marked") \
	X(FX_ENTRIES_SKIPPED, "entries_skipped") \
	X(FX_ENTRIES_SHED, "entries_shed") \
	X(FX_KEYS_COMPARED, "keys_compared") \
	X(FX_BUILD_RUNS, "build_runs") \
	X(FX_BUILD_WORKERS, "build_workers") \
	X(FX_CACHE_HITS, "cache_hits") \
	X(FX_CACHE_MISSES, "cache_misses") \
	X(FX_BATCH_ENTRIES, "batch_entries") \
	X(FX_BATCH_FLUSHES, "batch_flushes") \
	X(FX_BATCH_CLASHES, "batch_clashes") \
	X(FX_ACCELERATED_ENTRIES, "accelerated_entries") \
	X(FX_LEAF_MERGES, "leaf_merges") \
	X(FX_LEAF_SPLITS, "leaf_splits") \
	X(FX_INDEX_STATES, "index_states") \
	X(FX_DELETION_PASSES, "deletion_passes") \
	X(FX_DESCENTS_SAVED, "descents_saved") \
	X(FX_TABLE_PREFETCHES, "table_prefetches") \
	X(FX_READS_TIMED, "reads_timed") \
	X(FX_SLOW_READS, "slow_reads") \
	X(FX_BATCH_PAGES, "batch_pages")

#define FX_COUNTER_SYMBOL(symbol, name) symbol,

typedef enum FxCounter
{
	FX_COUNTERS(FX_COUNTER_SYMBOL)
	FX_NUM_COUNTERS
} FxCounter;

extern int64 fx_counters[FX_NUM_COUNTERS];

extern void fx_activity_attach(void);
extern void fx_activity_publish(void);

static inline void
fx_count(FxCounter counter, int64 amount)
{
	fx_counters[counter] += amount;
}

#endif							/* FX_ACTIVITY_H */
