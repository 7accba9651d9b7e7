/*-------------------------------------------------------------------------
 *
 * rows.h
 *	  The order in which the rows of a batch arrived.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_ROWS_H
#define FX_ROWS_H

#include "storage/itemptr.h"

/* Rows on one page whose offsets and numbers both rise by one. */
typedef struct FxRowRun
{
	uint64		number;			/* of the first row */
	ItemPointerData first;
	uint16		count;
} FxRowRun;

/* Starts as zero. */
typedef struct FxRowNumbers
{
	FxRowRun   *runs;
	Size		count;
	Size		allocated;		/* runs */
	Size		sorted;			/* so many are in TID order */
} FxRowNumbers;

extern void fx_rows_start_run(FxRowNumbers *rows, MemoryContext context, ItemPointer tid,
							  uint64 number);
extern uint64 fx_row_number(FxRowNumbers *rows, ItemPointer tid);

/* Add a row to the last run, or return false if it needs one of its own. */
static inline bool
fx_rows_extend_run(FxRowNumbers *rows, ItemPointer tid, uint64 number)
{
	FxRowRun   *run;

	if (rows->count == 0)
		return false;
	run = &rows->runs[rows->count - 1];
	if (number != run->number + run->count || tid->ip_posid != run->first.ip_posid + run->count ||
		memcmp(&tid->ip_blkid, &run->first.ip_blkid, sizeof(BlockIdData)) != 0)
		return false;
	run->count++;
	return true;
}

#endif							/* FX_ROWS_H */
