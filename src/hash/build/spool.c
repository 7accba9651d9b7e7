/*-------------------------------------------------------------------------
 *
 * spool.c
 *	  A build's entries, sorted within a memory limit.
 *
 * An entry does not fit in a Datum, and as a tuple in tuplesort.c it would take
 * five times the memory.  So runs are sorted by sort.c, and merged here from
 * the server's logical tapes.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/activity.h"
#include "commands/tablespace.h"
#include "hash/build/spool.h"
#include "hash/format/sort.h"
#include "miscadmin.h"
#include "utils/memutils.h"

/* Entries that are read from a tape, or merged, at a time. */
#define CHUNK			256

#define TAPE_BUFFER		(4 * BLCKSZ)

typedef struct FhRun
{
	LogicalTape *tape;
	int			count;
	int			next;
	FhEntry		entries[CHUNK];
} FhRun;

void
fh_spool_begin(FhSpool *spool, int kilobytes)
{
	memset(spool, 0, sizeof(FhSpool));
	spool->context = AllocSetContextCreate(CurrentMemoryContext, "fasthash spool",
										   ALLOCSET_DEFAULT_SIZES);
	spool->limit = Min((Size) kilobytes * 1024 / sizeof(FhEntry), PG_INT32_MAX);
	spool->allocated = CHUNK;
	spool->entries = MemoryContextAlloc(spool->context, CHUNK * sizeof(FhEntry));
}

/* Queue a tape that has been written, for merging. */
static void
add_run(FhSpool *spool, LogicalTape *tape)
{
	LogicalTapeRewindForRead(tape, TAPE_BUFFER);
	spool->runs = lappend(spool->runs, tape);
}

/* Sort the entries in memory, and write them to a new tape as one run. */
static void
spill(FhSpool *spool)
{
	LogicalTape *tape;

	if (spool->tapes == NULL)
	{
		PrepareTempTablespaces();
		spool->tapes = LogicalTapeSetCreate(false, NULL, -1);
	}

	fh_sort_entries(spool->entries, spool->count);
	tape = LogicalTapeCreate(spool->tapes);
	for (Size done = 0; done < spool->count; done += CHUNK)
	{
		CHECK_FOR_INTERRUPTS();
		LogicalTapeWrite(tape, spool->entries + done,
						 Min(spool->count - done, CHUNK) * sizeof(FhEntry));
	}
	add_run(spool, tape);
	spool->count = 0;
	fx_count(FX_BUILD_RUNS, 1);
}

/* Enlarge the full array of entries, or spill it if it has reached the memory limit. */
static void
make_room(FhSpool *spool)
{
	MemoryContext caller = MemoryContextSwitchTo(spool->context);

	if (spool->allocated >= spool->limit)
		spill(spool);
	else
	{
		spool->allocated = Min(2 * spool->allocated, spool->limit);
		spool->entries = repalloc_huge(spool->entries, spool->allocated * sizeof(FhEntry));
	}
	MemoryContextSwitchTo(caller);
}

void
fh_spool_add(FhSpool *spool, const FhEntry *entries, Size count)
{
	for (Size done = 0, part; done < count; done += part)
	{
		if (spool->count == spool->allocated)
			make_room(spool);
		part = Min(count - done, spool->allocated - spool->count);
		memcpy(spool->entries + spool->count, entries + done, part * sizeof(FhEntry));
		spool->count += part;
	}
	spool->total += count;
}

/* Read more of a run.  At its end, free it and return false. */
static bool
read_run(FhRun *run)
{
	run->count = LogicalTapeRead(run->tape, run->entries, sizeof(run->entries)) /
		sizeof(FhEntry);
	run->next = 0;
	if (run->count > 0)
		return true;

	LogicalTapeClose(run->tape);
	pfree(run);
	return false;
}

/* The heap keeps its greatest element first, so the order is reversed. */
static int
compare_runs(Datum a, Datum b, void *arg)
{
	const FhRun *arun = (const FhRun *) DatumGetPointer(a);
	const FhRun *brun = (const FhRun *) DatumGetPointer(b);

	return fh_entry_compare(&brun->entries[brun->next], &arun->entries[arun->next]);
}

/* Start to merge as many of the oldest runs as there is memory for. */
static void
begin_merge(FhSpool *spool)
{
	binaryheap_reset(spool->merge);
	while (spool->runs != NIL && spool->merge->bh_size < spool->merge->bh_space)
	{
		FhRun	   *run = palloc(sizeof(FhRun));

		run->tape = linitial(spool->runs);
		spool->runs = list_delete_first(spool->runs);
		if (read_run(run))
			binaryheap_add(spool->merge, PointerGetDatum(run));
	}
	spool->count = spool->next = 0;
}

/* Merge the next entries into memory, or return false at the end. */
bool
fh_spool_refill(FhSpool *spool)
{
	binaryheap *merge = spool->merge;

	if (merge == NULL)
		return false;

	CHECK_FOR_INTERRUPTS();
	spool->count = spool->next = 0;
	while (spool->count < CHUNK && !binaryheap_empty(merge))
	{
		FhRun	   *run = (FhRun *) DatumGetPointer(binaryheap_first(merge));

		spool->entries[spool->count++] = run->entries[run->next++];
		if (run->next < run->count || read_run(run))
			binaryheap_replace_first(merge, PointerGetDatum(run));
		else
			binaryheap_remove_first(merge);
	}
	return spool->count > 0;
}

/*
 * End the input, and prepare to return the entries in order.  If there are
 * runs, merge them until a single merge can finish the job.
 */
void
fh_spool_sort(FhSpool *spool)
{
	Size		width = spool->limit * sizeof(FhEntry) / (TAPE_BUFFER + BLCKSZ);
	MemoryContext caller;

	if (spool->tapes == NULL)
	{
		fh_sort_entries(spool->entries, spool->count);
		return;
	}

	caller = MemoryContextSwitchTo(spool->context);
	spill(spool);
	pfree(spool->entries);
	spool->entries = palloc(CHUNK * sizeof(FhEntry));
	spool->merge = binaryheap_allocate(Max(width, 2), compare_runs, NULL);

	/* All but the last merge make longer runs. */
	for (begin_merge(spool); spool->runs != NIL; begin_merge(spool))
	{
		LogicalTape *tape = LogicalTapeCreate(spool->tapes);

		while (fh_spool_refill(spool))
			LogicalTapeWrite(tape, spool->entries, spool->count * sizeof(FhEntry));
		add_run(spool, tape);
	}
	spool->kept_tape = LogicalTapeCreate(spool->tapes);
	MemoryContextSwitchTo(caller);
}

/* Having read all entries, go on to read those that were kept. */
void
fh_spool_rewind(FhSpool *spool)
{
	MemoryContext caller = MemoryContextSwitchTo(spool->context);

	spool->next = 0;
	spool->count = spool->kept;
	if (spool->kept_tape)
	{
		add_run(spool, spool->kept_tape);
		spool->kept_tape = NULL;
		begin_merge(spool);
	}
	MemoryContextSwitchTo(caller);
}

void
fh_spool_end(FhSpool *spool)
{
	if (spool->tapes)
		LogicalTapeSetClose(spool->tapes);
	MemoryContextDelete(spool->context);
}
