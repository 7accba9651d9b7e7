/*-------------------------------------------------------------------------
 *
 * apply.c
 *	  Taking one batch's entries to their index.
 *
 * The method sorts the entries, and writes them a page at a time.  One that it
 * leaves, such as a key that may be taken, is inserted by itself before the next
 * page.  So we wait for a rival with no later key of a btree written, and sessions
 * that insert in the order of the key cannot deadlock.
 *
 * Only such an insertion can find a duplicate.  From the first on, a unique batch
 * is written in a subtransaction, so that we can catch the error and look for an
 * earlier row that deserves it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xact.h"
#include "base/activity.h"
#include "base/fault.h"
#include "base/locks.h"
#include "base/method.h"
#include "batch/ahead.h"
#include "batch/apply.h"
#include "batch/flush_error.h"
#include "miscadmin.h"
#include "storage/predicate.h"
#include "utils/memutils.h"

typedef struct FxApply
{
	FxFlush		flush;
	FxBatch    *batch;
	const FxBatchOps *ops;
	uint32		next;			/* the position that is being worked on */
	uint32		leftovers_end;	/* those up to here get no other page */
	FxFlushAhead ahead;
	const FxFailure *known;		/* for fx_check_earlier_rows() */

	MemoryContext caller;
	MemoryContext context;		/* lasts for the flush */
	MemoryContext scratch;		/* is reset after each step */
	ErrorContextCallback frame;
	ErrorContextCallback *callers_frame;
} FxApply;

typedef struct FxLeftover
{
	uint64		row;
	uint32		position;
} FxLeftover;

#define ST_SORT				sort_by_row
#define ST_ELEMENT_TYPE		FxLeftover
#define ST_COMPARE(a, b)	(((a)->row > (b)->row) - ((a)->row < (b)->row))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE			static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Return the number of the row at a position, or 0 if it has none or is written. */
static uint64
row_at(const FxApply *apply, uint32 position)
{
	ItemPointer tid;

	if (position >= apply->flush.count)
		return 0;
	tid = apply->ops->tid_at(&apply->flush, position);
	return fx_is_written(tid) ? 0 : fx_row_number(&apply->batch->rows, tid);
}

static void
report_line(void *arg)
{
	const FxApply *apply = arg;
	uint64		line = row_at(apply, apply->next);

	if (line > 0)
		fx_report_copy_line(&apply->batch->owner, line);
}

static void
report_waiting(void *arg)
{
	errcontext("checking keys that earlier INSERT statements left to wait, under fasthash.batch_scope");
}

/* Sort the batch, and enter its owner's error context. */
static void
begin_apply(FxApply *apply, FxBatch *batch, bool check_keys)
{
	FxFlush		flush = {batch->index, batch->heap, batch->state, &batch->entries, check_keys, &batch->rows};

	fx_assert_no_page_locked();
	apply->flush = flush;
	apply->flush.guarded = batch->index->rd_index->indisunique && !batch->check_keys;
	apply->batch = batch;
	apply->ops = batch->state->method->batch_ops;
	apply->next = apply->leftovers_end = 0;

	apply->callers_frame = error_context_stack;
	error_context_stack = batch->owner.context;
	apply->context = AllocSetContextCreate(CurTransactionContext, "fasthash flush",
										   ALLOCSET_DEFAULT_SIZES);
	apply->scratch = AllocSetContextCreate(apply->context, "fasthash flush step",
										   ALLOCSET_DEFAULT_SIZES);
	apply->caller = MemoryContextSwitchTo(apply->context);

	fx_fault_point("batch-start");
	apply->ops->sort(&apply->flush);
	fx_flush_ahead_init(&apply->ahead, &apply->flush);
	MemoryContextSwitchTo(apply->scratch);

	if (check_keys && (batch->entries.waits || NameStr(batch->owner.copy_table)[0] != '\0'))
	{
		apply->frame.callback = batch->entries.waits ? report_waiting : report_line;
		apply->frame.arg = apply;
		apply->frame.previous = error_context_stack;
		error_context_stack = &apply->frame;
	}
}

/* Leave the flush.  Returns its failure, if error is one, and raises any other. */
static FxFailure
end_apply(FxApply *apply, ErrorData *error)
{
	FxFailure	failure = {error, 0, RelationGetRelid(apply->batch->index)};

	if (error != NULL && !fx_error_fails_statement(error))
		ReThrowError(error);
	if (error != NULL)
		failure.row = row_at(apply, apply->next);
	else if (apply->ops->finish != NULL)
		apply->ops->finish(&apply->flush);

	error_context_stack = apply->callers_frame;
	MemoryContextSwitchTo(apply->caller);
	MemoryContextDelete(apply->context);
	return failure;
}

/*
 * Called after each write.  DROP INDEX CONCURRENTLY and REINDEX CONCURRENTLY move an
 * invalid index's predicate locks to its table.  A reader that has missed one of our
 * rows may have had its lock moved since, so look for it there as well.
 */
static void
end_step(FxApply *apply)
{
	if (unlikely(!apply->flush.index->rd_index->indisvalid))
		CheckForSerializableConflictIn(apply->flush.heap, NULL, InvalidBlockNumber);
	MemoryContextReset(apply->scratch);
}

static void
count_page(FxApply *apply)
{
	apply->flush.state->totals.pages++;
	fx_count(FX_BATCH_PAGES, 1);
}

/* Write the next page's entries, and note how far any that it leaves go. */
static void
write_page(FxApply *apply)
{
	uint32		start = apply->next;
	uint32		end = start;

	CHECK_FOR_INTERRUPTS();
	fx_flush_look_ahead(&apply->ahead, end);
	if (apply->ops->write_page(&apply->flush, &end))
		apply->next = end;
	else
		apply->leftovers_end = end;
	if (end > start)
		count_page(apply);
	end_step(apply);
}

/* Insert the entry at the next position by itself, unless it is written. */
static void
insert_leftover(FxApply *apply)
{
	ItemPointer tid = apply->ops->tid_at(&apply->flush, apply->next);

	if (!fx_is_written(tid))
	{
		CHECK_FOR_INTERRUPTS();
		apply->ops->insert_entry(&apply->flush, apply->next);
		fx_mark_written(tid);
		count_page(apply);
		end_step(apply);
	}
	apply->next++;
}

/* An FxOwnerCall. */
static void
write_the_rest(void *arg)
{
	FxApply    *apply = arg;

	while (apply->next < apply->flush.count)
	{
		if (apply->next < apply->leftovers_end)
			insert_leftover(apply);
		else
			write_page(apply);
	}
}

/*
 * Write all of a batch, unless it fails.  An error that is the verdict on a row
 * is returned, or raised if nothing but the statement can catch it; any other is
 * raised.  All are without may_catch, as the server cannot roll back a subtransaction
 * of a block that has ended.  No page may be locked.
 */
FxFailure
fx_apply_batch(FxBatch *batch, bool check_keys, bool may_catch)
{
	/* Under SERIALIZABLE, the write to any page can fail the statement. */
	bool		catch_all = IsolationIsSerializable() && fx_in_inner_subxact(batch->owner.subxact);
	ErrorData  *error = NULL;
	FxApply		apply;

	begin_apply(&apply, batch, check_keys);
	if (!catch_all && !check_keys)
		write_the_rest(&apply);
	while (!catch_all && apply.next < apply.flush.count && apply.next >= apply.leftovers_end)
		write_page(&apply);
	if (apply.next < apply.flush.count && may_catch)
		error = fx_call_as_owner(&batch->owner, write_the_rest, &apply);
	else if (apply.next < apply.flush.count)
		fx_call_in_role(&batch->owner, write_the_rest, &apply);
	return end_apply(&apply, error);
}

/*
 * Would a btree have checked the entry at a position before the one that failed?
 * A row gets its entries in the order of the indexes' OIDs.
 */
static bool
precedes_failure(const FxApply *apply, uint32 position)
{
	uint64		row = row_at(apply, position);

	return row > 0 &&
		(row < apply->known->row ||
		 (row == apply->known->row && RelationGetRelid(apply->flush.index) < apply->known->index));
}

/* Did the rows before the one that failed arrive in the order of the index? */
static bool
earlier_rows_are_in_order(const FxApply *apply)
{
	uint64		last = 0;

	for (uint32 position = 0; position < apply->flush.count; position++)
	{
		CHECK_FOR_INTERRUPTS();
		if (!precedes_failure(apply, position))
			continue;
		if (row_at(apply, position) < last)
			return false;
		last = row_at(apply, position);
	}
	return true;
}

/*
 * An FxOwnerCall.  Visit only the pages that earlier rows go to, and then insert
 * their leftovers in order of arrival, so that the first error is the one.  If that
 * is the index's order too, each goes in at once: we must not wait for its rival
 * with later keys written.
 */
static void
write_earlier_rows(void *arg)
{
	FxApply    *apply = arg;
	FxLeftover *leftovers = MemoryContextAllocHuge(apply->context, apply->flush.count * sizeof(FxLeftover));
	uint32		count = 0;
	bool		in_order = earlier_rows_are_in_order(apply);

	while (apply->next < apply->flush.count)
	{
		CHECK_FOR_INTERRUPTS();
		if (!precedes_failure(apply, apply->next))
			apply->next++;
		else if (apply->next >= apply->leftovers_end)
			write_page(apply);
		else if (in_order)
			insert_leftover(apply);
		else
		{
			leftovers[count].row = row_at(apply, apply->next);
			leftovers[count++].position = apply->next++;
		}
	}

	sort_by_row(leftovers, count);
	for (uint32 i = 0; i < count; i++)
	{
		apply->next = leftovers[i].position;
		insert_leftover(apply);
	}
}

/*
 * Given a duplicate, replace it by that of the earliest row that this batch's
 * index refuses, if that comes before.  No page may be locked.
 */
void
fx_check_earlier_rows(FxBatch *batch, FxFailure *failure)
{
	FxApply		apply;
	FxFailure	earlier;

	begin_apply(&apply, batch, true);
	apply.known = failure;
	earlier = end_apply(&apply, fx_call_as_owner(&batch->owner, write_earlier_rows, &apply));
	if (earlier.error != NULL && earlier.error->sqlerrcode == ERRCODE_UNIQUE_VIOLATION)
		*failure = earlier;
}
