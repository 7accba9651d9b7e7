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
 * The write buffer is a second level of the same form, whose "buckets" are its
 * pages.  It has no more of them than there are buckets, so its splits are among
 * those that the buckets have been through: each bucket's range lies within one
 * buffer page's.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_ADDRESS_H
#define FH_ADDRESS_H

#include "hash/format/format.h"
#include "port/pg_bitutils.h"

typedef enum FhLevel
{
	FH_BUCKET_LEVEL,
	FH_BUFFER_LEVEL
} FhLevel;

/* What the metapage and the format say of one level. */
typedef struct FhSpiral
{
	FhPageKind	kind;
	uint32		size;			/* zero for a buffer that the index lacks */
	uint32		max_size;
	uint32		base_size;
	BlockNumber base_block;
	const BlockNumber *steps;
} FhSpiral;

/* Return the size and layout of the buckets, or of the write buffer. */
static inline FhSpiral
fh_spiral(const FhMeta *meta, FhLevel level)
{
	FhSpiral	buckets = {FH_BUCKET, meta->nbuckets, FH_MAX_BUCKETS,
	meta->base_buckets, meta->base_block, meta->steps};
	FhSpiral	buffer = {FH_BUFFER, meta->nbuffers, FH_MAX_BUFFERS,
	meta->base_buffers, meta->base_buffer_block, meta->buffer_steps};

	return level == FH_BUCKET_LEVEL ? buckets : buffer;
}

/* The same fields, to be changed. */
static inline uint32 *
fh_size_field(FhMeta *meta, FhLevel level)
{
	return level == FH_BUCKET_LEVEL ? &meta->nbuckets : &meta->nbuffers;
}

static inline BlockNumber *
fh_step_fields(FhMeta *meta, FhLevel level)
{
	return level == FH_BUCKET_LEVEL ? meta->steps : meta->buffer_steps;
}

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

/* Return the number of the bucket that owns hash, when there are nbuckets. */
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

/*
 * Return the slot of a bucket.  Bucket 2n inherits the slot of n, and 2n + 1
 * takes slot n.
 */
static inline uint32
fh_slot_of(uint32 bucket)
{
	return bucket >> (pg_rightmost_one_pos32(bucket) + 1);
}

/*
 * A step is the slots that agree in their leading one and this many more bits,
 * so it adds at most 1/32 to the buckets, or 1/8 to the buffer.
 */
static inline int
fh_step_bits(FhLevel level)
{
	return level == FH_BUCKET_LEVEL ? 5 : 3;
}

/* The logarithm of the size of slot's step. */
static inline int
fh_step_shift(FhLevel level, uint32 slot)
{
	return slot < 2U << fh_step_bits(level) ? 0 : pg_leftmost_one_pos32(slot) - fh_step_bits(level);
}

/* Return the number of slot's step, which indexes the metapage's array. */
static inline int
fh_step_of(FhLevel level, uint32 slot)
{
	int			shift = fh_step_shift(level, slot);

	return (shift << fh_step_bits(level)) + (slot >> shift);
}

/* The first slot of slot's step, and that of the step after it. */
static inline uint32
fh_step_start(FhLevel level, uint32 slot)
{
	return slot & (~0U << fh_step_shift(level, slot));
}

static inline uint32
fh_step_end(FhLevel level, uint32 slot)
{
	return (slot | ((1U << fh_step_shift(level, slot)) - 1)) + 1;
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

/* Return the block of a slot, whose step must have been added. */
static pg_attribute_always_inline BlockNumber
fh_slot_block(const FhMeta *meta, FhLevel level, uint32 slot)
{
	FhSpiral	spiral = fh_spiral(meta, level);
	uint32		base = spiral.base_size;
	uint32		bucket = 2 * slot + 1;

	if (slot >= base)
		return fh_block_after(meta, spiral.steps[fh_step_of(level, slot)],
							  slot - Max(fh_step_start(level, slot), base));

	/* Find the bucket that had this slot when the index was built. */
	if (bucket < base)
		bucket <<= pg_leftmost_one_pos32(base) - pg_leftmost_one_pos32(bucket);
	if (bucket < base)
		bucket <<= 1;
	return fh_block_after(meta, spiral.base_block, fh_bucket_rank(base, bucket));
}

static inline BlockNumber
fh_bucket_block(const FhMeta *meta, uint32 bucket)
{
	return fh_slot_block(meta, FH_BUCKET_LEVEL, fh_slot_of(bucket));
}

/* Slots of one level that lie together: its base, or one step. */
typedef struct FhExtent
{
	uint32		end;			/* the slot after them, or 0 for no extent */
	BlockNumber first_block;
	BlockNumber last_block;
} FhExtent;

/* The extent that starts at slot, which is 0 or the end of another. */
static inline FhExtent
fh_extent_at(const FhMeta *meta, FhLevel level, uint32 slot)
{
	FhSpiral	spiral = fh_spiral(meta, level);
	FhExtent	extent = {spiral.base_size, spiral.base_block};

	if (slot > 0)
	{
		extent.first_block = slot < spiral.max_size ? spiral.steps[fh_step_of(level, slot)] : 0;
		extent.end = extent.first_block != 0 ? fh_step_end(level, slot) : 0;
	}
	if (extent.end != 0)
		extent.last_block = fh_block_after(meta, extent.first_block, extent.end - slot - 1);
	return extent;
}

/* A walk through the extents of both levels, in the file's order.  Start it zeroed. */
typedef struct FhExtentWalk
{
	uint32		passed[2];		/* slots, by level */
	FhExtent	extent;
} FhExtentWalk;

/* Advance a walk to the next extent, or return false at the end. */
static inline bool
fh_next_extent(const FhMeta *meta, FhExtentWalk *walk)
{
	FhExtent	buckets = fh_extent_at(meta, FH_BUCKET_LEVEL, walk->passed[FH_BUCKET_LEVEL]);
	FhExtent	buffer = fh_extent_at(meta, FH_BUFFER_LEVEL, walk->passed[FH_BUFFER_LEVEL]);
	FhLevel		level = buffer.end != 0 && (buckets.end == 0 || buffer.first_block < buckets.first_block) ?
	FH_BUFFER_LEVEL : FH_BUCKET_LEVEL;

	walk->extent = level == FH_BUCKET_LEVEL ? buckets : buffer;
	if (walk->extent.end == 0)
		return false;
	walk->passed[level] = walk->extent.end;
	return true;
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
