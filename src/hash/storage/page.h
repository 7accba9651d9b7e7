/*-------------------------------------------------------------------------
 *
 * page.h
 *	  Reading, locking and checking pages.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_PAGE_H
#define FH_PAGE_H

#include "hash/storage/index.h"

/* Stands for the depth of a posting root, which no link tells. */
#define FH_ANY_DEPTH			PG_UINT32_MAX

/* Raise index_corrupted, naming the block. */
#define fh_corrupt(index, block, ...) \
	do { \
		fh_report_corruption((index)->rel, block, __VA_ARGS__); \
		pg_unreachable(); \
	} while (0)

extern void fh_report_corruption(Relation rel, BlockNumber block,
								 const char *detail,...) pg_attribute_printf(3, 4);
extern void fh_init_page(Page page, FhPageKind kind, uint32 owner, uint32 depth);
extern void fh_init_bitmap(Page page, const FhMeta *meta, uint32 group);
extern Buffer fh_read_page(FhIndex *index, BlockNumber block);
extern void fh_check_page(FhIndex *index, Buffer buffer, FhPageKind kind,
						  uint32 owner, uint32 depth);
extern Buffer fh_lock_bitmap(FhIndex *index, uint32 group, int mode);
extern Buffer fh_lock_unused(FhIndex *index, BlockNumber block, int mode, FhLockRank rank);
extern void fh_check_identity(FhIndex *index, BlockNumber from, Buffer buffer,
							  FhPageKind kind, uint32 owner, uint32 depth);
extern bool fh_list_bounds_are_sound(Page page);
extern void fh_check_bounds(FhIndex *index, Buffer buffer);

/* Does the page lead to no overflow page and no posting tree? */
static inline bool
fh_page_stands_alone(Page page)
{
	return fh_head(page)->next == InvalidBlockNumber && fh_head(page)->flags == 0;
}

/* Does the page's header agree that it has no lists? */
static inline bool
fh_page_is_plain(Page page)
{
	return fh_page_end(page) == BLCKSZ && fh_head(page)->nlists == 0 && fh_head(page)->nlisted == 0;
}

/* Are the bounds possible for a bucket, overflow or buffer page? */
static inline bool
fh_entry_bounds_are_sound(Page page)
{
	int			used = fh_page_used(page);

	return (likely(fh_page_is_plain(page)) || fh_list_bounds_are_sound(page)) &&
		used >= 0 && used <= fh_entry_capacity(page) * (int) sizeof(uint16) &&
		used % (FH_STRIDE * sizeof(uint16)) == 0 &&
		((PageHeader) page)->pd_upper ==
		fh_page_end(page) - fh_page_span(page) * (int) sizeof(FhBody);
}

#endif							/* FH_PAGE_H */
