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

/* Sort entries whose hashes agree in all but their low unsorted bits. */
static void
radix_sort(FhEntry *entries, uint32 count, int unsorted)
{
	uint32		next[1 << MAX_BITS];
	uint32		end[1 << MAX_BITS];
	uint32		total = 0;
	uint32		parts;
	int			bits;
	int			shift;
	bool		moving;

	if (count < MIN_RADIX_ENTRIES || unsorted == 0)
	{
		compare_sort_entries(entries, count);
		return;
	}

	bits = count > CACHED_ENTRIES ? UNCACHED_BITS :
		Min(pg_leftmost_one_pos32(count), MAX_BITS);
	bits = Min(bits, unsorted);
	shift = unsorted - bits;
	parts = 1U << bits;

	memset(end, 0, parts * sizeof(uint32));
	for (uint32 i = 0; i < count; i++)
		end[(entries[i].hash >> shift) & (parts - 1)]++;
	for (uint32 part = 0; part < parts; part++)
	{
		next[part] = total;
		total += end[part];
		end[part] = total;
	}

	/*
	 * Each swap puts one entry into its part for good.  The entry that comes
	 * back waits for the next round, so that no swap depends on the last.
	 */
	do
	{
		moving = false;
		for (uint32 part = 0; part < parts; part++)
		{
			for (uint32 i = next[part]; i < end[part]; i++)
			{
				FhEntry		entry = entries[i];
				uint32		place = next[(entry.hash >> shift) & (parts - 1)]++;

				entries[i] = entries[place];
				entries[place] = entry;
			}
			moving |= next[part] < end[part];
			CHECK_FOR_INTERRUPTS();
		}
	} while (moving);

	total = 0;
	for (uint32 part = 0; part < parts; total = end[part++])
	{
		if (end[part] - total > 1)
			radix_sort(entries + total, end[part] - total, shift);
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

	sort_hashes(hashes, count);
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
