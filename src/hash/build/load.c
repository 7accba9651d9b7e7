/*-------------------------------------------------------------------------
 *
 * load.c
 *	  Building an index: writing sorted entries to a new file.
 *
 * The file is written from start to end: posting trees, then any buffer pages, then buckets in hash
 * order, then overflow pages.  Only the metapage comes out of turn.  The trees
 * go first because what they leave over decides the number of buckets.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "commands/progress.h"
#include "hash/bucket/bucket.h"
#include "hash/bucket/chain.h"
#include "hash/bucket/posting.h"
#include "hash/bucket/saving.h"
#include "hash/bucket/split.h"
#include "hash/build/load.h"
#include "hash/storage/page.h"
#include "storage/buffile.h"

typedef struct FhLoader
{
	FhMeta	   *meta;			/* its nblocks is the next block to write */
	FhSpool    *spool;
	FhBuildCheck *check;		/* NULL unless keys must be unique */
	BulkWriteState *writer;
	int64		done;			/* entries written */
	double		saved;			/* by how much those kept weigh less than
								 * plain ones */
	FhChain		chain;			/* of the current bucket */
	BufFile    *overflow;		/* pages that wait for the last bucket */
	uint32		noverflow;
} FhLoader;

/* Copy a page to the bulk writer, which logs and writes it. */
static void
write_page(FhLoader *loader, BlockNumber block, Page page)
{
	BulkWriteBuffer buffer = smgr_bulk_get_buf(loader->writer);

	memcpy(buffer->data, page, BLCKSZ);
	smgr_bulk_write(loader->writer, block, buffer, true);
}

/* An FhPageSink: add a page to the file, after a bitmap page if one is due. */
static BlockNumber
append_page(void *arg, Page page)
{
	FhLoader   *loader = arg;
	FhMeta	   *meta = loader->meta;

	CHECK_FOR_INTERRUPTS();
	if (fh_bit_of(meta, meta->nblocks) == 0)
	{
		PGAlignedBlock bitmap;

		fh_init_bitmap(bitmap.data, meta, fh_group_of(meta, meta->nblocks));
		write_page(loader, meta->nblocks++, bitmap.data);
	}
	write_page(loader, meta->nblocks, page);
	pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_DONE, loader->done);

	return meta->nblocks++;
}

/* Take the next entry if it has the given hash. */
static inline bool
take_with_hash(FhLoader *loader, uint32 hash, FhEntry *entry)
{
	const FhEntry *next = fh_spool_peek(loader->spool);

	if (next == NULL || next->hash != hash)
		return false;
	*entry = *fh_spool_take(loader->spool, 1);
	if (loader->check)
		fh_build_check_entry(loader->check, entry);
	return true;
}

/* Write a tree of the entries that were taken, and the rest of their hash's. */
static BlockNumber
write_tree(FhLoader *loader, const FhEntry *taken, int count)
{
	FhTreeBuilder builder;
	FhEntry		entry;

	fh_tree_begin(&builder, taken[0].hash, fh_is_packed(loader->meta), append_page, loader);
	fh_tree_add(&builder, taken, count);
	for (; take_with_hash(loader, builder.hash, &entry); loader->done++)
		fh_tree_add(&builder, &entry, 1);

	/* The pointer is counted along with its bucket. */
	loader->done += count - 1;
	return fh_tree_finish(&builder);
}

/*
 * First pass over the spool: write the posting trees, check uniqueness, and
 * keep the entries and pointers that belong in the buckets.
 */
static void
write_trees(FhLoader *loader)
{
	FhSpool    *spool = loader->spool;
	FhEntry    *taken = palloc(FH_POST_LISTED * sizeof(FhEntry));
	const FhEntry *next;

	while ((next = fh_spool_peek(spool)) != NULL)
	{
		uint32		hash = next->hash;
		int			ready = Min(fh_spool_ready(spool), FH_CAPACITY);
		int			count = 0;

		CHECK_FOR_INTERRUPTS();

		/* Most hashes come once, and so need neither a tree nor a check. */
		while (count + 1 < ready && next[count].hash != next[count + 1].hash)
			count++;
		if (count > 0)
		{
			fh_spool_keep(spool, fh_spool_take(spool, count), count);
			continue;
		}

		while (count < FH_POST_LISTED && take_with_hash(loader, hash, &taken[count]))
			count++;

		if (fh_needs_tree(loader->meta, taken, count))
		{
			taken[0] = fh_make_pointer(hash, write_tree(loader, taken, count));
			count = 1;
		}
		else if (fh_is_packed(loader->meta))
			loader->saved += count - fh_weigh_entries(taken, count);
		fh_spool_keep(spool, taken, count);
	}
	pfree(taken);
}

/*
 * Write a bucket's first page.  Its overflow pages come after all buckets, so
 * they wait in a temporary file.
 */
static void
write_bucket(FhLoader *loader, const FhBucket *bucket)
{
	const FhMeta *meta = loader->meta;
	FhChain    *chain = &loader->chain;
	uint32		distance = meta->nbuckets + loader->noverflow;

	/*
	 * Distinct keys are spared the search for repeats, unless it may save a
	 * page.
	 */
	fh_chain_lay_out(chain, bucket->number, bucket->entries, bucket->nentries,
					 fh_is_packed(meta) && (meta->saving > 0 || bucket->nentries > FH_CAPACITY) &&
					 fh_worth_packing(bucket->entries, bucket->nentries));

	loader->done += bucket->nentries;
	for (int depth = 0; depth < chain->npages; depth++)
	{
		Page		page = fh_chain_page(chain, depth);

		if (depth + 1 < chain->npages)
			fh_head(page)->next = fh_block_after(meta, meta->base_block, distance + depth);
		if (depth == 0)
			append_page(loader, page);
		else
		{
			if (loader->overflow == NULL)
				loader->overflow = BufFileCreateTemp(false);
			BufFileWrite(loader->overflow, page, BLCKSZ);
			loader->noverflow++;
		}
	}
}

/* Write a buffer of empty pages, at least as many as the metapage has so far. */
static void
write_buffer(FhLoader *loader)
{
	FhMeta	   *meta = loader->meta;
	PGAlignedBlock page;

	meta->nbuffers = meta->base_buffers = Max(meta->nbuffers, fh_buffers_for(meta->nbuckets));
	meta->base_buffer_block = fh_skip_bitmap(meta, meta->nblocks);
	for (uint32 rank = 0; rank < meta->nbuffers; rank++)
	{
		fh_init_page(page.data, FH_BUFFER, fh_bucket_at_rank(meta->nbuffers, rank), 0);
		append_page(loader, page.data);
	}
}

/* Second pass over the spool: write the buckets, in the order of their hashes. */
static void
write_buckets(FhLoader *loader)
{
	FhBucket	bucket = {0};

	fh_bucket_reserve(&bucket, FH_CAPACITY);
	for (uint32 rank = 0; rank < loader->meta->nbuckets; rank++)
	{
		const FhEntry *next;
		uint32		last;

		bucket.number = fh_bucket_at_rank(loader->meta->nbuckets, rank);
		bucket.nentries = 0;
		last = fh_bucket_last_hash(bucket.number);
		while ((next = fh_spool_peek(loader->spool)) != NULL && next->hash <= last)
		{
			int			ready = Min(fh_spool_ready(loader->spool), FH_CAPACITY);
			int			count = 1;

			while (count < ready && next[count].hash <= last)
				count++;
			fh_bucket_reserve(&bucket, count);
			memcpy(bucket.entries + bucket.nentries, fh_spool_take(loader->spool, count),
				   count * sizeof(FhEntry));
			bucket.nentries += count;
		}
		write_bucket(loader, &bucket);
	}
	fh_bucket_release(&bucket);
	fh_chain_release(&loader->chain);
}

/* Append the overflow pages that write_bucket() set aside. */
static void
write_overflow_pages(FhLoader *loader)
{
	PGAlignedBlock page;
	bool		readable;

	if (loader->overflow == NULL)
		return;

	readable = BufFileSeek(loader->overflow, 0, 0, SEEK_SET) == 0;
	for (uint32 i = 0; i < loader->noverflow; i++)
	{
		if (!readable || BufFileRead(loader->overflow, page.data, BLCKSZ) != BLCKSZ)
			ereport(ERROR,
					(errcode(ERRCODE_IO_ERROR),
					 errmsg("could not read overflow pages back from a temporary file")));
		append_page(loader, page.data);
	}
	BufFileClose(loader->overflow);
}

/*
 * Write the index into an empty fork, from a sorted spool.  meta has the seed
 * and the options, and gets the sizes here.  check is NULL unless keys must be
 * unique.
 */
void
fh_load(Relation index, ForkNumber fork, FhMeta *meta, FhSpool *spool,
		FhBuildCheck *check)
{
	FhLoader	loader = {meta, spool, check, smgr_bulk_start_rel(index, fork)};
	PGAlignedBlock page;
	uint32		nbuckets;

	meta->nblocks = FH_META_BLOCK + 1;
	pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, FH_PHASE_POSTINGS);
	write_trees(&loader);

	meta->entries = spool->kept;
	if (fh_is_packed(meta))
	{
		meta->sampled_entries = meta->entries;
		meta->saving = fh_saving_of(meta->entries, meta->entries - loader.saved);
	}
	nbuckets = fh_buckets_for(index, fh_weight_of(meta->entries, meta->saving));

	/* No bucket may lie under two buffer pages. */
	meta->nbuckets = meta->base_buckets = Max(nbuckets, meta->nbuffers);
	if (fh_has_buffer(meta))
		write_buffer(&loader);
	meta->base_block = fh_skip_bitmap(meta, meta->nblocks);
	pgstat_progress_update_param(PROGRESS_CREATEIDX_SUBPHASE, FH_PHASE_BUCKETS);
	fh_spool_rewind(spool);
	write_buckets(&loader);
	write_overflow_pages(&loader);

	fh_init_page(page.data, FH_META, 0, 0);
	memcpy(fh_meta(page.data), meta, fh_meta_size(meta));
	fh_page_set_used(page.data, fh_meta_size(meta));
	write_page(&loader, FH_META_BLOCK, page.data);
	smgr_bulk_finish(loader.writer);
}
