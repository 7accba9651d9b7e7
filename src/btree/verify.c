/*-------------------------------------------------------------------------
 *
 * verify.c
 *	  Checking a fastbtree index, for fastbtree_verify().
 *
 * Writers and WAL replay go on meanwhile, so two pages are never seen at the
 * same moment.  Whenever a page contradicts one that was read earlier, the
 * earlier one is read again, and the complaint stands only if it is unchanged.
 * The caller's snapshot keeps deleted pages from being reused.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/xlog.h"
#include "btree/page.h"
#include "btree/search.h"
#include "btree/verify.h"
#include "utils/datum.h"
#include "utils/memutils.h"

typedef struct FbVerifier
{
	FbReader	reader;
	FbOrder		order;			/* all zero, so as not to trust the shortcuts */
	MemoryContext scratch;		/* reset for each page */
	FbPage		page;
	FbPage		left;			/* the page whose right link led to page */
	FbPage		child;
	FbPage		again;
} FbVerifier;

static IndexTuple
tuple_at(FbPage *page, int offset)
{
	return fb_page_tuple(page->image.data, offset);
}

static int
first_offset(FbPage *page)
{
	return P_FIRSTDATAKEY(fb_opaque(page));
}

static int
last_offset(FbPage *page)
{
	return PageGetMaxOffsetNumber(page->image.data);
}

/* The first item that has a key, or NULL.  A page's first downlink has none. */
static IndexTuple
lowest_key(FbPage *page)
{
	int			offset = first_offset(page) + !P_ISLEAF(fb_opaque(page));

	return offset <= last_offset(page) ? tuple_at(page, offset) : NULL;
}

/* The high key, or NULL on the rightmost page. */
static IndexTuple
high_key(FbPage *page)
{
	return P_RIGHTMOST(fb_opaque(page)) ? NULL : tuple_at(page, P_HIKEY);
}

static int
count_keys(Relation index, IndexTuple tuple)
{
	return Min((int) BTreeTupleGetNAtts(tuple, index),
			   IndexRelationGetNumberOfKeyAttributes(index));
}

/*
 * Compare the end of a with the start of b.  What a pivot lacks, its TID
 * included, counts as lower than any value.
 */
static int
compare(FbVerifier *verifier, IndexTuple a, IndexTuple b)
{
	Relation	index = verifier->reader.index;
	int			a_keys = count_keys(index, a);
	int			b_keys = count_keys(index, b);
	ItemPointer a_tid = BTreeTupleIsPivot(a) ? BTreeTupleGetHeapTID(a) :
	BTreeTupleGetMaxHeapTID(a);
	ItemPointer b_tid = BTreeTupleGetHeapTID(b);
	int			result;

	result = fb_compare_keys(index, &verifier->order, a, b, Min(a_keys, b_keys));
	if (result != 0)
		return result;
	if (a_keys != b_keys)
		return a_keys - b_keys;
	if (a_tid == NULL || b_tid == NULL)
		return (a_tid != NULL) - (b_tid != NULL);
	return ItemPointerCompare(a_tid, b_tid);
}

/* Read a copied page again, and say whether it is still the same. */
static bool
is_unchanged(FbVerifier *verifier, FbPage *page)
{
	fb_copy_page(&verifier->reader, page->block, &verifier->again);

	/* Writing a page out can store its checksum in the buffer. */
	((PageHeader) verifier->again.image.data)->pd_checksum = ((PageHeader) page->image.data)->pd_checksum;
	return memcmp(page->image.data, verifier->again.image.data, BLCKSZ) == 0;
}

/* Read and check the page that a link on block from says is at this level. */
static void
follow_link(FbVerifier *verifier, BlockNumber from, BlockNumber to,
			uint32 level, FbPage *page)
{
	FbReader   *reader = &verifier->reader;

	if (to == BTREE_METAPAGE || !fb_block_exists(reader, to))
		fb_corrupt(reader, from, "A link points to block %u, which is not in the tree.", to);
	fb_copy_page(reader, to, page);
	fb_check_page(reader, page);
	if (fb_opaque(page)->btpo_level != level)
		fb_corrupt(reader, to, "The page is of level %u, but block %u expects level %u.",
				   fb_opaque(page)->btpo_level, from, level);
}

/* Check that a page's keys ascend, and that none is above its high key. */
static void
check_order(FbVerifier *verifier, FbPage *page)
{
	int			first = first_offset(page) + !P_ISLEAF(fb_opaque(page));
	int			last = last_offset(page);

	for (int offset = first; offset < last; offset++)
	{
		if (compare(verifier, tuple_at(page, offset), tuple_at(page, offset + 1)) >= 0)
			fb_corrupt(&verifier->reader, page->block,
					   "Items %d and %d are out of order.", offset, offset + 1);
	}
	if (first <= last && high_key(page) != NULL &&
		compare(verifier, tuple_at(page, last), high_key(page)) > 0)
		fb_corrupt(&verifier->reader, page->block,
				   "Item %d is above the high key.", last);
}

/* Check that page links back to left, and that its keys are above those of left. */
static void
check_siblings(FbVerifier *verifier, FbPage *left, FbPage *page)
{
	BTPageOpaque left_opaque = fb_opaque(left);
	BTPageOpaque opaque = fb_opaque(page);

	if (P_ISDELETED(left_opaque))
		return;
	if ((P_ISDELETED(opaque) || opaque->btpo_prev != left->block) &&
		is_unchanged(verifier, left))
		fb_corrupt(&verifier->reader, page->block,
				   "The page does not link back to its left sibling, block %u.",
				   left->block);

	/*
	 * A page that is being deleted has passed its keys to the right.  On an
	 * internal page, the only sign of that is a single downlink.
	 */
	if (P_IGNORE(left_opaque) || P_IGNORE(opaque) || lowest_key(page) == NULL ||
		(!P_ISLEAF(left_opaque) && lowest_key(left) == NULL))
		return;
	if (compare(verifier, high_key(left), lowest_key(page)) >= 0 &&
		is_unchanged(verifier, left))
		fb_corrupt(&verifier->reader, page->block,
				   "The first key is not above the high key of the left sibling, block %u.",
				   left->block);
}

/*
 * Does a live child cover the keys that its parent says: those above floor, up
 * to ceiling?  NULL stands for no bound.
 */
static bool
covers_range(FbVerifier *verifier, FbPage *child, IndexTuple floor, IndexTuple ceiling)
{
	int			result;

	if (floor != NULL && lowest_key(child) != NULL &&
		compare(verifier, floor, lowest_key(child)) >= 0)
		return false;

	if (ceiling != NULL && high_key(child) != NULL)
		result = compare(verifier, high_key(child), ceiling);
	else
		result = (ceiling != NULL) - (high_key(child) != NULL);

	/*
	 * The child covers less while its split has not reached the parent.  Redo
	 * clears the flag that says so before it changes the parent.
	 */
	return result == 0 ||
		(result < 0 && (P_INCOMPLETE_SPLIT(fb_opaque(child)) || RecoveryInProgress()));
}

/*
 * Check that each child of an internal page holds the keys that the page
 * assigns to it.
 */
static void
check_children(FbVerifier *verifier, FbPage *parent)
{
	FbPage	   *child = &verifier->child;
	int			first = first_offset(parent);
	int			last = last_offset(parent);

	for (int offset = first; offset <= last; offset++)
	{
		IndexTuple	link = tuple_at(parent, offset);

		follow_link(verifier, parent->block, BTreeTupleGetDownLink(link),
					fb_opaque(parent)->btpo_level - 1, child);

		/* Only a parent that is being deleted too keeps a half-dead child. */
		if (P_ISHALFDEAD(fb_opaque(child)) && first == last)
			continue;
		if ((P_IGNORE(fb_opaque(child)) ||
			 !covers_range(verifier, child, offset > first ? link : NULL,
						   offset < last ? tuple_at(parent, offset + 1) : high_key(parent))) &&
			is_unchanged(verifier, parent))
			fb_corrupt(&verifier->reader, child->block,
					   "The page does not hold the keys that its parent, block %u, assigns to it.",
					   parent->block);
	}
}

/*
 * Check one level, from the given block rightwards.  Returns the block where
 * the level below starts.
 */
static BlockNumber
check_level(FbVerifier *verifier, BlockNumber block, uint32 level)
{
	FbPage	   *page = &verifier->page;
	BlockNumber from = BTREE_METAPAGE;
	BlockNumber below = P_NONE;

	for (BlockNumber visited = 0; block != P_NONE; visited++)
	{
		if (!fb_block_exists(&verifier->reader, visited))
			fb_corrupt(&verifier->reader, block, "The right links form a cycle.");

		follow_link(verifier, from, block, level, page);
		if (!P_IGNORE(fb_opaque(page)))
			check_order(verifier, page);
		if (visited > 0)
			check_siblings(verifier, &verifier->left, page);
		if (level > 0 && !P_IGNORE(fb_opaque(page)))
		{
			check_children(verifier, page);
			if (below == P_NONE)
				below = BTreeTupleGetDownLink(tuple_at(page, first_offset(page)));
		}

		verifier->left = *page;
		from = block;
		block = fb_opaque(page)->btpo_next;
		MemoryContextReset(verifier->scratch);
	}
	return below;
}

/* Check the metapage, and then each level from the root down. */
static void
check_tree(FbVerifier *verifier)
{
	BTMetaPageData meta = fb_read_meta(&verifier->reader);
	BlockNumber block = meta.btm_root;
	MemoryContext caller;

	if (block == P_NONE)
		return;

	/* Searches start at the fast root. */
	follow_link(verifier, BTREE_METAPAGE, meta.btm_fastroot, meta.btm_fastlevel,
				&verifier->page);
	follow_link(verifier, BTREE_METAPAGE, block, meta.btm_level, &verifier->page);
	if (!P_LEFTMOST(fb_opaque(&verifier->page)))
		fb_corrupt(&verifier->reader, block, "The root has a left sibling.");

	caller = MemoryContextSwitchTo(verifier->scratch);
	for (int64 level = meta.btm_level; level >= 0; level--)
		block = check_level(verifier, block, level);
	MemoryContextSwitchTo(caller);
}

/*
 * Do two tuples have identical INCLUDE columns?  Index-only scans return
 * those, but no search compares them.
 */
static bool
includes_match(Relation index, IndexTuple a, IndexTuple b)
{
	for (int i = IndexRelationGetNumberOfKeyAttributes(index);
		 i < IndexRelationGetNumberOfAttributes(index); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(index), i);
		bool		a_null;
		bool		b_null;
		Datum		a_value = fb_attribute(index, a, i, &a_null);
		Datum		b_value = fb_attribute(index, b, i, &b_null);

		if (a_null != b_null ||
			(!a_null && !datum_image_eq(a_value, b_value, column->attbyval, column->attlen)))
			return false;
	}
	return true;
}

/* Check the tree, a level at a time.  See FxMethod.verify_pages. */
void *
fb_verify_pages(Relation heap, Relation index)
{
	FbVerifier *verifier = palloc0(sizeof(FbVerifier));

	fb_reader_init(&verifier->reader, index);
	verifier->scratch = AllocSetContextCreate(CurrentMemoryContext,
											  "fastbtree verify",
											  ALLOCSET_DEFAULT_SIZES);
	check_tree(verifier);

	return verifier;
}

/* Check that a search from the root finds the row.  See FxMethod.verify_row. */
void
fb_verify_row(void *state, Snapshot snapshot, ItemPointer tid, Datum *values, bool *isnull)
{
	FbVerifier *verifier = state;
	Relation	index = verifier->reader.index;
	IndexTuple	tuple = index_form_tuple(RelationGetDescr(index), values, isnull);
	IndexTuple	entry;

	tuple->t_tid = *tid;
	entry = fb_find_entry(index, tuple);
	if (entry == NULL || !includes_match(index, tuple, entry))
		fb_corrupt(&verifier->reader, fb_find_leaf(index, tuple),
				   "Table row (%u,%u) has no matching entry.",
				   ItemPointerGetBlockNumber(tid), ItemPointerGetOffsetNumber(tid));
}
