/*-------------------------------------------------------------------------
 *
 * rows.c
 *	  The order in which the rows of a batch arrived.
 *
 * A unique index is checked in the order of its keys, but the error has to name
 * the first row that it refuses.  So its batch keeps a number for each row: under
 * COPY, the line.  Rows mostly fill a page in order, which takes one run.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "batch/rows.h"
#include "miscadmin.h"

#define ST_SORT				sort_runs
#define ST_ELEMENT_TYPE		FxRowRun
#define ST_COMPARE(a, b)	ItemPointerCompare(&(a)->first, &(b)->first)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE			static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Add a row that does not continue the last run.  Memory is taken from context. */
void
fx_rows_start_run(FxRowNumbers *rows, MemoryContext context, ItemPointer tid, uint64 number)
{
	FxRowRun	run = {number, *tid, 1};

	if (rows->count == rows->allocated)
	{
		Size		allocated = rows->allocated + rows->allocated / 4 + 8;

		rows->runs = rows->runs ? repalloc_huge(rows->runs, allocated * sizeof(FxRowRun)) :
			MemoryContextAlloc(context, allocated * sizeof(FxRowRun));
		rows->allocated = allocated;
	}
	rows->runs[rows->count++] = run;
}

/* Return the number of the row at tid, or 0 if it was given none. */
uint64
fx_row_number(FxRowNumbers *rows, ItemPointer tid)
{
	Size		low = 0;
	Size		high = rows->count;

	if (rows->sorted < rows->count)
	{
		sort_runs(rows->runs, rows->count);
		rows->sorted = rows->count;
	}

	while (low < high)
	{
		Size		middle = low + (high - low) / 2;
		FxRowRun   *run = &rows->runs[middle];
		int			distance = tid->ip_posid - run->first.ip_posid;

		if (ItemPointerCompare(tid, &run->first) < 0)
			high = middle;
		else if (ItemPointerGetBlockNumber(tid) == ItemPointerGetBlockNumber(&run->first) &&
				 distance < run->count)
			return run->number + distance;
		else
			low = middle + 1;
	}
	return 0;
}
