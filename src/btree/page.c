/*-------------------------------------------------------------------------
 *
 * page.c
 *	  Reading btree pages that may be damaged.
 *
 * Once a page has passed fb_check_page(), btree's macros and index_getattr()
 * stay within it.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/tupmacs.h"
#include "btree/page.h"
#include "compat/compat.h"
#include "miscadmin.h"

#define SPECIAL_OFFSET	(BLCKSZ - MAXALIGN(sizeof(BTPageOpaqueData)))

/* Prepare to read all of an index, through a bulk-read buffer ring. */
void
fb_reader_init(FbReader *reader, Relation index)
{
	reader->index = index;
	reader->strategy = GetAccessStrategy(BAS_BULKREAD);
	reader->nblocks = RelationGetNumberOfBlocks(index);
}

/* Is the block within the index?  The file may have grown since we last looked. */
bool
fb_block_exists(FbReader *reader, BlockNumber block)
{
	if (block >= reader->nblocks)
		reader->nblocks = RelationGetNumberOfBlocks(reader->index);
	return block < reader->nblocks;
}

/* Copy a block that exists, without checking it.  It is share-locked only meanwhile. */
void
fb_copy_page(FbReader *reader, BlockNumber block, FbPage *page)
{
	Buffer		buffer;

	CHECK_FOR_INTERRUPTS();

	buffer = ReadBufferExtended(reader->index, MAIN_FORKNUM, block, RBM_NORMAL,
								reader->strategy);
	_bt_lockbuf(reader->index, buffer, BT_READ);
	memcpy(page->image.data, BufferGetPage(buffer), BLCKSZ);
	_bt_relbuf(reader->index, buffer);
	page->block = block;
}

/*
 * Raise an error unless a copied page has a sound page header and btree's
 * special space.
 */
static void
check_header(FbReader *reader, FbPage *page)
{
	PageHeader	header = (PageHeader) page->image.data;

	if (PageIsNew(page->image.data))
		fb_corrupt(reader, page->block, "The page is not initialized.");
	if (header->pd_special != SPECIAL_OFFSET ||
		header->pd_lower < SizeOfPageHeaderData ||
		header->pd_lower > header->pd_upper ||
		header->pd_upper > header->pd_special)
		fb_corrupt(reader, page->block, "The page header is invalid.");
}

/*
 * Return the size of a column's value that starts at data, or -1 if it takes
 * more than the room that is left.
 */
static int
value_size(Form_pg_attribute column, const char *data, int room)
{
	int			size;

	if (room <= 0)
		return -1;

	if (column->attlen > 0)
		size = column->attlen;
	else if (column->attlen == -2)
		size = strnlen(data, room) + 1;
	else if (VARATT_IS_1B(data))
		size = VARATT_IS_1B_E(data) ? -1 : (int) VARSIZE_1B(data);
	else if (room < VARHDRSZ || !PointerIsAligned(data, int32))
		size = -1;
	else
	{
		size = VARSIZE_4B(data);
		if (size < (VARATT_IS_4B_C(data) ? (int) VARHDRSZ_COMPRESSED : VARHDRSZ))
			size = -1;
	}

	return size <= room ? size : -1;
}

/* Do the tuple's first ncolumns values lie within its first end bytes? */
static bool
values_fit(Relation index, IndexTuple tuple, int ncolumns, int end)
{
	char	   *bytes = (char *) tuple;
	int			position = IndexInfoFindDataOffset(tuple->t_info);

	if (position > end)
		return false;

	for (int i = 0; i < ncolumns; i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(index), i);
		int			size;

		if (IndexTupleHasNulls(tuple) &&
			att_isnull(i, (uint8 *) bytes + sizeof(IndexTupleData)))
			continue;
		if (position >= end)
			return false;

		position = att_align_pointer(position, column->attalign, column->attlen,
									 bytes + position);
		size = value_size(column, bytes + position, end - position);
		if (size < 0 || (column->attlen < 0 && !IndexTupleHasVarwidths(tuple)))
			return false;
		position += size;
	}
	return true;
}

/*
 * Is the tuple a well-formed high key or downlink?  It may lack trailing
 * columns, and must lack all if keyless.
 */
static bool
is_sound_pivot(Relation index, IndexTuple tuple, bool keyless)
{
	int			nkeys = IndexRelationGetNumberOfKeyAttributes(index);
	int			end = IndexTupleSize(tuple);
	int			ncolumns;

	if (!BTreeTupleIsPivot(tuple))
		return false;

	ncolumns = BTreeTupleGetNAtts(tuple, index);
	if (ncolumns > nkeys || keyless != (ncolumns == 0))
		return false;
	if (ItemPointerGetOffsetNumberNoCheck(&tuple->t_tid) & BT_PIVOT_HEAP_TID_ATTR)
	{
		end -= sizeof(ItemPointerData);
		if (ncolumns != nkeys || !ItemPointerIsValid(BTreeTupleGetHeapTID(tuple)))
			return false;
	}
	return values_fit(index, tuple, ncolumns, end);
}

/* Is the tuple a well-formed leaf entry, with one TID or an ascending list of them? */
static bool
is_sound_entry(Relation index, IndexTuple tuple)
{
	int			ncolumns = IndexRelationGetNumberOfAttributes(index);
	Size		size = IndexTupleSize(tuple);
	Size		start;
	int			ntids;
	ItemPointer tids;

	if (BTreeTupleIsPivot(tuple))
		return false;
	if (!BTreeTupleIsPosting(tuple))
		return ItemPointerIsValid(&tuple->t_tid) &&
			values_fit(index, tuple, ncolumns, size);

	start = BTreeTupleGetPostingOffset(tuple);
	ntids = BTreeTupleGetNPosting(tuple);
	if (ntids < 2 || start > size || start != MAXALIGN(start) ||
		MAXALIGN(start + ntids * sizeof(ItemPointerData)) != size)
		return false;

	tids = BTreeTupleGetPosting(tuple);
	for (int i = 0; i < ntids; i++)
	{
		if (!ItemPointerIsValid(&tids[i]) ||
			(i > 0 && ItemPointerCompare(&tids[i - 1], &tids[i]) >= 0))
			return false;
	}
	return values_fit(index, tuple, ncolumns, start);
}

/*
 * Check that a page's line pointers are sound, and its tuples well formed and
 * disjoint.
 */
static void
check_items(FbReader *reader, FbPage *page)
{
	Page		image = page->image.data;
	BTPageOpaque opaque = fb_opaque(page);
	int			upper = ((PageHeader) image)->pd_upper;
	int			first = P_FIRSTDATAKEY(opaque);
	int			last = PageGetMaxOffsetNumber(image);
	bool		taken[BLCKSZ / MAXIMUM_ALIGNOF] = {0};

	if (last > (int) MaxIndexTuplesPerPage || last < (P_ISLEAF(opaque) ? first - 1 : first))
		fb_corrupt(reader, page->block, "The page cannot have %d items.", last);

	for (int offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId		item = PageGetItemId(image, offset);
		int			start = ItemIdGetOffset(item);
		int			size = ItemIdGetLength(item);
		IndexTuple	tuple;
		bool		sound;

		if (!(ItemIdIsNormal(item) || ItemIdIsDead(item)) ||
			start < upper || start % MAXIMUM_ALIGNOF != 0 ||
			size < (int) sizeof(IndexTupleData) || size % MAXIMUM_ALIGNOF != 0 ||
			start + size > (int) SPECIAL_OFFSET)
			fb_corrupt(reader, page->block, "Line pointer %d is invalid.", offset);

		for (int i = start / MAXIMUM_ALIGNOF; i < (start + size) / MAXIMUM_ALIGNOF; i++)
		{
			if (taken[i])
				fb_corrupt(reader, page->block, "Item %d overlaps another.", offset);
			taken[i] = true;
		}

		tuple = fb_page_tuple(image, offset);
		if ((int) IndexTupleSize(tuple) != size)
			sound = false;
		else if (P_ISLEAF(opaque) && offset >= first)
			sound = is_sound_entry(reader->index, tuple);
		else
			sound = is_sound_pivot(reader->index, tuple, offset == first);
		if (!sound)
			fb_corrupt(reader, page->block, "Item %d is malformed.", offset);
	}
}

/*
 * Check all that a page of the tree shows by itself, except the order of its
 * keys.  The items of a deleted or half-dead page are not to be used.
 */
void
fb_check_page(FbReader *reader, FbPage *page)
{
	BTPageOpaque opaque;

	check_header(reader, page);

	opaque = fb_opaque(page);
	if (P_ISMETA(opaque) || P_ISLEAF(opaque) != (opaque->btpo_level == 0) ||
		(P_IGNORE(opaque) && P_RIGHTMOST(opaque)) ||
		(P_ISHALFDEAD(opaque) && !P_ISLEAF(opaque)))
		fb_corrupt(reader, page->block,
				   "Flags 0x%04x do not suit a page of level %u with right link %u.",
				   opaque->btpo_flags, opaque->btpo_level, opaque->btpo_next);
	if (!fb_block_exists(reader, opaque->btpo_prev) ||
		!fb_block_exists(reader, opaque->btpo_next))
		fb_corrupt(reader, page->block, "A sibling link points beyond the index.");

	if (!P_IGNORE(opaque))
		check_items(reader, page);
}

/* Return the checked contents of the metapage. */
BTMetaPageData
fb_read_meta(FbReader *reader)
{
	FbPage		page;
	BTMetaPageData *meta = BTPageGetMeta(page.image.data);

	if (!fb_block_exists(reader, BTREE_METAPAGE))
		fb_corrupt(reader, BTREE_METAPAGE, "The metapage is missing.");
	fb_copy_page(reader, BTREE_METAPAGE, &page);
	check_header(reader, &page);

	if (!P_ISMETA(fb_opaque(&page)) || meta->btm_magic != BTREE_MAGIC ||
		meta->btm_version != BTREE_VERSION)
		fb_corrupt(reader, BTREE_METAPAGE, "The page is not a btree metapage of version %d.",
				   BTREE_VERSION);
	if (!fb_block_exists(reader, meta->btm_root) ||
		!fb_block_exists(reader, meta->btm_fastroot) ||
		(meta->btm_root == P_NONE) != (meta->btm_fastroot == P_NONE) ||
		meta->btm_level >= reader->nblocks ||
		meta->btm_fastlevel > meta->btm_level)
		fb_corrupt(reader, BTREE_METAPAGE, "The links to the root are invalid.");

	return *meta;
}
