/*-------------------------------------------------------------------------
 *
 * ops.h
 *	  What an index method and the batch layer need from each other.
 *
 * The method decides what an entry looks like, and how it gets onto a page.  The
 * batch layer decides when that happens, and deals with order and errors.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FX_OPS_H
#define FX_OPS_H

#include "base/state.h"
#include "batch/obstacle.h"
#include "batch/rows.h"
#include "lib/ilist.h"

/* The entries of a batch.  Each holds the TID of its row somewhere. */
typedef struct FxEntries
{
	char	   *data;			/* MAXALIGNed */
	Size		used;			/* bytes of data; the scratch space follows */
	Size		count;
	bool		updates;		/* some came with the indexUnchanged hint */
	bool		waits;			/* they may outlive their statement */
	CommandId	command;		/* the first that made a row, if that is known */
} FxEntries;

/*
 * The batches that end with their statement and those that wait, the oldest first.
 * Methods only ask whether there are any.
 */
extern dlist_head fx_batches;
extern dlist_head fx_waiting_batches;

/* One attempt to write a batch. */
typedef struct FxFlush
{
	Relation	index;
	Relation	heap;
	FxState    *state;
	FxEntries  *entries;
	bool		check_keys;		/* no key may be taken already */
	FxRowNumbers *rows;			/* then, the order in which rows arrived */
	bool		guarded;		/* or, each is held by its row's old version */

	/* Set by the method's sort. */
	uint32		count;			/* positions in the sorted order */
	void	   *method_data;
} FxFlush;

/*
 * No page is locked when one of these is called, or when it returns.  What sort
 * allocates lasts for the flush; what the others do, only for the call.
 */
typedef struct FxBatchOps
{
	/* Return why the index cannot be batched, if it cannot. */
	FxObstacle	(*obstacle) (Relation index, bool check_keys);

	/*
	 * Give each entry that is not written yet a position, in the order of the
	 * index.  Keys that are checked and may be equal go in order of arrival.
	 */
	void		(*sort) (FxFlush *flush);

	/* Return the TID within the entry at a position. */
	ItemPointer (*tid_at) (const FxFlush *flush, uint32 position);

	/*
	 * Write entries from *position on that go to one page, marking each, and
	 * advance *position.  It may stay, if the call has made room instead.
	 * Returns false if some of the entries passed are left for insert_entry.
	 * This never waits for a transaction, nor reports a duplicate.
	 */
	bool		(*write_page) (FxFlush *flush, uint32 *position);

	/* Insert one entry as aminsert would.  The caller marks it. */
	void		(*insert_entry) (FxFlush *flush, uint32 position);

	/* Called, unless it is NULL, when all entries are written. */
	void		(*finish) (FxFlush *flush);

	/*
	 * Pass to fx_announce() the page that write_page will need at *position,
	 * and advance that beyond the page's entries.  Returns whether a read has
	 * started.
	 */
	bool		(*announce_page) (FxFlush *flush, uint32 *position);

	/*
	 * Likewise, read that page and announce the rows that write_page will
	 * look up.
	 */
	void		(*announce_rows) (FxFlush *flush, uint32 *position);

	/* Announce the page for a key that is about to be inserted by itself. */
	void		(*announce_key) (Relation index, Datum *values, bool *isnull);
} FxBatchOps;

/*
 * An entry that is in the index loses its TID, with nothing between its WAL
 * record and this that can fail.  That is the only record of progress: a batch
 * can survive an error, and is then added to and sorted again.
 */
static inline void
fx_mark_written(ItemPointer tid)
{
	tid->ip_posid = InvalidOffsetNumber;
}

static inline bool
fx_is_written(const ItemPointerData *tid)
{
	return tid->ip_posid == InvalidOffsetNumber;
}

#endif							/* FX_OPS_H */
