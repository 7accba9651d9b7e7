/*-------------------------------------------------------------------------
 *
 * collect.c
 *	  Building an index: making entries of the table's rows.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/parallel.h"
#include "hash/build/collect.h"
#include "utils/memutils.h"

typedef struct FhCollector
{
	FhHashing	hashing;
	FhEntrySink sink;
	void	   *sink_arg;
	MemoryContext scratch;		/* reset after each row */
	int			count;
	FhEntry		entries[512];
} FhCollector;

static void
collect_row(Relation index, ItemPointer tid, Datum *values, bool *isnull,
			bool alive, void *arg)
{
	FhCollector *collector = arg;
	MemoryContext caller = MemoryContextSwitchTo(collector->scratch);
	FhEntry    *entry = &collector->entries[collector->count++];

	entry->hash = fh_hash_key(index, collector->hashing, values, isnull);
	entry->tid = *tid;
	entry->marked = entry->doomed = false;
	MemoryContextSwitchTo(caller);
	MemoryContextReset(collector->scratch);

	if (collector->count == lengthof(collector->entries))
	{
		collector->sink(collector->sink_arg, collector->entries, collector->count);
		collector->count = 0;
	}
}

/*
 * Give sink the entries of the whole table, or of our share of a parallel scan.
 * Returns the number of live rows.
 */
double
fh_scan_table(Relation heap, Relation index, IndexInfo *info, FhHashing hashing,
			  TableScanDesc scan, FhEntrySink sink, void *sink_arg)
{
	FhCollector collector = {hashing, sink, sink_arg};
	double		rows;

	collector.scratch = AllocSetContextCreate(CurrentMemoryContext, "fasthash build",
											  ALLOCSET_DEFAULT_SIZES);
	rows = table_index_build_scan(heap, index, info, true, !IsParallelWorker(),
								  collect_row, &collector, scan);
	sink(sink_arg, collector.entries, collector.count);
	MemoryContextDelete(collector.scratch);

	return rows;
}
