/*-------------------------------------------------------------------------
 *
 * neon.c
 *	  The program of scripts/test-neon, which holds the vector search of a
 *	  page against what was put there.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/format/search.h"

#if !defined(__ARM_NEON) || !defined(FH_HAVE_VECTORS)
#error "the NEON search is not being compiled"
#endif

/* The server's replacement is not linked. */
#undef fprintf

static void
expect(const char *what, long got, long expected)
{
	if (got == expected)
		return;
	fprintf(stderr, "%s gave %#lx instead of %#lx\n", what, got, expected);
	exit(1);
}

/* Plant each tag at random places, among tags that differ from it in one bit. */
static void
test_masks(void)
{
	for (uint32 tag = 0; tag <= PG_UINT16_MAX; tag++)
	{
		uint32		places = (uint32) mrand48();
		uint16		tags[FH_STRIDE];

		for (int i = 0; i < FH_STRIDE; i++)
			tags[i] = (places >> i & 1) ? tag : tag ^ (1 << lrand48() % 16);
		expect("fh_match", fh_match(tags, tag), places);
	}
}

/* Fill a page one entry at a time, and count and find them on the way. */
static void
test_page(void)
{
	PGAlignedBlock block = {0};
	Page		page = block.data;

	((PageHeader) page)->pd_special = BLCKSZ;
	for (int last = 0; last < FH_CAPACITY; last++)
	{
		uint16		tag = 1 + last % 7;
		uint32		hash = (uint32) last << 16 | tag;

		fh_tags(page)[last] = tag;
		fh_body(page, last)->hash_high = last;
		fh_page_set_count(page, last + 1);

		expect("fh_page_count", fh_page_count(page), last + 1);
		for (int start = 0; start <= last + 1; start++)
			expect("fh_page_search", fh_page_search(page, hash, start),
				   start <= last ? last : -1);
	}
}

int
main(void)
{
	test_masks();
	test_page();
	return 0;
}
