/*-------------------------------------------------------------------------
 *
 * address.h
 *	  From a hash to its bucket, and from a bucket to its block.
 *
 * This is linear hashing in its spiral form.  With n buckets the live ones are
 * numbered n to 2n - 1, and a split turns bucket n into 2n and 2n + 1.  Every
 * function here is part of the disk format.
 *
 * For example, an index is built with 3 buckets, numbered 3 to 5, from block 2
 * on.  Splitting bucket 3 leaves 4 buckets, numbered 4 to 7:
 *
 * 	2^u from	1		1.25	1.5		1.75	to 2
 * 	as built	4		5		3		3
 * 	after		4		5		6		7
 * 	slot		0		2		1		3
 * 	block		2		3		4		steps[3]
 *
 * A bucket's number in binary is how 2^u starts for each of its hashes: 5 is
 * 1.01, and owns 1.25 up to 1.5.  Hash 0xE0000000 has u = 0.875, and warps to
 * about 1.834, or 1.1101 in binary.  Among 3 buckets, its first two bits name a
 * live one, 3.  Among 4 they do not, and it takes three: bucket 7.  Dropping a
 * number's last 1 bit and the zeros after it gives the slot, so 6 has stayed in
 * the slot of 3, and 7 has the new slot 3, whose block is in the metapage.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_ADDRESS_H
#define FH_ADDRESS_H

#include "hash/format/format.h"
#include "port/pg_bitutils.h"

/*
 * Read hash as u in [0, 1) and return about 2^u, with 32 fraction bits.  The
 * curve makes each bucket's share of the hashes inversely proportional to its
 * number, so the next to split is the fullest.  It never descends, so each
 * bucket owns one range of hashes.
 */
static inline uint64
fh_warp(uint32 hash)
{
	/* 0.6951u + 0.2262u^2 + 0.0787u^3; the coefficients add up to 2^32 - 1 */
	uint64		sum = UINT64CONST(338013926);

	sum = UINT64CONST(971521602) + ((sum * hash) >> 32);
	sum = UINT64CONST(2985431767) + ((sum * hash) >> 32);
	return (UINT64CONST(1) << 32) | ((sum * hash) >> 32);
}

static inline uint32
fh_bucket_of(uint32 nbuckets, uint32 hash)
{
	uint32		finer = fh_warp(hash) >> (31 - pg_leftmost_one_pos32(nbuckets));

	return finer / 2 >= nbuckets ? finer / 2 : finer;
}

static inline bool
fh_bucket_owns(uint32 bucket, uint32 hash)
{
	return fh_warp(hash) >> (32 - pg_leftmost_one_pos32(bucket)) == bucket;
}

/* Bucket 2n inherits the slot of n, and 2n + 1 takes slot n. */
static inline uint32
fh_slot_of(uint32 bucket)
{
	return bucket >> (pg_rightmost_one_pos32(bucket) + 1);
}

/*
 * A step is the slots that agree in their top six bits, so it adds at most
 * 1/32 to the index.  This is the logarithm of its size.
 */
static inline int
fh_step_shift(uint32 slot)
{
	return slot < 64 ? 0 : pg_leftmost_one_pos32(slot) - 5;
}

static inline int
fh_step_of(uint32 slot)
{
	int			shift = fh_step_shift(slot);

	return 32 * shift + (slot >> shift);
}

/* The first slot of the step after that of slot. */
static inline uint32
fh_step_end(uint32 slot)
{
	return (slot | ((1U << fh_step_shift(slot)) - 1)) + 1;
}

static inline uint32
fh_group_size(const FhMeta *meta)
{
	return 1U << meta->group_shift;
}

static inline uint32
fh_group_of(const FhMeta *meta, BlockNumber block)
{
	return (block - 1) >> meta->group_shift;
}

/* A block's bit on its group's bitmap page.  Bit 0 is that page's own. */
static inline uint32
fh_bit_of(const FhMeta *meta, BlockNumber block)
{
	return (block - 1) & (fh_group_size(meta) - 1);
}

static inline BlockNumber
fh_bitmap_block(const FhMeta *meta, uint32 group)
{
	return 1 + (group << meta->group_shift);
}

/* Return block, or the one after it if that is a bitmap page's place. */
static inline BlockNumber
fh_skip_bitmap(const FhMeta *meta, BlockNumber block)
{
	return fh_bit_of(meta, block) == 0 ? block + 1 : block;
}

/* Go distance blocks on from start, not counting bitmap pages. */
static inline uint64
fh_block_after(const FhMeta *meta, BlockNumber start, uint32 distance)
{
	uint64		reach = (uint64) fh_bit_of(meta, start) + distance;
	uint64		block = (uint64) start + distance;

	if (likely(reach < fh_group_size(meta)))
		return block;
	return block + (reach - 1) / (fh_group_size(meta) - 1);
}

/* The place of one of nbuckets live buckets in hash order, and the reverse. */
static inline uint32
fh_bucket_rank(uint32 nbuckets, uint32 bucket)
{
	uint32		first = 2 * pg_prevpower2_32(nbuckets);

	return bucket >= first ? bucket - first : bucket + nbuckets - first;
}

static inline uint32
fh_bucket_at_rank(uint32 nbuckets, uint32 rank)
{
	uint32		bucket = 2 * pg_prevpower2_32(nbuckets) + rank;

	return bucket < 2 * nbuckets ? bucket : bucket - nbuckets;
}

static inline BlockNumber
fh_slot_block(const FhMeta *meta, uint32 slot)
{
	uint32		base = meta->base_buckets;
	uint32		bucket = 2 * slot + 1;

	if (slot >= base)
	{
		uint32		first = slot & (~0U << fh_step_shift(slot));

		return fh_block_after(meta, meta->steps[fh_step_of(slot)],
							  slot - Max(first, base));
	}

	/* Find the bucket that had this slot when the index was built. */
	if (bucket < base)
		bucket <<= pg_leftmost_one_pos32(base) - pg_leftmost_one_pos32(bucket);
	if (bucket < base)
		bucket <<= 1;
	return fh_block_after(meta, meta->base_block, fh_bucket_rank(base, bucket));
}

static inline BlockNumber
fh_bucket_block(const FhMeta *meta, uint32 bucket)
{
	return fh_slot_block(meta, fh_slot_of(bucket));
}

/*
 * Slots lie in extents: the base, then each step.  Return the slot after the
 * extent that starts at slot, or 0 if there is no such extent.
 */
static inline uint32
fh_extent_end(const FhMeta *meta, uint32 slot)
{
	if (slot < meta->base_buckets)
		return meta->base_buckets;
	if (slot == FH_MAX_BUCKETS || meta->steps[fh_step_of(slot)] == 0)
		return 0;
	return fh_step_end(slot);
}

/* The extent's first block, and its last. */
static inline BlockNumber
fh_extent_first_block(const FhMeta *meta, uint32 slot)
{
	return slot == 0 ? meta->base_block : meta->steps[fh_step_of(slot)];
}

static inline BlockNumber
fh_extent_last_block(const FhMeta *meta, uint32 slot)
{
	return fh_block_after(meta, fh_extent_first_block(meta, slot),
						  fh_extent_end(meta, slot) - slot - 1);
}

/* Return the lowest hash that warps to point or beyond, or else 2^32. */
static inline uint64
fh_unwarp(uint64 point)
{
	uint64		low = 0;
	uint64		high = UINT64CONST(1) << 32;

	while (low < high)
	{
		uint64		middle = (low + high) / 2;

		if (fh_warp(middle) < point)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static inline uint32
fh_bucket_first_hash(uint32 bucket)
{
	return fh_unwarp((uint64) bucket << (32 - pg_leftmost_one_pos32(bucket)));
}

static inline uint32
fh_bucket_last_hash(uint32 bucket)
{
	return fh_unwarp((uint64) (bucket + 1) << (32 - pg_leftmost_one_pos32(bucket))) - 1;
}

#endif							/* FH_ADDRESS_H */
