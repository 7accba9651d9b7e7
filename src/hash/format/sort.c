/*-------------------------------------------------------------------------
 *
 * sort.c
 *	  In-memory sorts of entries, TIDs and hashes.
 *
 * Hashes are spread evenly, so a radix sort on their top bits does nearly all
 * of the work.  A sort that is cancelled leaves the same elements in some order.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/format/sort.h"
#include "miscadmin.h"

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

#define RADIX_SORT			radix_sort_hashes
#define RADIX_ELEMENT		uint32
#define RADIX_KEY(hash)		(hash)
#define RADIX_FINISH		sort_hashes
#include "base/radix_template.h"

/* The rows of one hash are sorted by insertion if their number is within these. */
#define FEW_REPEATS_MIN		4
#define FEW_REPEATS_MAX		32

/* Sort a few entries that have one hash, as numbers that have the flags below the TID. */
static pg_noinline void
sort_few_repeats(FhEntry *entries, int count)
{
	uint64		keys[FEW_REPEATS_MAX + 1];

	/* The first stops the search for a place. */
	keys[0] = 0;
	for (int i = 0; i < count; i++)
	{
		uint64		key = fh_tid_pack(&entries[i].tid) << 2 | entries[i].marked << 1 | entries[i].doomed;
		uint64	   *place = &keys[i + 1];

		for (; place[-1] > key; place--)
			place[0] = place[-1];
		*place = key;
	}
	for (int i = 0; i < count; i++)
	{
		entries[i].tid = fh_tid_unpack(keys[i + 1] >> 2);
		entries[i].marked = keys[i + 1] >> 1 & 1;
		entries[i].doomed = keys[i + 1] & 1;
	}
}

/* Sort entries that the radix sort has left together. */
static inline void
finish_entries(FhEntry *entries, Size count)
{
	if (count >= FEW_REPEATS_MIN && count <= FEW_REPEATS_MAX && fh_count_repeats(entries, count) == count)
		sort_few_repeats(entries, count);
	else
		compare_sort_entries(entries, count);
}

#define RADIX_SORT			radix_sort
#define RADIX_ELEMENT		FhEntry
#define RADIX_KEY(entry)	((entry).hash)
#define RADIX_FINISH		finish_entries
#include "base/radix_template.h"

/* Sort entries by hash, and then by TID. */
void
fh_sort_entries(FhEntry *entries, Size count)
{
	Assert(count <= PG_UINT32_MAX);
	radix_sort(entries, count, 32);
}

/* Merge sorted others into count sorted entries, after which there is room for them. */
void
fh_merge_entries(FhEntry *entries, int count, const FhEntry *others, int nothers)
{
	for (; nothers > 0 && count > 0; nothers--)
	{
		FhEntry		other = others[nothers - 1];

		for (; count > 0 && fh_entry_compare(&entries[count - 1], &other) > 0; count--)
			entries[count - 1 + nothers] = entries[count - 1];
		entries[count - 1 + nothers] = other;
	}
	memcpy(entries, others, nothers * sizeof(FhEntry));
}

/* Sort count entries, of which the first nsorted are in order already. */
void
fh_finish_sorting(FhEntry *entries, int nsorted, int count)
{
	int			nrest = count - nsorted;
	FhEntry    *rest;

	fh_sort_entries(entries + nsorted, nrest);
	if (nsorted == 0 || nrest == 0 || fh_entry_compare(&entries[nsorted - 1], &entries[nsorted]) <= 0)
		return;

	rest = memcpy(palloc(nrest * sizeof(FhEntry)), entries + nsorted, nrest * sizeof(FhEntry));
	fh_merge_entries(entries, nsorted, rest, nrest);
	pfree(rest);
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
