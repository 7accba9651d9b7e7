/*-------------------------------------------------------------------------
 *
 * test_lists.c
 *	  A fuzzer for the code of lists, only in builds with FASTHASH_FAULTS.
 *
 * No script declares the function; the tests do so themselves.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#ifdef FASTHASH_FAULTS

#include "common/pg_prng.h"
#include "fmgr.h"
#include "hash/format/list.h"
#include "miscadmin.h"

#define require(condition) \
	do { \
		if (!(condition)) \
			elog(ERROR, "a list breaks the rule %s", #condition); \
	} while (0)

PG_FUNCTION_INFO_V1(fasthash_test_lists);

#define TID(block, offset)	((FhTid) (block) << 16 | (offset))

/* These pin the format: the example of list.h, and the extremes of each field. */
static const struct
{
	FhTid		tids[3];
	int			count;
	FhListCode	code;
	int			nbytes;
	const char *bytes;
}			frozen[] = {
	{{TID(2, 1), TID(2, 2), TID(3, 1)}, 3, {2, 1}, 4,
	"\x12\x10\x98\x00"},
	{{TID(0, 1), TID(1, 1), TID(0xFFFFFFFE, 1)}, 3, {0, 1}, 10,
	"\x10\x00\x01\x00\x00\x00\xFD\xFF\xFF\xFF"},
	{{TID(0x80000000, 1024), TID(0x80000001, 1), TID(0xFFFFFFFE, 1024)}, 3, {10, 5}, 18,
	"\x5A\xA8\xFF\x03\x00\x00\x00\x06\x00\x00\x00\x00\xE8\x81\xFF\xFF\xFF\x0F"},
	{{TID(7, 3)}, 1, {2, 46}, 3,
	"\xE2\x16\x1E"},
};

static pg_prng_state prng;

static uint64
up_to(uint64 limit)
{
	return pg_prng_uint64_range(&prng, 0, limit);
}

/* Make ascending TIDs, near or far apart and up to the last that there is, and return their number. */
static int
make_tids(FhTid *tids)
{
	uint64		offsets = up_to(3) == 0 ? MaxOffsetNumber : 1 + up_to(300);
	uint64		last = offsets * ((uint64) MaxBlockNumber + 1) - 1;
	uint64		row = last >> up_to(45);
	int			wanted = up_to(3) == 0 ? FH_LIST_TIDS : 1 + up_to(up_to(FH_LIST_TIDS - 1));
	int			usual_bits = up_to(up_to(40));
	int			count = 0;

	for (; count < wanted && row <= last; count++)
	{
		tids[count] = row / offsets << 16 | (row % offsets + 1);
		row += 1 + up_to((UINT64CONST(1) << (up_to(30) == 0 ? up_to(42) : usual_bits)) - 1);
	}
	return count;
}

/* Decode from and to memory of the exact size, where a sanitizer sees any overrun.  Says whether that works. */
static bool
decode_strictly(const uint8 *bytes, int nbytes, int count, const FhTid *expected)
{
	uint8	   *input = malloc(Max(nbytes, 1));
	FhTid	   *tids = malloc(count * sizeof(FhTid));
	FhTid		first;
	bool		accepted;

	require(input != NULL && tids != NULL);
	memcpy(input, bytes, nbytes);
	first = fh_list_first(input, nbytes);
	accepted = fh_list_decode(input, nbytes, tids, count);
	for (int i = 0; accepted && i < count; i++)
	{
		require(tids[i] <= FH_LAST_TID && fh_is_row(tids[i]));
		require(i == 0 ? tids[i] == first : tids[i] > tids[i - 1]);
		require(expected == NULL || tids[i] == expected[i]);
	}
	free(input);
	free(tids);

	return accepted;
}

/* Check that TIDs come back from a code as they were, and return the length of their list. */
static int
round_trip(const FhTid *tids, int count, FhListCode code, uint8 *bytes)
{
	int			nbytes = fh_list_encode(tids, count, code, bytes);

	require(nbytes == fh_list_size(tids, count, code));
	require(decode_strictly(bytes, nbytes, count, tids));
	return nbytes;
}

/* Damage a list in one of several ways, and say whether the decoder refuses it. */
static bool
damage_is_refused(uint8 *bytes, int nbytes, int count)
{
	switch (up_to(4))
	{
		case 0:
			bytes[up_to(1)] = up_to(PG_UINT8_MAX);
			break;
		case 1:
			bytes[up_to(nbytes - 1)] ^= 1 << up_to(7);
			break;
		case 2:
			for (int i = up_to(nbytes - 1), mask = up_to(up_to(PG_UINT8_MAX)); i < nbytes; i++)
				bytes[i] = up_to(PG_UINT8_MAX) & mask;
			break;
		case 3:
			nbytes = up_to(nbytes - 1);
			break;
		default:
			count = 1 + up_to(FH_LIST_TIDS - 1);
	}
	return !decode_strictly(bytes, nbytes, count, NULL);
}

/*
 * fasthash_test_lists(seed int, rounds int) encodes, thins, damages and decodes
 * random lists.  It returns how many damaged ones the decoder refused.
 */
Datum
fasthash_test_lists(PG_FUNCTION_ARGS)
{
	uint8		bytes[FH_LIST_BUFFER];
	int32		refused = 0;

	for (int i = 0; i < (int) lengthof(frozen); i++)
	{
		require(round_trip(frozen[i].tids, frozen[i].count, frozen[i].code, bytes) == frozen[i].nbytes);
		require(memcmp(bytes, frozen[i].bytes, frozen[i].nbytes) == 0);
	}

	pg_prng_seed(&prng, PG_GETARG_INT32(0));
	for (int round = 0; round < PG_GETARG_INT32(1); round++)
	{
		FhTid		tids[FH_LIST_TIDS];
		int			count = make_tids(tids);
		FhListCode	code = fh_list_choose_code(tids, count);
		int			nbytes;

		CHECK_FOR_INTERRUPTS();
		if (up_to(3) == 0)
			code.order = 1 + up_to(44);
		nbytes = round_trip(tids, count, code, bytes);

		if (count > 1)
		{
			int			gone = up_to(1) * up_to(count - 1);
			int			before = nbytes;

			memmove(tids + gone, tids + gone + 1, (--count - gone) * sizeof(FhTid));
			nbytes = round_trip(tids, count, fh_list_code(bytes), bytes);
			require(nbytes <= before);
		}
		refused += damage_is_refused(bytes, nbytes, count);
	}
	PG_RETURN_INT32(refused);
}

#endif							/* FASTHASH_FAULTS */
