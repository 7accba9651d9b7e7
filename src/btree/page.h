/*-------------------------------------------------------------------------
 *
 * page.h
 *	  Reading btree pages that may be damaged.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FB_PAGE_H
#define FB_PAGE_H

#include "btree/order.h"
#include "utils/rel.h"

/* A private copy of a page. */
typedef struct FbPage
{
	BlockNumber block;
	PGAlignedBlock image;
} FbPage;

typedef struct FbReader
{
	Relation	index;
	BufferAccessStrategy strategy;
	BlockNumber nblocks;		/* the index has at least this many */
} FbReader;

/* Report damage, with a detail message made from the remaining arguments. */
#define fb_corrupt(reader, block, ...) \
	ereport(ERROR, \
			(errcode(ERRCODE_INDEX_CORRUPTED), \
			 errmsg("index \"%s\" is corrupted at block %u", \
					RelationGetRelationName((reader)->index), (block)), \
			 errdetail(__VA_ARGS__), \
			 errhint("REINDEX the index.")))

static inline BTPageOpaque
fb_opaque(FbPage *page)
{
	return BTPageGetOpaque(page->image.data);
}

extern void fb_reader_init(FbReader *reader, Relation index);
extern bool fb_block_exists(FbReader *reader, BlockNumber block);
extern void fb_copy_page(FbReader *reader, BlockNumber block, FbPage *page);
extern void fb_check_page(FbReader *reader, FbPage *page);
extern BTMetaPageData fb_read_meta(FbReader *reader);

#endif							/* FB_PAGE_H */
