/*-------------------------------------------------------------------------
 *
 * flush.c
 *	  Which batches are written for which reason.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "base/activity.h"
#include "base/fault.h"
#include "batch/apply.h"
#include "batch/flush.h"
#include "miscadmin.h"

/* A flush of fewer entries than this costs more than it saves. */
#define SMALL_FLUSH		8

bool		fx_flush_in_progress = false;

/*
 * May the batch be written just now?  Not for a query that an index's support
 * function runs under a page lock, which holds interrupts off.  Being immutable,
 * the function has no business with the statement's rows.
 */
static bool
may_write(const FxBatch *batch)
{
	return InterruptHoldoffCount <= batch->owner.holdoffs;
}

/* Fail a batch's statement.  For a duplicate, name the first row that any index refuses. */
static void
fail_statement(const FxBatch *failed, FxFailure failure)
{
	for (FxBatch *batch = fx_next_batch(NULL); batch != NULL; batch = fx_next_batch(batch))
	{
		if (failure.error->sqlerrcode == ERRCODE_UNIQUE_VIOLATION && batch->check_keys &&
			batch->owner.subxact == failed->owner.subxact)
			fx_check_earlier_rows(batch, &failure);
	}
	fx_fail_statement(failed->owner.subxact, failure.error);
}

static void
write_batch(FxBatch *batch, FxFlushReason reason)
{
	if (!fx_statement_has_failed(batch->owner.subxact))
	{
		FxFailure	failure = fx_apply_batch(batch, batch->check_keys, reason != FX_FLUSH_COMMIT);

		if (failure.error == NULL)
			return;
		fail_statement(batch, failure);
	}

	/*
	 * The statement is lost, but a function of its is about to read the
	 * index, and could raise an error of its own for a row that it misses.
	 * Should this fail as well, the first error is still the one to report.
	 */
	(void) fx_apply_batch(batch, false, true);
}

static void
write_and_count(FxBatch *batch, FxFlushReason reason)
{
	FxFlushTotals *totals = &batch->state->totals;
	instr_time	start;
	instr_time	end;

	INSTR_TIME_SET_CURRENT(start);
	write_batch(batch, reason);
	INSTR_TIME_SET_CURRENT(end);

	INSTR_TIME_ACCUM_DIFF(totals->time, end, start);
	totals->entries += batch->entries.count;
	totals->flushes++;
	fx_count(FX_BATCH_FLUSHES, 1);
}

/* Note whether a flush shows that batching, or waiting, does not pay for its index. */
static void
weigh_flush(FxBatch *batch, FxFlushReason reason)
{
	FxState    *state = batch->state;
	int		   *small_flushes = batch->entries.waits ? &state->transaction.small_flushes : &state->small_flushes;

	if (reason <= FX_FLUSH_DIRECT_INSERT)
		*small_flushes = batch->entries.count < SMALL_FLUSH ? *small_flushes + 1 : 0;

	if (batch->entries.waits && (reason == FX_FLUSH_METHOD || *small_flushes >= FX_MAX_SMALL_FLUSHES))
	{
		state->transaction.stop_waiting = true;
		fx_batch_set_waiting(batch, false);
	}
}

static void
flush_batch(FxBatch *batch, FxFlushReason reason)
{
	if (batch->entries.count > 0)
		write_and_count(batch, reason);

	/* This can end the waiting, of which an error had to tell. */
	weigh_flush(batch, reason);

	if (reason >= FX_FLUSH_EARLY_CHECK)
		fx_batch_empty(batch);
	else
		fx_batch_drop(batch);
}

/* Flush the batches whose keys are checked, or the others. */
static void
flush_each(bool check_keys, FxFlushReason reason)
{
	bool		spare_waiting = reason == FX_FLUSH_HARMLESS_QUERY || reason == FX_FLUSH_STATEMENT_END;

	for (FxBatch *batch = fx_next_batch(NULL), *next; batch != NULL; batch = next)
	{
		next = fx_next_batch(batch);
		if (batch->check_keys == check_keys && !(spare_waiting && batch->entries.waits) && may_write(batch))
			flush_batch(batch, reason);
	}
}

static FxBatch *
find_largest(void)
{
	FxBatch    *largest = NULL;

	for (FxBatch *batch = fx_next_batch(NULL); batch != NULL; batch = fx_next_batch(batch))
	{
		if ((largest == NULL || batch->allocated > largest->allocated) && may_write(batch))
			largest = batch;
	}
	return largest;
}

static bool
flush_for_reason(FxState *state, FxFlushReason reason)
{
	if (state != NULL || reason == FX_FLUSH_MEMORY)
	{
		/* Writing only the largest batches keeps flushes dense. */
		FxBatch    *batch = state ? fx_batch_of(state) : find_largest();

		if (batch == NULL || !may_write(batch))
			return false;
		flush_batch(batch, reason);
		return true;
	}

	/* A duplicate makes it pointless to write the others. */
	flush_each(true, reason);
	if (reason != FX_FLUSH_EARLY_CHECK)
		flush_each(false, reason);
	return true;
}

/*
 * Write the batch of the index that has the given state, or for NULL those that
 * the reason calls for.  Returns false if that cannot be done just now.  Every
 * flush comes through here.  The caller holds no page.
 */
bool
fx_flush(FxState *state, FxFlushReason reason)
{
	bool		flushed;

	/* An abort also frees the memory of a COPY, which is a reason to flush. */
	if (fx_flush_in_progress || !IsTransactionState() ||
		(reason == FX_FLUSH_COMMIT && fx_fault_is_armed("lose-batches")))
		return false;
	fx_raise_kept_error();

	fx_flush_in_progress = true;
	PG_TRY();
	{
		flushed = flush_for_reason(state, reason);
	}
	PG_FINALLY();
	{
		fx_flush_in_progress = false;
	}
	PG_END_TRY();
	return flushed;
}

/* Called when a transaction or a subtransaction aborts. */
void
fx_flush_abort(SubTransactionId subxact)
{
	fx_batch_drop_aborted(subxact);
	fx_forget_errors(subxact);
}
