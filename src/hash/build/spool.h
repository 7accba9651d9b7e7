/*-------------------------------------------------------------------------
 *
 * spool.h
 *	  A build's entries, sorted within a memory limit.
 *
 * Add all entries, sort, and read them.  Those that are kept while reading can
 * be read once more after a rewind.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_SPOOL_H
#define FH_SPOOL_H

#include "hash/format/entry.h"
#include "lib/binaryheap.h"
#include "nodes/pg_list.h"
#include "utils/logtape.h"

typedef struct FhSpool
{
	int64		total;			/* entries added */
	FhEntry    *entries;		/* all of them, or those that are in memory */
	Size		count;
	Size		allocated;
	Size		limit;			/* on allocated */
	Size		next;			/* to be read */
	Size		kept;
	MemoryContext context;

	/* Once memory has run out. */
	LogicalTapeSet *tapes;
	List	   *runs;			/* sorted tapes that wait to be merged */
	binaryheap *merge;			/* of those being merged */
	LogicalTape *kept_tape;
} FhSpool;

extern void fh_spool_begin(FhSpool *spool, int kilobytes);
extern void fh_spool_add(FhSpool *spool, const FhEntry *entries, Size count);
extern void fh_spool_sort(FhSpool *spool);
extern bool fh_spool_refill(FhSpool *spool);
extern void fh_spool_rewind(FhSpool *spool);
extern void fh_spool_end(FhSpool *spool);

/* Return the next entry without moving past it, or NULL at the end. */
static inline const FhEntry *
fh_spool_peek(FhSpool *spool)
{
	if (unlikely(spool->next == spool->count) && !fh_spool_refill(spool))
		return NULL;
	return &spool->entries[spool->next];
}

/* How many entries are in memory, from the one last peeked at on? */
static inline Size
fh_spool_ready(const FhSpool *spool)
{
	return spool->count - spool->next;
}

/* Move past count of those entries.  They stay valid until the next peek. */
static inline FhEntry *
fh_spool_take(FhSpool *spool, Size count)
{
	spool->next += count;
	return &spool->entries[spool->next - count];
}

/* Keep entries for the second reading.  No more can be kept than were taken. */
static inline void
fh_spool_keep(FhSpool *spool, FhEntry *entries, Size count)
{
	if (spool->kept_tape)
		LogicalTapeWrite(spool->kept_tape, entries, count * sizeof(FhEntry));
	else if (entries != spool->entries + spool->kept)
		memmove(spool->entries + spool->kept, entries, count * sizeof(FhEntry));
	spool->kept += count;
}

#endif							/* FH_SPOOL_H */
