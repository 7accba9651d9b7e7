/*-------------------------------------------------------------------------
 *
 * writer.c
 *	  Adding a statement's entries for an index to its batch.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "base/activity.h"
#include "base/locks.h"
#include "batch/batch.h"
#include "batch/report.h"
#include "batch/writer.h"

/*
 * A statement checks its unique keys when it has made this many entries, and
 * whenever their number has grown by the factor.  So a bad file fails early, and
 * a good one is still written in a few dense flushes.
 */
#define FIRST_CHECK		1024
#define CHECK_FACTOR	8

static uint64 transaction_number = 1;

/* For the entries that wait. */
static FxEarlyChecks transaction_checks;

/* Does nothing when an abort is what frees the memory. */
static void
copy_ends(void *arg)
{
	fx_flush_all(FX_FLUSH_STATEMENT_END);
}

/*
 * Have COPY write the batches as it frees its memory.  Our utility hook would
 * too, but unseen by the hooks that it calls, such as pg_stat_statements'.
 */
static void
flush_within_copy(CopyFromState copy)
{
	MemoryContextCallback *ending = MemoryContextAllocZero(copy->copycontext, sizeof(*ending));

	ending->func = copy_ends;
	MemoryContextRegisterResetCallback(copy->copycontext, ending);
}

/* Return what the running transaction knows about an index. */
static inline FxTransactionState *
transaction_state(FxState *state)
{
	if (state->transaction.number != transaction_number)
	{
		memset(&state->transaction, 0, sizeof(state->transaction));
		state->transaction.number = transaction_number;
	}
	return &state->transaction;
}

/* Called when a transaction has ended. */
void
fx_writers_end_transaction(void)
{
	transaction_number++;
	transaction_checks.entries = transaction_checks.next = 0;
}

/* As far as its history goes, may an index have a batch that waits? */
static inline bool
index_may_wait(FxState *state)
{
	return !transaction_state(state)->stop_waiting &&
		(state->pending ? state->pending->waits : fx_another_batch_may_wait());
}

/*
 * Called for each of the first entries of a statement whose entries may wait.  Says
 * whether the transaction has made enough for this one to be batched nevertheless.
 */
bool
fx_writer_joins_transaction(FxWriter *writer)
{
	FxState    *state = fx_state_get(writer->write.index, writer->write.method);
	FxTransactionState *transaction = transaction_state(state);

	if (transaction->entries < FX_DIRECT_ENTRIES)
	{
		transaction->entries++;
		return false;
	}
	if (writer->decisions[false] != FX_UNDECIDED || !index_may_wait(state))
		return false;

	fx_writer_decide(writer, state, false);
	if (writer->waits)
		writer->entries = FX_DIRECT_ENTRIES;
	else if (state->pending == NULL)
		transaction->entries = 0;	/* so as not to ask again for each row */
	return writer->waits;
}

/* Ask the policy what the writer's statement may do with its index. */
void
fx_writer_decide(FxWriter *writer, FxState *state, bool unchanged)
{
	FxWrite    *write = &writer->write;

	write->state = state;
	write->statement = fx_statement_of(write->info);
	writer->decisions[unchanged] = fx_decide_batching(write, unchanged);
	fx_report_decision(write, writer->decisions[unchanged] != FX_ROW_BY_ROW);
	if (writer->decisions[unchanged] == FX_ROW_BY_ROW)
		return;

	/*
	 * A flush can come when an updated row's old version is gone and its new
	 * one has no entry yet.  An inserted row with that key then passes its
	 * check, so the new version needs one too.
	 */
	if (writer->decisions[false] == FX_BATCH_AND_CHECK && writer->decisions[true] == FX_BATCH)
		writer->decisions[true] = FX_BATCH_AND_CHECK;

	if (write->statement->copy != NULL)
		flush_within_copy(write->statement->copy);
	writer->waits = write->info->ii_Context == fx_waiting_statement && index_may_wait(state) &&
		fx_decide_waiting(write, writer->decisions[unchanged]);

	/* Entries that end with their statement must not join those that wait. */
	if (state->pending != NULL && state->pending->waits && !writer->waits &&
		!fx_flush(state, FX_FLUSH_DIRECT_INSERT))
		writer->decisions[unchanged] = FX_ROW_BY_ROW;
	state->small_flushes = 0;
}

void
fx_writer_give_up(FxWriter *writer)
{
	writer->decisions[false] = writer->decisions[true] = FX_ROW_BY_ROW;
	fx_explain_refusal(writer->write.index, FX_SMALL_FLUSHES);
}

static FxBatch *
start_batch(const FxWriter *writer)
{
	const FxWrite *write = &writer->write;
	bool		waits = writer->waits && index_may_wait(write->state);
	const FxStatement *statement = write->statement;
	FxBatchOwner owner;
	FxBatch    *batch;

	fx_owner_init(&owner, waits ? NULL : statement->error_context,
				  statement->copy ? statement->copy->cur_relname : NULL,
				  write->index->rd_index->indisunique);
	batch = fx_batch_create(write->index, write->heap, write->state, &owner);
	batch->entries.command = statement->estate ? statement->estate->es_output_cid : InvalidCommandId;
	if (waits)
		fx_batch_set_waiting(batch, true);
	return batch;
}

/*
 * Return a batch of this subtransaction's for the writer's index, with room for
 * size more bytes, or NULL if that cannot be had.
 */
static pg_noinline FxBatch *
make_room(const FxWriter *writer, Size size)
{
	FxState    *state = writer->write.state;
	FxBatch    *batch = fx_batch_of(state);

	if (batch != NULL && batch->owner.subxact != GetCurrentSubTransactionId() &&
		!fx_flush(state, FX_FLUSH_DIRECT_INSERT))
		return NULL;

	while (!fx_batch_memory_allows(fx_batch_of(state), size))
	{
		if (!fx_flush(NULL, FX_FLUSH_MEMORY))
			return NULL;
	}

	batch = state->pending ? fx_batch_of(state) : start_batch(writer);
	fx_batch_enlarge(batch, size);
	return batch;
}

static inline void
check_early_if_due(const FxWriter *writer)
{
	FxEarlyChecks *checks = writer->waits ? &transaction_checks : &writer->write.statement->early_checks;

	if (unlikely(++checks->entries > Max(checks->next, FIRST_CHECK)))
	{
		checks->next = (checks->entries - 1) * CHECK_FACTOR;
		fx_flush_all(FX_FLUSH_EARLY_CHECK);
	}
}

/* If the row numbers of a batch, which can be NULL, may have to grow, keep to the limit first. */
static inline void
make_room_for_row_numbers(const FxBatch *batch)
{
	if (batch != NULL && unlikely(batch->rows.count == batch->rows.allocated) &&
		fx_batch_memory_is_exceeded())
		fx_flush(NULL, FX_FLUSH_MEMORY);
}

/* Return COPY's line, or else a number that rises with each row and is the same in all its indexes. */
static inline uint64
number_row(const FxWrite *write, ItemPointer tid)
{
	static uint64 number = 0;
	static Relation last_heap;
	static ItemPointerData last_tid;

	if (write->statement->copy != NULL)
		return write->statement->copy->cur_lineno;

	if (memcmp(&last_tid, tid, sizeof(last_tid)) != 0 || last_heap != write->heap || number == 0)
	{
		last_heap = write->heap;
		last_tid = *tid;
		number++;
	}
	return number;
}

/*
 * Return room at the end of the index's batch for the entry of the row at tid,
 * which the caller must fill before anything can fail.  The method's sort will
 * have scratch more bytes to work in.  Returns NULL if the entry has to be
 * written directly.
 *
 * This may write batches, so no page may be locked.
 */
void *
fx_writer_reserve(FxWriter *writer, ItemPointer tid, bool unchanged, Size size, Size scratch)
{
	const FxWrite *write = &writer->write;
	bool		checked = writer->decisions[unchanged] == FX_BATCH_AND_CHECK;
	FxBatch    *batch;

	fx_assert_no_page_locked();
	if (unlikely(fx_flush_in_progress))
		return NULL;
	if (checked)
	{
		check_early_if_due(writer);
		make_room_for_row_numbers(fx_batch_of(write->state));
	}

	batch = fx_batch_of(write->state);
	if (unlikely(batch == NULL || batch->owner.subxact != GetCurrentSubTransactionId() ||
				 batch->entries.used + batch->scratch + size + scratch > batch->allocated) &&
		(batch = make_room(writer, size + scratch)) == NULL)
		return NULL;

	if (checked)
	{
		uint64		number = number_row(write, tid);

		if (unlikely(!fx_rows_extend_run(&batch->rows, tid, number)))
			fx_batch_start_run(batch, tid, number);
		batch->check_keys = true;
	}

	fx_count(FX_BATCH_ENTRIES, 1);
	batch->entries.count++;
	batch->entries.updates |= unchanged;
	batch->scratch += scratch;
	batch->entries.used += size;
	return batch->entries.data + batch->entries.used - size;
}

/*
 * Called when a partial check has found that a row's key may be taken.  The
 * row is still alive, but if it is speculative, it dies as soon as it has all
 * its entries.  So write those that wait, and have the rest written directly.
 * No page may be locked.
 */
void
fx_note_contested_row(const IndexInfo *info, ItemPointer tid)
{
	FxStatement *statement = fx_statement_of(info);

	if (statement != NULL && statement->upserts)
	{
		statement->contested = *tid;
		fx_flush_all(FX_FLUSH_DIRECT_INSERT);
	}
}
