/*-------------------------------------------------------------------------
 *
 * bulk_write.c
 *	  As much of PostgreSQL 17's bulk writer as we use, for older servers.
 *
 * The caller fills one buffer at a time, and all pages have the standard
 * layout.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "compat/compat.h"

#ifdef FX_NEED_BULK_WRITE

#include "access/xloginsert.h"
#include "access/xlogrecord.h"

struct BulkWriteState
{
	Relation	rel;
	ForkNumber	fork;
	BlockNumber length;			/* of the file */
	int			npending;
	BlockNumber blocks[XLR_MAX_BLOCK_ID];
	Page		pages[XLR_MAX_BLOCK_ID];
	char		memory[FLEXIBLE_ARRAY_MEMBER];	/* where pages point */
};

static PGIOAlignedBlock zeros;

static bool
is_logged(const BulkWriteState *state)
{
	return RelationNeedsWAL(state->rel) || state->fork == INIT_FORKNUM;
}

BulkWriteState *
smgr_bulk_start_rel(Relation rel, ForkNumber fork)
{
	BulkWriteState *state = palloc(sizeof(BulkWriteState) + (XLR_MAX_BLOCK_ID + 1) * BLCKSZ);

	state->rel = rel;
	state->fork = fork;
	state->length = 0;
	state->npending = 0;
	for (int i = 0; i < XLR_MAX_BLOCK_ID; i++)
		state->pages[i] = (Page) TYPEALIGN(BLCKSZ, state->memory) + i * BLCKSZ;

	return state;
}

/* Log the pages that are queued, and write them, filling any gap with zeros. */
static void
write_pending(BulkWriteState *state)
{
	if (state->npending > 0 && is_logged(state))
		log_newpages(&fx_locator(state->rel), state->fork, state->npending,
					 state->blocks, state->pages, true);

	for (int i = 0; i < state->npending; i++)
	{
		SMgrRelation file = RelationGetSmgr(state->rel);
		BlockNumber block = state->blocks[i];

		PageSetChecksumInplace(state->pages[i], block);
		if (block < state->length)
			smgrwrite(file, state->fork, block, state->pages[i], true);
		for (; state->length <= block; state->length++)
			smgrextend(file, state->fork, state->length,
					   state->length == block ? state->pages[i] : zeros.data, true);
	}
	state->npending = 0;
}

/* Return the buffer for the next page, which must go to smgr_bulk_write() next. */
BulkWriteBuffer
smgr_bulk_get_buf(BulkWriteState *state)
{
	return (BulkWriteBuffer) state->pages[state->npending];
}

/* Queue the buffer to be written as the given block. */
void
smgr_bulk_write(BulkWriteState *state, BlockNumber block, BulkWriteBuffer buffer,
				bool standard)
{
	Assert(standard && buffer == smgr_bulk_get_buf(state));
	state->blocks[state->npending++] = block;
	if (state->npending == XLR_MAX_BLOCK_ID)
		write_pending(state);
}

/* Write what is queued, sync the file if nothing else will, and free the state. */
void
smgr_bulk_finish(BulkWriteState *state)
{
	write_pending(state);

	/*
	 * No checkpoint knows of these writes.  A permanent relation that skips
	 * WAL is synced at commit.
	 */
	if (is_logged(state) ||
		state->rel->rd_rel->relpersistence == RELPERSISTENCE_UNLOGGED)
		smgrimmedsync(RelationGetSmgr(state->rel), state->fork);
	pfree(state);
}

#endif							/* FX_NEED_BULK_WRITE */
