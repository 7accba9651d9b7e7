/*-------------------------------------------------------------------------
 *
 * buffer.c
 *	  Adding entries by way of the write buffer, if there is one.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/bucket/buffer.h"

/*
 * Make room on a full buffer page, by moving entries to the bucket that has
 * most of them.  The caller holds that page exclusively and no other, also on
 * return.
 */
static pg_noinline void
move_to_one_bucket(FhIndex *index, Buffer buffer_page)
{
	FhMove		move;

	fh_move_begin(index, buffer_page, &move);
	fh_append_moved(index, &move);
	fx_release_page(move.owners.bucket);
	fx_count(FX_BUFFER_MOVES, 1);
}

/*
 * As fh_append(), for the exclusively locked buffer page that owns the entries.
 * That stays locked throughout.  The caller holds no other page.
 */
int
fh_append_buffered(FhIndex *index, Buffer buffer_page, const FhEntry *entries, int count)
{
	int			room;

	while ((room = FH_CAPACITY - fh_page_count(BufferGetPage(buffer_page))) == 0)
		move_to_one_bucket(index, buffer_page);

	count = fh_append(index, buffer_page, entries, Min(count, room));
	fx_count(FX_ENTRIES_BUFFERED, count);
	return count;
}
