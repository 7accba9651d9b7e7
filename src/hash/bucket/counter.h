/*-------------------------------------------------------------------------
 *
 * counter.h
 *	  Counting entries without a lock, and deciding when to grow.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_COUNTER_H
#define FH_COUNTER_H

#include "hash/storage/index.h"

extern void fh_credit(FhIndex *index, bool bulk);
extern void fh_grow_before(FhIndex *index, int64 incoming);
extern void fh_grow_after(FhIndex *index, int64 added);

/* Pass whole credits on, and grow the index.  No page may be locked. */
static inline void
fh_count_and_split(FhIndex *index, bool bulk)
{
	fx_assert_no_page_locked();
	if (unlikely((uint64) index->state->uncredited >= FH_CREDIT))
		fh_credit(index, bulk);
}

#endif							/* FH_COUNTER_H */
