/*-------------------------------------------------------------------------
 *
 * meta.h
 *	  The metapage, and each backend's copy of it.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_META_H
#define FH_META_H

#include "hash/storage/index.h"
#include "opclass/rowshape.h"

extern void fh_open(FhIndex *index, Relation rel, Relation heap);
extern Buffer fh_lock_meta(FhIndex *index, int mode);
extern Buffer fh_try_lock_meta(FhIndex *index);
extern BlockNumber fh_check_length(FhIndex *index);
extern int64 fh_check_extents(FhIndex *index, const FhMeta *meta);
extern bool fh_block_is_slot(const FhMeta *meta, BlockNumber block);
extern void fh_refresh_meta(FhIndex *index);
extern void fh_log_meta_counts(FhIndex *index, FxWalBlock *block, int64 entries, int64 dead);
extern void fh_store_meta_counts(FhIndex *index, Buffer buffer, int64 entries, int64 dead);

/*
 * Fail if the hashes just computed are of other row types than those in the
 * index.  No page may be locked.
 */
static inline void
fh_check_row_shape(FhIndex *index)
{
	FhState    *state = index->state;

	if (unlikely(state->meta.extras & FH_EXTRA_ROW_SHAPE))
		fx_check_row_shape(index->rel, state->meta.row_shape, &state->shape_checked_at);
}

#endif							/* FH_META_H */
