/*-------------------------------------------------------------------------
 *
 * radix_template.h
 *	  A template for a radix sort by 32-bit keys.
 *
 * Define these, and include this file once for each sort:
 *
 * 	RADIX_SORT			the name of the static function to define
 * 	RADIX_ELEMENT		the type of the array's elements
 * 	RADIX_KEY(e)		an element's key
 * 	RADIX_FINISH(a, n)	sorts n elements by comparison: by key, then as needed
 *
 * The function takes an array, its length, and the number of low bits in which
 * the keys can differ.  If it is cancelled, it leaves the same elements in some
 * order.  It allocates no memory.
 *
 *-------------------------------------------------------------------------
 */
#include "miscadmin.h"
#include "port/pg_bitutils.h"

/* Fewer elements than this are sorted by comparison. */
#define RADIX_MIN_ELEMENTS		24

/* A pass has so few parts that the end of each stays in the CPU's cache. */
#define RADIX_BITS				8
#define RADIX_PARTS				(1 << RADIX_BITS)

/* Elements that fit in this are sorted by copying, which is faster than swapping. */
#define RADIX_SCRATCH_ELEMENTS	(256 * 1024 / sizeof(RADIX_ELEMENT))

#define RADIX_CONCAT(a, b)		CppConcat(a, b)
#define RADIX_BY_COPYING		RADIX_CONCAT(RADIX_SORT, _by_copying)
#define RADIX_BY_SWAPPING		RADIX_CONCAT(RADIX_SORT, _by_swapping)

/* Order elements by two passes' worth of bits from shift up: to scratch space, and back. */
static pg_noinline void
RADIX_BY_COPYING(RADIX_ELEMENT * elements, uint32 count, int shift)
{
	static RADIX_ELEMENT scratch[RADIX_SCRATCH_ELEMENTS];
	uint32		low[RADIX_PARTS + 1] = {0};
	uint32		high[RADIX_PARTS + 1] = {0};

	for (uint32 i = 0; i < count; i++)
	{
		uint32		key = RADIX_KEY(elements[i]) >> shift;

		low[key % RADIX_PARTS + 1]++;
		high[key / RADIX_PARTS % RADIX_PARTS + 1]++;
	}
	for (int part = 1; part < RADIX_PARTS; part++)
	{
		low[part] += low[part - 1];
		high[part] += high[part - 1];
	}
	for (uint32 i = 0; i < count; i++)
		scratch[low[(RADIX_KEY(elements[i]) >> shift) % RADIX_PARTS]++] = elements[i];
	for (uint32 i = 0; i < count; i++)
		elements[high[(RADIX_KEY(scratch[i]) >> shift) / RADIX_PARTS % RADIX_PARTS]++] = scratch[i];
}

/* Order elements, in place, by the given number of bits from shift up. */
static pg_noinline void
RADIX_BY_SWAPPING(RADIX_ELEMENT * elements, uint32 count, int shift, int bits)
{
	uint32		next[RADIX_PARTS];
	uint32		end[RADIX_PARTS];
	uint32		parts = 1U << bits;
	uint32		total = 0;
	bool		moving;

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
}

static void
RADIX_SORT(RADIX_ELEMENT * elements, uint32 count, int unsorted)
{
	int			shift;

	if (count < RADIX_MIN_ELEMENTS || unsorted == 0)
	{
		RADIX_FINISH(elements, count);
		return;
	}

	CHECK_FOR_INTERRUPTS();
	if (count >= RADIX_PARTS && count <= RADIX_SCRATCH_ELEMENTS)
	{
		shift = Max(unsorted - 2 * RADIX_BITS, 0);
		RADIX_BY_COPYING(elements, count, shift);
	}
	else
	{
		shift = Max(unsorted - Min(pg_leftmost_one_pos32(count), RADIX_BITS), 0);
		RADIX_BY_SWAPPING(elements, count, shift, unsorted - shift);
	}

	/* Go on with the elements that agree in all bits so far. */
	for (uint32 start = 0, end; start < count; start = end)
	{
		uint32		key = RADIX_KEY(elements[start]) >> shift;

		for (end = start + 1; end < count && RADIX_KEY(elements[end]) >> shift == key;)
			end++;
		Assert(end == count || RADIX_KEY(elements[end]) >> shift > key);
		if (end - start > 1)
			RADIX_SORT(elements + start, end - start, shift);
	}
}

#undef RADIX_SORT
#undef RADIX_ELEMENT
#undef RADIX_KEY
#undef RADIX_FINISH
