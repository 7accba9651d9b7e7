/*-------------------------------------------------------------------------
 *
 * page.c
 *	  Reading, locking and checking pages.
 *
 * Nothing that a page says is trusted until it has passed through here.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/fault.h"
#include "hash/storage/page.h"

/* Raise index_corrupted for a block.  Call this through fh_corrupt(). */
void
fh_report_corruption(Relation rel, BlockNumber block, const char *detail,...)
{
	char		message[256];
	va_list		args;

	va_start(args, detail);
	vsnprintf(message, sizeof(message), detail, args);
	va_end(args);

	ereport(ERROR,
			(errcode(ERRCODE_INDEX_CORRUPTED),
			 errmsg("index \"%s\" is corrupted at block %u",
					RelationGetRelationName(rel), block),
			 errdetail_internal("%s", message),
			 errhint("REINDEX the index.")));
}

/* Initialize an empty page.  This logs nothing. */
void
fh_init_page(Page page, FhPageKind kind, uint32 owner, uint32 depth)
{
	FhPageHead *head = fh_head(page);

	PageInit(page, BLCKSZ, 0);
	fh_page_set_used(page, 0);
	head->kind = kind;
	head->owner = owner;
	head->next = InvalidBlockNumber;
	head->depth = depth;
}

/* Make a bitmap page on which no block is free. */
void
fh_init_bitmap(Page page, const FhMeta *meta, uint32 group)
{
	fh_init_page(page, FH_BITMAP, group, 0);
	fh_page_set_used(page, fh_group_size(meta) / 8);
	memset(fh_bits(page), 0xFF, fh_page_used(page));
}

/* Pin a page. */
Buffer
fh_read_page(FhIndex *index, BlockNumber block)
{
	Assert(block != P_NEW);
	fx_fault_point("page-read");
	return ReadBufferExtended(index->rel, MAIN_FORKNUM, block, RBM_NORMAL,
							  index->strategy);
}

static const char *
kind_name(uint16 kind)
{
	switch (kind)
	{
		case FH_META:
			return "the metapage";
		case FH_BITMAP:
			return "a bitmap page";
		case FH_BUCKET:
			return "a bucket page";
		case FH_OVERFLOW:
			return "an overflow page";
		case FH_POSTING:
			return "a posting page";
		case FH_BUFFER:
			return "a buffer page";
		case FH_FREE:
			return "a free page";
		case 0:
			return "a zeroed page";
		default:
			return "an unknown kind of page";
	}
}

/*
 * Raise an error unless a page's header has the given kind, owner and depth.
 * from is the block that links to it, for the message.
 */
void
fh_check_identity(FhIndex *index, BlockNumber from, Buffer buffer, FhPageKind kind,
				  uint32 owner, uint32 depth)
{
	const FhPageHead *head = fh_head(BufferGetPage(buffer));

	if (head->kind != kind)
		fh_corrupt(index, BufferGetBlockNumber(buffer),
				   "Block %u leads to %s here, but this is %s.",
				   from, kind_name(kind), kind_name(head->kind));
	if (head->owner != owner ||
		(depth == FH_ANY_DEPTH ? head->depth >= FH_MAX_HEIGHT : head->depth != depth))
		fh_corrupt(index, BufferGetBlockNumber(buffer),
				   "Block %u leads to %s of owner %u here, but this one has owner %u and depth %u.",
				   from, kind_name(kind), owner, head->owner, head->depth);
}

/* Can a page of this kind have lists, and is there room for those that its header counts? */
bool
fh_list_bounds_are_sound(Page page)
{
	const FhPageHead *head = fh_head(page);
	int			size = BLCKSZ - fh_page_end(page);

	return (head->kind == FH_BUCKET || head->kind == FH_OVERFLOW || (head->kind == FH_POSTING && head->depth == 0)) &&
		head->nlists > 0 && head->nlists <= head->nlisted && head->nlisted <= FH_MAX_LISTED &&
		size % 8 == 0 && size >= fh_special_size(head->nlists, 0) && fh_plain_room(page) >= 0;
}

/* Are pd_lower, pd_upper and pd_special possible for the page's kind? */
static bool
bounds_are_sound(FhIndex *index, Page page)
{
	const FhPageHead *head = fh_head(page);
	int			used = fh_page_used(page);

	if (head->kind == FH_BUCKET || head->kind == FH_OVERFLOW || head->kind == FH_BUFFER)
		return fh_entry_bounds_are_sound(page);
	if (!(fh_page_is_plain(page) || fh_list_bounds_are_sound(page)) ||
		used < 0 || ((PageHeader) page)->pd_upper != fh_page_end(page))
		return false;
	if (head->kind == FH_META)
		return used == fh_meta_size(fh_meta(page));
	if (head->kind == FH_BITMAP)
		return used == (int) fh_group_size(&index->state->meta) / 8;
	if (fh_posting_count(page) > (head->depth == 0 ? fh_leaf_capacity(page) : FH_INNER_CAPACITY))
		return false;
	return head->depth == 0 ? used % sizeof(ItemPointerData) == 0 :
		used > 0 && used % sizeof(FhBranch) == 0;
}

/* Check that a locked page's bounds suit its kind. */
void
fh_check_bounds(FhIndex *index, Buffer buffer)
{
	Page		page = BufferGetPage(buffer);

	if (!bounds_are_sound(index, page))
		fh_corrupt(index, BufferGetBlockNumber(buffer),
				   "The bounds %u, %u and %d, with %u lists of %u TIDs, are impossible on %s.",
				   ((PageHeader) page)->pd_lower, ((PageHeader) page)->pd_upper, fh_page_end(page),
				   fh_head(page)->nlists, fh_head(page)->nlisted,
				   kind_name(fh_head(page)->kind));
}

/* Check the identity and bounds of a locked page whose block the metapage gave. */
void
fh_check_page(FhIndex *index, Buffer buffer, FhPageKind kind, uint32 owner,
			  uint32 depth)
{
	fh_check_identity(index, FH_META_BLOCK, buffer, kind, owner, depth);
	fh_check_bounds(index, buffer);
	if (kind == FH_BUFFER && !fh_page_stands_alone(BufferGetPage(buffer)))
		fh_corrupt(index, BufferGetBlockNumber(buffer), "The buffer page has a link or a flag.");
}

/*
 * Return a group's bitmap page, locked in mode.  The caller holds no other
 * bitmap page.
 */
Buffer
fh_lock_bitmap(FhIndex *index, uint32 group, int mode)
{
	Buffer		buffer = fh_read_page(index, fh_bitmap_block(&index->state->meta, group));

	fx_lock_page(buffer, mode, FH_RANK_BITMAP);
	fh_check_page(index, buffer, FH_BITMAP, group, 0);

	return buffer;
}

/*
 * Lock a page that should hold nothing: an empty slot, a block past the end,
 * or one whose bit is clear.  The caller holds the lock that keeps it so.
 */
Buffer
fh_lock_unused(FhIndex *index, BlockNumber block, int mode, FhLockRank rank)
{
	Buffer		buffer = fh_read_page(index, block);
	uint16		kind = fh_head(BufferGetPage(buffer))->kind;

	if (kind != 0 && kind != FH_FREE)
		fh_corrupt(index, block, "The block is recorded as unused, but it is %s.",
				   kind_name(kind));
	fx_lock_page(buffer, mode, rank);

	return buffer;
}
