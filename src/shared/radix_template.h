/*-------------------------------------------------------------------------
 *
 * radix_template.h
 *	  A template for an in-place radix sort by 32-bit keys.
 *
 * Define these, and include this file once for each sort:
 *
 * 	RADIX_SORT			the name of the static function to define
 * 	RADIX_ELEMENT		the type of the array's elements
 * 	RADIX_KEY(e)		an element's key
 * 	RADIX_FINISH(a, n)	sorts n elements by comparison: by key, then as needed
 *
 * The function takes an array, its length, and the number of low bits in which
 * the keys can differ.  It only swaps, so if it is cancelled it leaves the same
 * elements in some order.
 *
 *-------------------------------------------------------------------------
 */
#include "miscadmin.h"
#include "port/pg_bitutils.h"

/* Fewer elements than this are sorted by comparison. */
#define RADIX_MIN_ELEMENTS		24

/* A pass has few parts while its elements exceed the CPU's cache. */
#define RADIX_CACHED_ELEMENTS	32768
#define RADIX_UNCACHED_BITS		8
#define RADIX_MAX_BITS			11

static void
RADIX_SORT(RADIX_ELEMENT * elements, uint32 count, int unsorted)
{
	uint32		next[1 << RADIX_MAX_BITS];
	uint32		end[1 << RADIX_MAX_BITS];
	uint32		total = 0;
	uint32		parts;
	int			bits;
	int			shift;
	bool		moving;

	if (count < RADIX_MIN_ELEMENTS || unsorted == 0)
	{
		RADIX_FINISH(elements, count);
		return;
	}

	bits = count > RADIX_CACHED_ELEMENTS ? RADIX_UNCACHED_BITS :
		Min(pg_leftmost_one_pos32(count), RADIX_MAX_BITS);
	bits = Min(bits, unsorted);
	shift = unsorted - bits;
	parts = 1U << bits;

	memset(end, 0, parts * sizeof(uint32));
	for (uint32 i = 0; i < count; i++)
		end[(RADIX_KEY(elements[i]) >> shift) & (parts - 1)]++;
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
				RADIX_ELEMENT element = elements[i];
				uint32		place = next[(RADIX_KEY(element) >> shift) & (parts - 1)]++;

				elements[i] = elements[place];
				elements[place] = element;
			}
			moving |= next[part] < end[part];
			CHECK_FOR_INTERRUPTS();
		}
	} while (moving);

	total = 0;
	for (uint32 part = 0; part < parts; total = end[part++])
	{
		if (end[part] - total > 1)
			RADIX_SORT(elements + total, end[part] - total, shift);
	}
}

#undef RADIX_SORT
#undef RADIX_ELEMENT
#undef RADIX_KEY
#undef RADIX_FINISH
