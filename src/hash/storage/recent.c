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

#include "base/fault.h"
#include "hash/storage/page.h"
#include "hash/storage/recent.h"

/* Enough for 256 MB of buckets.  Only the parts in use take memory. */
#define RECENT_PAGES	32768

/*
 * Before 19, ReadRecentBuffer() does not tell the buffer pool that a page is
 * popular, so each guess is used this often and then made anew.
 */
#define USES_PER_GUESS	7

/*
 * Where pages do not stay in the buffer pool, a guess only fetches another page
 * from memory.  So after this many wrong ones in a row, we wait for one that
 * would have been right.
 */
#define MAX_WRONG_GUESSES	2

#define CACHE_LINE		64

typedef struct FhRecentPage
{
	Buffer		buffer;
	uint16		check;			/* the bits of the key that its place lacks */
	uint16		uses;			/* left */
} FhRecentPage;

static FhRecentPage recent_pages[RECENT_PAGES];
static int	wrong_guesses = 0;

/*
 * Pin a bucket's first page or a buffer page, without locking it.  search says
 * that its tags are about to be searched, and so are worth prefetching.
 */
Buffer
fh_read_bucket_page(FhIndex *index, BlockNumber block, bool search)
{
	Relation	rel = index->rel;
	uint32		key = RelationGetRelid(rel) * 0x9E3779B1 + block;
	FhRecentPage *recent = &recent_pages[key % RECENT_PAGES];
	uint16		check = (uint16) (key / RECENT_PAGES);
	Buffer		guess = recent->check == check ? recent->buffer : InvalidBuffer;

	if (index->strategy != NULL || RelationUsesLocalBuffers(rel))
		return fh_read_page(index, block);

	if (guess != InvalidBuffer && wrong_guesses < MAX_WRONG_GUESSES)
	{
		const char *page = BufferGetPage(guess);
		int			wanted = FH_HEAD_SIZE + (search ? FH_CAPACITY : 0);

		/* The CPU continues by itself from the first half of the tags. */
		for (int offset = 0; offset < wanted; offset += CACHE_LINE)
			fx_prefetch(page + offset);

		if (recent->uses > 0 && ReadRecentBuffer(fx_locator(rel), MAIN_FORKNUM, block, guess))
		{
			fx_fault_point("page-read");
			recent->uses--;
			wrong_guesses = 0;
			pgstat_count_buffer_read(rel);
			pgstat_count_buffer_hit(rel);
			return guess;
		}
	}

	recent->buffer = fh_read_page(index, block);
	recent->check = check;
	recent->uses = USES_PER_GUESS;
	if (guess != InvalidBuffer)
		wrong_guesses = recent->buffer == guess ? 0 : Min(wrong_guesses + 1, MAX_WRONG_GUESSES);
	return recent->buffer;
}
