/*-------------------------------------------------------------------------
 *
 * sort.c
 *	  In-memory sorts of entries, TIDs and hashes.
 *
 * Hashes are spread evenly, so a radix sort on their top bits does nearly all
 * of the work.  Every sort is in place and only swaps, so one that is cancelled
 * leaves the same elements in some order.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/format/sort.h"
#include "miscadmin.h"
#include "port/pg_bitutils.h"

#define ST_SORT				compare_sort_entries
#define ST_ELEMENT_TYPE		FhEntry
#define ST_COMPARE(a, b)	fh_entry_compare(a, b)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE			static
#define ST_DEFINE
#include "lib/sort_template.h"

#define ST_SORT				fh_sort_tids
#define ST_ELEMENT_TYPE		FhTid
#define ST_COMPARE(a, b)	((*(a) > *(b)) - (*(a) < *(b)))
#define ST_SCOPE
#define ST_DEFINE
#include "lib/sort_template.h"

#define ST_SORT				sort_hashes
#define ST_ELEMENT_TYPE		uint32
#define ST_COMPARE(a, b)	((*(a) > *(b)) - (*(a) < *(b)))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE			static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Fewer entries than this are sorted by comparison. */
#define MIN_RADIX_ENTRIES	24

/* A pass has few parts while its entries exceed the CPU's cache. */
#define CACHED_ENTRIES		32768
#define UNCACHED_BITS		8
#define MAX_BITS			11

/* An element to be sorted is a hash, or an entry, which starts with one. */
StaticAssertDecl(offsetof(FhEntry, hash) == 0, "an entry starts with its hash");

/* Return how many of their unsorted low bits count elements are divided by next. */
static inline int
choose_bits(uint32 count, int unsorted)
{
	return Min(unsorted, count > CACHED_ENTRIES ? UNCACHED_BITS :
			   Min(pg_leftmost_one_pos32(count), MAX_BITS));
}

static inline uint32
part_of(const char *element, int shift, uint32 parts)
{
	return (*(const uint32 *) element >> shift) & (parts - 1);
}

/* Order elements by their hashes' bits from shift on, and say where each part ends. */
static pg_attribute_always_inline void
distribute(char *elements, Size size, uint32 count, int shift, uint32 parts, uint32 *end)
{
	uint32		next[1 << MAX_BITS];
	uint32		total = 0;
	bool		moving;

	memset(end, 0, parts * sizeof(uint32));
	for (uint32 i = 0; i < count; i++)
		end[part_of(elements + i * size, shift, parts)]++;
	for (uint32 part = 0; part < parts; part++)
	{
		next[part] = total;
		total += end[part];
		end[part] = total;
	}

	/*
	 * Each swap puts one element into its part for good.  The one that comes
	 * back waits for the next round, so that no swap depends on the last.
	 */
	do
	{
		moving = false;
		for (uint32 part = 0; part < parts; part++)
		{
			for (uint32 i = next[part]; i < end[part]; i++)
			{
				char	   *from = elements + i * size;
				char	   *to = elements + next[part_of(from, shift, parts)]++ * size;
				FhEntry		element;

				memcpy(&element, from, size);
				memmove(from, to, size);
				memcpy(to, &element, size);
			}
			moving |= next[part] < end[part];
			CHECK_FOR_INTERRUPTS();
		}
	} while (moving);
}

/* Sort entries whose hashes agree in all but their low unsorted bits. */
static void
radix_sort(FhEntry *entries, uint32 count, int unsorted)
{
	uint32		end[1 << MAX_BITS];
	int			bits;

	if (count < MIN_RADIX_ENTRIES || unsorted == 0)
	{
		compare_sort_entries(entries, count);
		return;
	}

	bits = choose_bits(count, unsorted);
	distribute((char *) entries, sizeof(FhEntry), count, unsorted - bits, 1U << bits, end);
	for (uint32 part = 0, start = 0; part < 1U << bits; start = end[part++])
	{
		if (end[part] - start > 1)
			radix_sort(entries + start, end[part] - start, unsorted - bits);
	}
}

/* The same for bare hashes. */
static void
radix_sort_hashes(uint32 *hashes, uint32 count, int unsorted)
{
	uint32		end[1 << MAX_BITS];
	int			bits;

	if (count < MIN_RADIX_ENTRIES || unsorted == 0)
	{
		sort_hashes(hashes, count);
		return;
	}

	bits = choose_bits(count, unsorted);
	distribute((char *) hashes, sizeof(uint32), count, unsorted - bits, 1U << bits, end);
	for (uint32 part = 0, start = 0; part < 1U << bits; start = end[part++])
	{
		if (end[part] - start > 1)
			radix_sort_hashes(hashes + start, end[part] - start, unsorted - bits);
	}
}

void
fh_sort_entries(FhEntry *entries, Size count)
{
	Assert(count <= PG_UINT32_MAX);
	radix_sort(entries, count, 32);
}

/* Sort hashes, drop the repeats, and return how many are left. */
Size
fh_sort_distinct_hashes(uint32 *hashes, Size count)
{
	Size		kept = 0;

	Assert(count <= PG_UINT32_MAX);
	radix_sort_hashes(hashes, count, 32);
	for (Size i = 0; i < count; i++)
	{
		if (kept == 0 || hashes[i] != hashes[kept - 1])
			hashes[kept++] = hashes[i];
	}
	return kept;
}

/* Search sorted TIDs. */
bool
fh_tids_contain(const FhTid *tids, int count, FhTid tid)
{
	int			low = 0;
	int			high = count;

	while (low < high)
	{
		int			middle = low + (high - low) / 2;

		if (tids[middle] < tid)
			low = middle + 1;
		else
			high = middle;
	}
	return low < count && tids[low] == tid;
}
