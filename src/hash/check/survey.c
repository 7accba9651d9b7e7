/*-------------------------------------------------------------------------
 *
 * survey.c
 *	  Walking a whole index, to count its parts and to check them.
 *
 * Each check looks at what one lock keeps still, so writers can go on
 * meanwhile, and so can recovery.  page.c has already checked each page's
 * identity and bounds.  A leaked page is not an error.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/bucket/announce.h"
#include "hash/bucket/bucket.h"
#include "hash/bucket/lookup.h"
#include "hash/bucket/posting.h"
#include "hash/check/survey.h"
#include "hash/format/sort.h"
#include "hash/storage/link.h"
#include "hash/storage/meta.h"
#include "hash/storage/overflow.h"
#include "hash/storage/page.h"

static bool
is_zero(const void *start, Size length)
{
	for (Size i = 0; i < length; i++)
	{
		if (((const char *) start)[i] != 0)
			return false;
	}
	return true;
}

/* A later library may have put spare bytes to a use that we can ignore. */
static bool
is_spare(const FhIndex *index, const void *start, Size length)
{
	return (index->state->meta.extras & ~FH_KNOWN_EXTRAS) != 0 || is_zero(start, length);
}

/* Check the fields of a page's head that its kind has no use for. */
static void
check_head(FhIndex *index, BlockNumber block, Page page)
{
	const FhPageHead *head = fh_head(page);
	bool		first = head->kind == FH_BUCKET || head->kind == FH_BUFFER;
	bool		chained = first || head->kind == FH_OVERFLOW;

	if ((!fh_page_is_plain(page) && !fh_is_packed(&index->state->meta)) ||
		(head->flags & ~(first ? FH_HAS_POINTERS : 0)) != 0 ||
		(!first && head->generation != 0) ||
		(!chained && head->next != InvalidBlockNumber) ||
		!is_spare(index, head->spare, sizeof(head->spare)))
		fh_corrupt(index, block, "The page's head has an unexpected value in an unused field.");
}

/* Check that a locked overflow or posting page has its block to itself. */
static void
check_claimed(FhIndex *index, Buffer buffer)
{
	BlockNumber block = BufferGetBlockNumber(buffer);

	check_head(index, block, BufferGetPage(buffer));
	if (fh_block_is_slot(&index->state->meta, block))
		fh_corrupt(index, block, "The page lies in a bucket's slot.");
	if (!fh_page_is_claimed(index, block))
		fh_corrupt(index, block, "The page is in use, but block %u has it free.",
				   fh_bitmap_block(&index->state->meta, fh_group_of(&index->state->meta, block)));
}

/* Check what fh_read_entries() has not of a locked page's lists: the space around them, and their owner. */
static void
check_lists(FhIndex *index, Buffer buffer)
{
	Page		page = BufferGetPage(buffer);
	const FhPageHead *head = fh_head(page);
	int			size = BLCKSZ - fh_page_end(page);
	int			nbytes = head->nlists > 0 ? fh_list_items(page)[head->nlists - 1].nbytes : 0;

	if (size != fh_special_size(head->nlists, nbytes) ||
		!is_zero(fh_list_items(page) + head->nlists, size - head->nlists * FH_LIST_OVERHEAD - nbytes))
		fh_corrupt(index, BufferGetBlockNumber(buffer), "The page has data after its last list.");

	for (int i = 0; head->kind != FH_POSTING && i < head->nlists; i++)
	{
		if (!fh_bucket_owns(head->owner, fh_list_hash(page, i)))
			fh_corrupt(index, BufferGetBlockNumber(buffer), "List %d does not belong in bucket %u.", i, head->owner);
	}
}

static void
check_entry_page(FhIndex *index, Buffer bucket, Buffer buffer)
{
	BlockNumber block = BufferGetBlockNumber(buffer);
	Page		page = BufferGetPage(buffer);
	int			count = fh_page_count(page);
	int			unused = fh_page_span(page) - count;

	if (buffer == bucket)
		check_head(index, block, page);
	else
		check_claimed(index, buffer);
	check_lists(index, buffer);

	if (unused >= FH_STRIDE ||
		!is_zero(fh_tags(page) + count, unused * sizeof(uint16)) ||
		!is_zero(fh_body(page, count + unused - 1), unused * sizeof(FhBody)))
		fh_corrupt(index, block, "The page has data after its last entry, number %d.", count);

	for (int i = 0; i < count; i++)
	{
		const FhBody *body = fh_body(page, i);

		if (!fh_bucket_owns(fh_head(page)->owner, fh_hash_at(page, i)))
			fh_corrupt(index, block, "Entry %d does not belong %s %u.", i,
					   fh_head(page)->kind == FH_BUFFER ? "on buffer page" : "in bucket", fh_head(page)->owner);
		if (fh_is_pointer(&body->tid) &&
			(!(fh_head(BufferGetPage(bucket))->flags & FH_HAS_POINTERS) ||
			 !BlockNumberIsValid(ItemPointerGetBlockNumberNoCheck(&body->tid))))
			fh_corrupt(index, block, "Entry %d is a pointer that searches would miss.", i);
	}
}

/* Check that the path's page at depth, with items from first to last, keeps to its range. */
static void
check_range(const FhTree *tree, const FhPath *path, int depth, FhTid first, FhTid last)
{
	if (first < path->low[depth] || (depth > 0 && first != path->low[depth]) || last > path->high[depth])
		fh_corrupt(tree->index, path->blocks[depth],
				   "The posting page does not keep to the range that block %u gives it.",
				   depth < path->top ? path->blocks[depth + 1] : BufferGetBlockNumber(tree->bucket));
}

/* Check the path's inner page at depth.  node is scratch space. */
static void
check_inner_page(const FhTree *tree, const FhPath *path, int depth, FhNode *node)
{
	FhIndex    *index = tree->index;
	Buffer		buffer = fh_tree_lock(tree, path, depth, BUFFER_LOCK_SHARE);
	BlockNumber block = path->blocks[depth];

	check_claimed(index, buffer);
	fh_node_read(index, buffer, node);
	for (int i = 0; i < node->count; i++)
	{
		if (fh_branches(BufferGetPage(buffer))[i].spare != 0)
			fh_corrupt(index, block, "Item %d of the posting page is malformed.", i);
	}
	fx_release_page(buffer);

	check_range(tree, path, depth, node->keys[0], node->keys[node->count - 1]);
	if (fh_sort_distinct_hashes(node->children, node->count) != (Size) node->count)
		fh_corrupt(index, block, "Two branches lead to one block.");
}

/* Check the path's leaf, and return its number of TIDs. */
static int
check_leaf(const FhTree *tree, const FhPath *path)
{
	Buffer		buffer = fh_tree_lock(tree, path, 0, BUFFER_LOCK_SHARE);
	FhLeaf		leaf;

	check_claimed(tree->index, buffer);
	leaf = fh_leaf_read(tree->index, buffer, 0);
	check_lists(tree->index, buffer);
	fx_release_page(buffer);

	fh_finish_sorting(leaf.entries, leaf.nlisted, leaf.count);
	if (leaf.count > 0)
		check_range(tree, path, 0, fh_tid_pack(&leaf.entries[0].tid), fh_tid_pack(&leaf.entries[leaf.count - 1].tid));
	for (int i = 1; i < leaf.count; i++)
	{
		if (fh_entry_compare(&leaf.entries[i - 1], &leaf.entries[i]) == 0)
			fh_corrupt(tree->index, path->blocks[0], "The posting page holds one TID twice.");
	}
	pfree(leaf.entries);

	return leaf.count;
}

static void
survey_tree(FhIndex *index, uint32 hash, FhSurvey *survey)
{
	FhNode	   *node = palloc(sizeof(FhNode));
	FhTree		tree;
	FhTid		from = 0;

	while (from <= FH_LAST_TID && fh_tree_open(&tree, index, hash, BUFFER_LOCK_SHARE))
	{
		FhPath		path;

		fx_release_page(fh_tree_descend(&tree, from, BUFFER_LOCK_SHARE, &path));

		/* Look at each inner page along with its first leaf. */
		for (int depth = path.top; depth > 0; depth--)
		{
			if (path.low[depth] == from)
			{
				check_inner_page(&tree, &path, depth, node);
				survey->posting_pages++;
			}
		}
		survey->entries += check_leaf(&tree, &path);
		survey->posting_pages++;

		fx_release_page(tree.bucket);
		from = path.high[0] + 1;
		CHECK_FOR_INTERRUPTS();
	}
	pfree(node);
}

/* Survey the bucket that starts at a hash, and return its last hash. */
static uint32
survey_bucket(FhIndex *index, uint32 hash, FhBucket *bucket, FhSurvey *survey)
{
	Buffer		first = fh_lock_bucket(index, hash, BUFFER_LOCK_SHARE);
	BlockNumber block = BufferGetBlockNumber(first);

	fh_bucket_load(index, first, bucket);
	for (Buffer buffer = first; BufferIsValid(buffer);
		 buffer = fh_next_in_chain(index, first, buffer, BUFFER_LOCK_SHARE))
		check_entry_page(index, first, buffer);
	fx_release_page(first);

	survey->overflow_pages += bucket->noverflow;
	survey->longest_chain = Max(survey->longest_chain, bucket->noverflow + 1);

	fh_bucket_sort(bucket);
	for (int i = 0; i < bucket->nentries; i++)
	{
		const FhEntry *entry = &bucket->entries[i];

		if (i + 1 < bucket->nentries && entry[0].hash == entry[1].hash &&
			(fh_entry_compare(&entry[0], &entry[1]) == 0 ||
			 fh_is_pointer(&entry[0].tid) || fh_is_pointer(&entry[1].tid)))
			fh_corrupt(index, block, "Hash %u has one entry twice, or entries beside its pointer.",
					   entry->hash);

		if (fh_is_pointer(&entry->tid))
			survey_tree(index, entry->hash, survey);
		else
			survey->entries++;
	}

	return fh_bucket_last_hash(bucket->number);
}

/* Check that an entry from a buffer page is not in the index twice, wherever it is by now. */
static void
check_single(FhIndex *index, BlockNumber block, const FhEntry *entry, FhMatches *matches)
{
	FhOwners	owners = fh_share_owners(index, entry->hash);
	FhTid		tid = fh_tid_pack(&entry->tid);
	int			copies = 0;

	fh_find(index, owners, entry->hash, tid, true, false, matches);
	fh_release_owners(owners);

	for (int i = 0; i < matches->count; i++)
		copies += matches->tids[i] == tid;
	if (copies > 1)
		fh_corrupt(index, block, "An entry of hash %u is on the buffer page twice, or in its bucket too.",
				   entry->hash);
}

/* Survey the buffer page that starts at a hash, and return its last hash. */
static uint32
survey_buffer_page(FhIndex *index, uint32 hash, FhBucket *copy, FhSurvey *survey)
{
	Buffer		buffer = fh_lock_buffer_page(index, hash, BUFFER_LOCK_SHARE);
	BlockNumber block = BufferGetBlockNumber(buffer);
	FhMatches	matches;

	fh_bucket_load(index, buffer, copy);
	check_entry_page(index, buffer, buffer);
	fx_release_page(buffer);

	fh_matches_init(&matches);
	fh_sort_entries(copy->entries, copy->nentries);
	for (int i = 0; i < copy->nentries; i++)
	{
		CHECK_FOR_INTERRUPTS();
		check_single(index, block, &copy->entries[i], &matches);
	}
	fh_matches_release(&matches);

	survey->entries += copy->nentries;
	return fh_bucket_last_hash(copy->number);
}

/* Check a block that seemed free, unless it has been claimed since. */
static void
check_free_block(FhIndex *index, BlockNumber block)
{
	const FhMeta *meta = &index->state->meta;
	uint32		group = fh_group_of(meta, block);
	Buffer		bitmap;

	if (block >= meta->nblocks || fh_bit_of(meta, block) == 0 || fh_block_is_slot(meta, block))
		fh_corrupt(index, fh_bitmap_block(meta, group), "Block %u cannot be free.", block);

	bitmap = fh_lock_bitmap(index, group, BUFFER_LOCK_SHARE);
	if (!fh_bit(fh_bits(BufferGetPage(bitmap)), fh_bit_of(meta, block)))
		fx_release_page(fh_lock_unused(index, block, BUFFER_LOCK_SHARE, FH_RANK_UNUSED));
	fx_release_page(bitmap);
}

static void
survey_bitmaps(FhIndex *index, FhSurvey *survey)
{
	const FhMeta *meta = &index->state->meta;

	for (uint32 group = 0; group <= fh_group_of(meta, meta->nblocks - 1); group++)
	{
		BlockNumber block = fh_bitmap_block(meta, group);
		PGAlignedBlock bitmap;

		/* In this order, the metapage knows every block that the copy has. */
		fh_copy_bitmap(index, group, bitmap.data);
		fh_refresh_meta(index);
		check_head(index, block, bitmap.data);

		for (uint32 bit = 0; bit < fh_group_size(meta); bit++)
		{
			CHECK_FOR_INTERRUPTS();
			if (fh_bit(fh_bits(bitmap.data), bit))
				continue;
			check_free_block(index, block + bit);
			survey->free_pages++;
		}
		survey->bitmap_pages++;
	}
}

static void
survey_meta(FhIndex *index, FhSurvey *survey)
{
	FhMeta	   *copy = &index->state->meta;
	Buffer		buffer = fh_lock_meta(index, BUFFER_LOCK_SHARE);
	const FhMeta *meta = fh_meta(BufferGetPage(buffer));

	check_head(index, FH_META_BLOCK, BufferGetPage(buffer));
	if (!is_spare(index, meta->spare, sizeof(meta->spare)))
		fh_corrupt(index, FH_META_BLOCK, "The metapage's spare bytes are not zero.");
	if ((meta->row_shape != 0) != ((meta->extras & FH_EXTRA_ROW_SHAPE) != 0))
		fh_corrupt(index, FH_META_BLOCK, "The shape of the row types does not fit extras 0x%X.", meta->extras);

	/* The copy has exactly the steps that there should be. */
	if (memcmp((const char *) meta + offsetof(FhMeta, steps), (const char *) copy + offsetof(FhMeta, steps),
			   fh_meta_size(meta) - offsetof(FhMeta, steps)) != 0)
		fh_corrupt(index, FH_META_BLOCK, "The metapage has a step that no bucket calls for.");
	fx_release_page(buffer);

	survey->slots = fh_check_extents(index, copy);
	fh_check_length(index);
}

/* Count the entries in the buffer, reading nothing else.  No page may be locked. */
int64
fh_count_buffered(FhIndex *index)
{
	int64		entries = 0;

	fh_refresh_meta(index);
	for (uint64 hash = 0; fh_has_buffer(&index->state->meta) && hash <= PG_UINT32_MAX;)
	{
		Buffer		buffer = fh_lock_buffer_page(index, hash, BUFFER_LOCK_SHARE);

		entries += fh_page_count(BufferGetPage(buffer));
		hash = (uint64) fh_bucket_last_hash(fh_head(BufferGetPage(buffer))->owner) + 1;
		fx_release_page(buffer);
		CHECK_FOR_INTERRUPTS();
	}
	return entries;
}

/* Raises index_corrupted at the first fault.  No page may be locked. */
void
fh_survey(FhIndex *index, FhSurvey *survey)
{
	FhBucket	bucket = {0};
	FhLevelAhead ahead;

	memset(survey, 0, sizeof(FhSurvey));
	index->strategy = GetAccessStrategy(BAS_BULKREAD);

	survey_meta(index, survey);
	fh_walk_ahead_init(&ahead, index, FH_BUCKET_LEVEL);
	for (uint64 hash = 0; hash <= PG_UINT32_MAX;)
	{
		CHECK_FOR_INTERRUPTS();
		fx_look_ahead(&ahead.window, hash);
		hash = (uint64) survey_bucket(index, hash, &bucket, survey) + 1;
	}
	fh_walk_ahead_init(&ahead, index, FH_BUFFER_LEVEL);
	for (uint64 hash = 0; fh_has_buffer(&index->state->meta) && hash <= PG_UINT32_MAX;)
	{
		CHECK_FOR_INTERRUPTS();
		fx_look_ahead(&ahead.window, hash);
		hash = (uint64) survey_buffer_page(index, hash, &bucket, survey) + 1;
	}
	survey_bitmaps(index, survey);

	fh_bucket_release(&bucket);
	FreeAccessStrategy(index->strategy);
	index->strategy = NULL;
}
