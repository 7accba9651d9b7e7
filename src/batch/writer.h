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
#include "batch/update.h"

/* A statement's first entries, or a transaction's, go straight in, as too few to gain anything. */
#define FX_DIRECT_ENTRIES		16

/* One statement's writes to one index.  A method keeps it in ii_AmCache. */
typedef struct FxWriter
{
	FxWrite		write;
	int			entries;		/* counted up to FX_DIRECT_ENTRIES */
	FxBatchDecision decisions[2];	/* without and with the indexUnchanged
									 * hint */
	bool		waits;			/* its entries may outlive the statement */
} FxWriter;

extern void fx_writers_end_transaction(void);
extern bool fx_writer_joins_transaction(FxWriter *writer);
extern void fx_writer_decide(FxWriter *writer, FxState *state, bool unchanged);
extern void fx_writer_give_up(FxWriter *writer);
extern void *fx_writer_reserve(FxWriter *writer, ItemPointer tid, bool unchanged, Size size,
							   Size scratch);
extern void fx_note_contested_row(const IndexInfo *info, ItemPointer tid);

/* The writer must be zeroed. */
static inline void
fx_writer_init(FxWriter *writer, Relation index, Relation heap, const IndexInfo *info,
			   const FxMethod *method)
{
	writer->write.method = method;
	writer->write.index = index;
	writer->write.heap = heap;
	writer->write.info = info;
}

/* Count an entry, and say whether it is one of the first.  Call this once for each. */
static inline bool
fx_writer_is_starting(FxWriter *writer)
{
	fx_raise_kept_error();
	if (writer->entries == FX_DIRECT_ENTRIES)
		return false;
	writer->entries++;
	return likely(writer->write.info->ii_Context != fx_waiting_statement) || !fx_writer_joins_transaction(writer);
}

/* Should a later entry, of the row at tid, go to fx_writer_reserve()? */
static inline bool
fx_writer_batches(FxWriter *writer, FxState *state, ItemPointer tid, bool unchanged)
{
	FxWrite    *write = &writer->write;

	if (unlikely(writer->decisions[unchanged] == FX_UNDECIDED))
		fx_writer_decide(writer, state, unchanged);
	if (writer->decisions[unchanged] == FX_ROW_BY_ROW)
		return false;
	if (unlikely(state->small_flushes >= FX_MAX_SMALL_FLUSHES))
	{
		fx_writer_give_up(writer);
		return false;
	}

	/*
	 * Whether a changed key is a duplicate depends on the rows that are still
	 * to be updated.
	 */
	if (unchanged)
		return write->triggered == NULL ||
			fx_triggers_kept_columns(write->triggered, write->statement->estate, write->key_columns);
	return likely(write->statement->contested.ip_posid != tid->ip_posid) ||
		!ItemPointerEquals(&write->statement->contested, tid);
}

#endif							/* FX_WRITER_H */
