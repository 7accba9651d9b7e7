/*-------------------------------------------------------------------------
 *
 * writer.h
 *	  Whether a statement's next entry for an index joins a batch.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_WRITER_H
#define FX_WRITER_H

#include "batch/flush.h"
#include "batch/ops.h"
#include "batch/policy.h"

/* A statement's first entries go straight in, as too few to gain anything. */
#define FX_DIRECT_ENTRIES		16

/* After this many small flushes in a row, so does the rest. */
#define FX_MAX_SMALL_FLUSHES	4

/* One statement's writes to one index.  A method keeps it in ii_AmCache. */
typedef struct FxWriter
{
	Relation	index;
	Relation	heap;
	const IndexInfo *info;
	int			entries;		/* counted up to FX_DIRECT_ENTRIES */

	/* Set once those have passed. */
	FxBatchDecision decision;
	FxState    *state;
	FxStatement *statement;
} FxWriter;

extern void fx_writer_decide(FxWriter *writer, FxState *state);
extern void fx_writer_give_up(FxWriter *writer);
extern void *fx_writer_reserve(FxWriter *writer, ItemPointer tid, Size size, Size scratch);
extern void fx_note_contested_row(const IndexInfo *info, ItemPointer tid);

/* The writer must be zeroed. */
static inline void
fx_writer_init(FxWriter *writer, Relation index, Relation heap, const IndexInfo *info)
{
	writer->index = index;
	writer->heap = heap;
	writer->info = info;
}

/* Count an entry, and say whether it is one of the first.  Call this once for each. */
static inline bool
fx_writer_is_starting(FxWriter *writer)
{
	fx_raise_kept_error();
	if (writer->entries == FX_DIRECT_ENTRIES)
		return false;
	writer->entries++;
	return true;
}

/* Should a later entry, of the row at tid, go to fx_writer_reserve()? */
static inline bool
fx_writer_batches(FxWriter *writer, FxState *state, ItemPointer tid)
{
	if (unlikely(writer->decision == FX_UNDECIDED))
		fx_writer_decide(writer, state);
	if (writer->decision == FX_ROW_BY_ROW)
		return false;
	if (unlikely(state->small_flushes >= FX_MAX_SMALL_FLUSHES))
	{
		fx_writer_give_up(writer);
		return false;
	}
	return likely(writer->statement->contested.ip_posid != tid->ip_posid) ||
		!ItemPointerEquals(&writer->statement->contested, tid);
}

#endif							/* FX_WRITER_H */
