/*-------------------------------------------------------------------------
 *
 * list.c
 *	  Encoding and decoding a list of TIDs.
 *
 * The encoder takes 1 to FH_LIST_TIDS addresses of rows, in strictly ascending
 * order.  The decoder takes any bytes.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/format/list.h"
#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"

#define HEADER_BITS		16

/* No number, and no gap with its 2^order, has a 1 above this bit. */
#define TOP_BIT			46

/* A word that is read or written at any bit of a byte holds this many from there on. */
#define WORD_BITS		56

/* The order is chosen from so many of the first gaps. */
#define SAMPLED_GAPS(count)	Min((count) - 1, 8 + (count) / 8)

typedef struct FhBitWriter
{
	uint8	   *next;			/* the byte that is being filled */
	uint64		pending;		/* its bits so far */
	int			npending;
} FhBitWriter;

/* Convert between this machine's byte order and a list's. */
static inline uint64
little_endian(uint64 word)
{
#ifdef WORDS_BIGENDIAN
	return pg_bswap64(word);
#else
	return word;
#endif
}

static inline uint64
low_bits(uint64 value, int count)
{
	return value & ((UINT64CONST(1) << count) - 1);
}

static inline int
bit_length(uint64 value)
{
	return pg_leftmost_one_pos64(2 * value + 1);
}

static inline uint64
number_of(FhTid tid, int offset_bits)
{
	return (tid >> 16 << offset_bits) + (uint16) tid - 1;
}

static inline FhTid
tid_of(uint64 number, int offset_bits)
{
	return (number >> offset_bits << 16) + low_bits(number, offset_bits) + 1;
}

/* Return at least WORD_BITS bits from a position on.  This reads 8 bytes. */
static inline uint64
read_bits(const uint8 *bytes, uint32 position)
{
	uint64		word;

	memcpy(&word, bytes + position / 8, sizeof(word));
	return little_endian(word) >> (position % 8);
}

/* Append a value of up to WORD_BITS bits.  This writes 8 bytes. */
static inline void
write_bits(FhBitWriter *writer, uint64 value, int count)
{
	uint64		bits = writer->pending | value << writer->npending;
	uint64		word = little_endian(bits);
	uint32		total = writer->npending + count;

	memcpy(writer->next, &word, sizeof(word));
	writer->next += total / 8;
	writer->pending = bits >> (total & ~7U);
	writer->npending = total % 8;
}

/* Choose a code in which the TIDs are short. */
FhListCode
fh_list_choose_code(const FhTid *tids, int count)
{
	FhListCode	code = {0, 1};
	int			ngaps = SAMPLED_GAPS(count);
	uint32		offsets = 0;
	int			lengths = 0;
	int			adjacent = 0;
	uint64		previous;

	for (int i = 0; i < count; i++)
		offsets |= (uint16) tids[i] - 1;
	code.offset_bits = bit_length(offsets);

	previous = number_of(tids[0], code.offset_bits);
	for (int i = 1; i <= ngaps; i++)
	{
		uint64		number = number_of(tids[i], code.offset_bits);

		lengths += bit_length(number - previous - 1);
		adjacent += number == previous + 1;
		previous = number;
	}

	/*
	 * The best order is near the median length.  Unless rows come in bursts,
	 * so is the mean.
	 */
	if (2 * adjacent < ngaps)
		code.order = Max(lengths / ngaps, 1);
	return code;
}

/* Return the number of bytes that fh_list_encode() would. */
int
fh_list_size(const FhTid *tids, int count, FhListCode code)
{
	uint64		bias = (UINT64CONST(1) << code.order) - 1;
	uint64		previous = number_of(tids[0], code.offset_bits);
	int			bits = HEADER_BITS + bit_length(previous) + (count - 1) * (1 - code.order);

	for (int i = 1; i < count; i++)
	{
		uint64		number = number_of(tids[i], code.offset_bits);

		bits += 2 * pg_leftmost_one_pos64(number - previous + bias);
		previous = number;
	}
	return (bits + 7) / 8;
}

/* Write a list to a buffer of FH_LIST_BUFFER bytes, and return its length. */
int
fh_list_encode(const FhTid *tids, int count, FhListCode code, uint8 *bytes)
{
	FhBitWriter writer = {bytes, 0, 0};
	uint64		bias = (UINT64CONST(1) << code.order) - 1;
	uint64		previous = number_of(tids[0], code.offset_bits);

	Assert(count > 0 && count <= FH_LIST_TIDS && code.order > 0);
	write_bits(&writer, code.offset_bits | code.order << 4 | bit_length(previous) << 10, HEADER_BITS);
	write_bits(&writer, previous, bit_length(previous));

	for (int i = 1; i < count; i++)
	{
		uint64		number = number_of(tids[i], code.offset_bits);
		uint64		biased = number - previous + bias;
		int			top = pg_leftmost_one_pos64(biased);
		int			zeros = top - code.order;
		uint64		one_and_rest = (biased ^ UINT64CONST(1) << top) << 1 | 1;

		Assert(number > previous && top <= TOP_BIT);
		if (likely(zeros + 1 + top <= WORD_BITS))
			write_bits(&writer, one_and_rest << zeros, zeros + 1 + top);
		else
		{
			write_bits(&writer, 0, zeros);
			write_bits(&writer, one_and_rest, 1 + top);
		}
		previous = number;
	}
	return writer.next - bytes + (writer.npending > 0);
}

/* Return the code of a list that fh_list_decode() has accepted. */
FhListCode
fh_list_code(const uint8 *bytes)
{
	FhListCode	code = {bytes[0] & 15, (bytes[0] >> 4 | bytes[1] << 4) & 63};

	return code;
}

/* Return a list's first TID.  That of a malformed list is arbitrary. */
FhTid
fh_list_first(const uint8 *bytes, int nbytes)
{
	uint8		start[8] = {0};
	uint64		word;

	memcpy(start, bytes, Min(nbytes, (int) sizeof(start)));
	word = read_bits(start, 0);
	return tid_of(low_bits(word >> HEADER_BITS, start[1] >> 2), fh_list_code(start).offset_bits);
}

/*
 * Decode a list of nbytes that should have count TIDs, from 1 to FH_LIST_TIDS.
 * Returns false if it is malformed.  Otherwise the TIDs are addresses of rows,
 * in strictly ascending order.
 */
bool
fh_list_decode(const uint8 *bytes, int nbytes, FhTid *tids, int count)
{
	/*
	 * A list can end where its page does, so words are read from a padded
	 * copy.
	 */
	uint8		padded[FH_LIST_BYTES + 2 * sizeof(uint64)];
	uint32		end = 8 * nbytes;
	uint32		position;
	FhListCode	code;
	uint64		bias;
	uint64		number;

	Assert(count > 0 && count <= FH_LIST_TIDS);
	if (nbytes < HEADER_BITS / 8 || nbytes > FH_LIST_BYTES)
		return false;
	memcpy(padded, bytes, nbytes);
	memset(padded + nbytes, 0, 2 * sizeof(uint64));

	code = fh_list_code(padded);
	position = HEADER_BITS + (padded[1] >> 2);
	if (1U << code.offset_bits > MaxOffsetNumber || code.order == 0 || code.order > TOP_BIT ||
		position > HEADER_BITS + TOP_BIT)
		return false;
	bias = (UINT64CONST(1) << code.order) - 1;
	number = low_bits(read_bits(padded, HEADER_BITS), position - HEADER_BITS);
	tids[0] = tid_of(number, code.offset_bits);

	for (int i = 1; i < count; i++)
	{
		uint64		word;
		int			zeros;
		int			top;

		if (unlikely(position >= end))
			return false;
		word = read_bits(padded, position);
		zeros = pg_rightmost_one_pos64(word | UINT64CONST(1) << WORD_BITS);
		top = zeros + code.order;
		if (unlikely(top > TOP_BIT))
			return false;
		position += zeros + 1;
		number += (low_bits(read_bits(padded, position), top) | UINT64CONST(1) << top) - bias;
		position += top;
		tids[i] = tid_of(number, code.offset_bits);
	}

	return position <= end && end - position < 8 && read_bits(padded, position) == 0 &&
		number >> code.offset_bits <= MaxBlockNumber;
}
