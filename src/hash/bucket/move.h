/*-------------------------------------------------------------------------
 *
 * move.h
 *	  A move of entries from a buffer page to one bucket.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_MOVE_H
#define FH_MOVE_H

#include "hash/storage/link.h"

typedef struct FhMove
{
	FhOwners	owners;			/* both locked exclusively */
	bool		sorted;			/* by hash and TID, or else by descending
								 * position */
	int			count;
	int			done;			/* so many of the entries have moved */
	FhEntry		entries[FH_CAPACITY];
	uint16		positions[FH_CAPACITY]; /* of those, on the buffer page */
} FhMove;

extern void fh_move_begin(FhIndex *index, Buffer buffer_page, FhMove *move);
extern FxWalBlock *fh_move_add_pages(FxWal *wal, const FhMove *move, Buffer target);
extern void fh_move_take(FxWal *wal, FhMove *move, int count, uint8 *marks, int position);

/*
 * Begin a record that adds entries to an exclusively locked page, and return the
 * page's block.  move is NULL for entries that are new to the index.
 */
static inline FxWalBlock *
fh_begin_addition(FxWal *wal, FhIndex *index, const FhMove *move, Buffer target)
{
	fx_assert_page_locked(target, BUFFER_LOCK_EXCLUSIVE);
	fx_wal_begin(wal, index->rel);
	return move ? fh_move_add_pages(wal, move, target) : fx_wal_add(wal, target);
}

#endif							/* FH_MOVE_H */
