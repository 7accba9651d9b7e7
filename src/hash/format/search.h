/*-------------------------------------------------------------------------
 *
 * search.h
 *	  Searching the tags of a page's entries, and those of its lists.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_SEARCH_H
#define FH_SEARCH_H

#include "hash/format/format.h"
#include "port/pg_bitutils.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__aarch64__) && defined(__ARM_NEON)
#include <arm_neon.h>
#endif

/* Return a bit for each of the FH_STRIDE tags that equals tag. */
static inline uint32
fh_match_plain(const uint16 *tags, uint16 tag)
{
	uint32		mask = 0;

	for (int i = 0; i < FH_STRIDE; i++)
		mask |= (uint32) (tags[i] == tag) << i;
	return mask;
}

#if defined(__SSE2__)

static inline uint32
fh_match_16(const uint16 *tags, uint16 tag)
{
	const __m128i *vectors = (const __m128i *) tags;
	__m128i		wanted = _mm_set1_epi16((short) tag);
	__m128i		low = _mm_cmpeq_epi16(_mm_loadu_si128(vectors), wanted);
	__m128i		high = _mm_cmpeq_epi16(_mm_loadu_si128(vectors + 1), wanted);

	return _mm_movemask_epi8(_mm_packs_epi16(low, high));
}

#define FH_HAVE_VECTORS
#elif defined(__aarch64__) && defined(__ARM_NEON)

static inline uint32
fh_match_16(const uint16 *tags, uint16 tag)
{
	static const uint16 weights[8] = {1, 2, 4, 8, 16, 32, 64, 128};
	uint16x8_t	bits = vld1q_u16(weights);
	uint16x8_t	wanted = vdupq_n_u16(tag);
	uint16x8_t	low = vandq_u16(vceqq_u16(vld1q_u16(tags), wanted), bits);
	uint16x8_t	high = vandq_u16(vceqq_u16(vld1q_u16(tags + 8), wanted), bits);

	return vaddvq_u16(vorrq_u16(low, vshlq_n_u16(high, 8)));
}

#define FH_HAVE_VECTORS
#endif

/* As fh_match_plain(), with which assert builds compare every result. */
static inline uint32
fh_match(const uint16 *tags, uint16 tag)
{
#ifdef FH_HAVE_VECTORS
	uint32		mask = fh_match_16(tags, tag) | fh_match_16(tags + 16, tag) << 16;

	Assert(mask == fh_match_plain(tags, tag));
	return mask;
#else
	return fh_match_plain(tags, tag);
#endif
}

/* The number of tags below pd_lower, used or not. */
static inline int
fh_page_span(Page page)
{
	return fh_page_used(page) / (int) sizeof(uint16);
}

/* Return the number of plain entries on a bucket, overflow or buffer page. */
static inline int
fh_page_count(Page page)
{
	int			span = fh_page_span(page);
	uint32		unused;

	if (span == 0)
		return 0;
	unused = fh_match(fh_tags(page) + span - FH_STRIDE, 0);
	return unused ? span - FH_STRIDE + pg_rightmost_one_pos32(unused) : span;
}

/* Return the first position from start on that holds hash, or -1. */
static inline int
fh_page_search(Page page, uint32 hash, int start)
{
	const uint16 *tags = fh_tags(page);
	int			span = fh_page_span(page);
	uint32		wanted = ~0U << (start % FH_STRIDE);

	for (int base = start - start % FH_STRIDE; base < span; base += FH_STRIDE)
	{
		uint32		mask = fh_match(tags + base, (uint16) hash) & wanted;

		for (; unlikely(mask != 0); mask &= mask - 1)
		{
			int			position = base + pg_rightmost_one_pos32(mask);

			if (fh_body(page, position)->hash_high == hash >> 16)
				return position;
		}
		wanted = ~0U;
	}
	return -1;
}

/* Return the number of a page's first list that has hash, or -1. */
static inline int
fh_search_lists(Page page, uint32 hash)
{
	const uint16 *tags = fh_list_tags(page);
	int			nlists = fh_head(page)->nlists;

	for (int base = 0; base < nlists; base += FH_STRIDE)
	{
		for (uint32 mask = fh_match(tags + base, (uint16) hash); mask != 0; mask &= mask - 1)
		{
			int			number = base + pg_rightmost_one_pos32(mask);

			if (number < nlists && fh_list_items(page)[number].hash_high == hash >> 16)
				return number;
		}
	}
	return -1;
}

#endif							/* FH_SEARCH_H */
