/*-------------------------------------------------------------------------
 *
 * recent.c
 *	  Pinning a bucket's page without the buffer pool's hash table.
 *
 * A backend remembers which shared buffer held each page that it has used, in
 * a table of fixed size, and the server checks the guess.  Besides the lookup,
 * this saves waiting for memory: the page is on its way to the CPU while the
 * buffer is pinned and locked.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/storage/page.h"
#include "hash/storage/recent.h"
#include "shared/fault.h"

/* Enough for 256 MB of buckets.  Only the parts in use take memory. */
#define RECENT_PAGES	32768

/*
 * ReadRecentBuffer() does not tell the buffer pool that a page is popular, so
 * each guess is used this often and then made anew.
 */
#define USES_PER_GUESS	7

#define CACHE_LINE		64

typedef struct FhRecentPage
{
	Buffer		buffer;
	uint16		check;			/* the bits of the key that its place lacks */
	uint16		uses;			/* left */
} FhRecentPage;

static FhRecentPage recent_pages[RECENT_PAGES];

/* Pin a bucket's first page or a buffer page, whose tags are about to be searched or not. */
Buffer
fh_read_bucket_page(FhIndex *index, BlockNumber block, bool search)
{
	Relation	rel = index->rel;
	uint32		key = RelationGetRelid(rel) * 0x9E3779B1 + block;
	FhRecentPage *recent = &recent_pages[key % RECENT_PAGES];
	uint16		check = (uint16) (key / RECENT_PAGES);

	if (index->strategy != NULL || RelationUsesLocalBuffers(rel))
		return fh_read_page(index, block);

	if (recent->buffer != InvalidBuffer && recent->check == check)
	{
		const char *page = BufferGetPage(recent->buffer);
		int			wanted = FH_HEAD_SIZE + (search ? FH_CAPACITY : 0);

		/* The CPU continues by itself from the first half of the tags. */
		for (int offset = 0; offset < wanted; offset += CACHE_LINE)
			fx_prefetch(page + offset);

		if (recent->uses > 0 &&
			ReadRecentBuffer(fx_locator(rel), MAIN_FORKNUM, block, recent->buffer))
		{
			fx_fault_point("page-read");
			recent->uses--;
			pgstat_count_buffer_read(rel);
			pgstat_count_buffer_hit(rel);
			return recent->buffer;
		}
	}

	recent->buffer = fh_read_page(index, block);
	recent->check = check;
	recent->uses = USES_PER_GUESS;
	return recent->buffer;
}
