/*-------------------------------------------------------------------------
 *
 * collect.c
 *	  Building an index: making entries of the table's rows.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/parallel.h"
#include "compat/compat.h"
#include "hash/build/collect.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

typedef struct FhCollector
{
	FhHashing	hashing;
	FhEntrySink sink;
	void	   *sink_arg;
	MemoryContext scratch;		/* reset after each row */
	int			count;
	FhEntry		entries[512];
} FhCollector;

/*
 * IndexBuildCallback: hash a row's key, and pass the entries on when enough
 * have gathered.
 */
static void
collect_row(Relation index, ItemPointer tid, Datum *values, bool *isnull,
			bool alive, void *arg)
{
	FhCollector *collector = arg;
	MemoryContext caller = MemoryContextSwitchTo(collector->scratch);
	FhEntry    *entry = &collector->entries[collector->count++];

	fh_check_row_address(index, tid);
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
 * Return the scan for a build that is not concurrent, given its parallel one if any.
 *
 * A heap scan locks the page anew for each row, unless its snapshot is MVCC: by
 * others, a row's visibility can change while the page is pinned.  By SnapshotAny
 * it cannot, and the table's lock keeps new rows out.  So one lock a page will do.
 * The build still decides for itself, row by row, what to index.
 */
static TableScanDesc
scan_by_pages(Relation heap, TableScanDesc scan)
{
	if (scan == NULL)
		scan = table_beginscan_strat(heap, SnapshotAny, 0, NULL, true, true);
	scan->rs_flags |= SO_ALLOW_PAGEMODE;
	return scan;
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
	if (FX_CORE_SCANS_PAGES_BY_ANY_SNAPSHOT && !info->ii_Concurrent &&
		heap->rd_tableam == GetHeapamTableAmRoutine())
		scan = scan_by_pages(heap, scan);
	rows = table_index_build_scan(heap, index, info, true, !IsParallelWorker(),
								  collect_row, &collector, scan);
	sink(sink_arg, collector.entries, collector.count);
	MemoryContextDelete(collector.scratch);

	return rows;
}
