/*-------------------------------------------------------------------------
 *
 * sort.c
 *	  Putting a batch's index tuples in the order of their index.
 *
 * The start of a key is read as a string of 32-bit words that sort as the key
 * does: the bits of each leading column of a fixed width, and then the next
 * column's abbreviation, if it has one.  Tuples are sorted by radix on one word
 * at a time.  Those that agree in all words are compared.
 *
 * Equal keys go by TID, as in the index.  Keys that must be unique go in order of
 * arrival instead: only the first is inserted, and the error names the second.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "btree/sort.h"
#include "miscadmin.h"
#include "port/pg_bswap.h"
#include "utils/lsyscache.h"
#include "utils/sortsupport.h"

#define MAX_WORDS		8

/* Fewer tuples than this are not worth another word. */
#define MIN_WORD_ITEMS	8

typedef struct FbWord
{
	int			column;
	int			part;			/* of the column's words, the highest first */
} FbWord;

typedef struct FbSorter
{
	const FbSorted *sorted;
	int			nkeys;
	SortSupport supports;		/* by column, or NULL if all have a fixed
								 * width */
	FbWord		words[MAX_WORDS];
	int			nwords;
	bool		words_suffice;	/* their order, and then arrival, is the
								 * index's */
} FbSorter;

/* Compare the keys of two tuples with each column's sort support. */
static int
compare_by_supports(const FbSorter *sorter, IndexTuple a, IndexTuple b)
{
	for (int i = 0; i < sorter->nkeys; i++)
	{
		SortSupport support = &sorter->supports[i];
		bool		a_null;
		bool		b_null;
		Datum		a_value = fb_attribute(sorter->sorted->index, a, i, &a_null);
		Datum		b_value = fb_attribute(sorter->sorted->index, b, i, &b_null);
		int			result = support->abbrev_converter ?
		ApplySortAbbrevFullComparator(a_value, a_null, b_value, b_null, support) :
		ApplySortComparator(a_value, a_null, b_value, b_null, support);

		if (result != 0)
			return result;
	}
	return 0;
}

/* Compare two items by key, and then by TID, or by arrival if the key must be unique. */
static inline int
compare_items(FbSortItem x, FbSortItem y, const FbSorter *sorter)
{
	const FbSorted *sorted = sorter->sorted;
	IndexTuple	a = (IndexTuple) (sorted->tuples + (uint32) x);
	IndexTuple	b = (IndexTuple) (sorted->tuples + (uint32) y);
	int			result = sorter->supports ? compare_by_supports(sorter, a, b) :
	fb_compare_keys(sorted->index, sorted->order, a, b, sorter->nkeys);

	if (result != 0)
		return result;
	return fb_is_checked(sorted, a) ? FB_THREE_WAY(a, b) :
		fb_compare_tids(&a->t_tid, &b->t_tid);
}

#define ST_SORT					sort_by_comparison
#define ST_ELEMENT_TYPE			FbSortItem
#define ST_COMPARE(a, b, arg)	compare_items(*(a), *(b), arg)
#define ST_COMPARE_ARG_TYPE		const FbSorter
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE				static
#define ST_DEFINE
#include "lib/sort_template.h"

#define ST_SORT					sort_as_numbers
#define ST_ELEMENT_TYPE			FbSortItem
#define ST_COMPARE(a, b)		FB_THREE_WAY(*(a), *(b))
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE				static
#define ST_DEFINE
#include "lib/sort_template.h"

#define RADIX_SORT				sort_by_word
#define RADIX_ELEMENT			FbSortItem
#define RADIX_KEY(item)			((uint32) ((item) >> 32))
#define RADIX_FINISH			sort_as_numbers
#include "base/radix_template.h"

/* Return the high 32 bits for part 0, and the low ones for part 1. */
static inline uint32
half_of(uint64 bits, int part)
{
	return part == 0 ? bits >> 32 : (uint32) bits;
}

/*
 * Return one word of a tuple's key.  A null's are those of the lowest or
 * highest value.
 */
static inline uint32
word_of(const FbSorter *sorter, IndexTuple tuple, FbWord word)
{
	Relation	index = sorter->sorted->index;
	int16		options = index->rd_indoption[word.column];
	bool		isnull;
	Datum		value = fb_attribute(index, tuple, word.column, &isnull);
	SortSupport support;
	uint32		bits;

	if (isnull)
		return (options & INDOPTION_NULLS_FIRST) ? 0 : PG_UINT32_MAX;

	switch (sorter->sorted->order->kinds[word.column])
	{
		case FB_INT16:
			bits = DatumGetInt16(value) - PG_INT16_MIN;
			break;
		case FB_INT32:
			bits = DatumGetUInt32(value) ^ (1U << 31);
			break;
		case FB_INT64:
			bits = half_of(DatumGetUInt64(value) ^ (UINT64CONST(1) << 63), word.part);
			break;
		case FB_UUID:
			memcpy(&bits, (char *) DatumGetPointer(value) + word.part * sizeof(bits), sizeof(bits));
			bits = pg_ntoh32(bits);
			break;
		default:
			support = &sorter->supports[word.column];
			bits = half_of(support->abbrev_converter(value, support), word.part);
			break;
	}
	return (options & INDOPTION_DESC) ? ~bits : bits;
}

/* Give each item a word, and return the bits in which any two of those differ. */
static uint32
load_words(const FbSorter *sorter, FbSortItem *items, uint32 count, FbWord word)
{
	uint32		any = 0;
	uint32		all = PG_UINT32_MAX;

	for (uint32 i = 0; i < count; i++)
	{
		uint32		offset = (uint32) items[i];
		uint32		bits = word_of(sorter, (IndexTuple) (sorter->sorted->tuples + offset), word);

		CHECK_FOR_INTERRUPTS();
		items[i] = (uint64) bits << 32 | offset;
		any |= bits;
		all &= bits;
	}
	return any ^ all;
}

/* Sort items, in order of arrival so far, that agree in their first words. */
static void
sort_from_word(const FbSorter *sorter, FbSortItem *items, uint32 count, int words)
{
	uint32		differing;

	if (words == sorter->nwords || count < MIN_WORD_ITEMS)
	{
		sort_by_comparison(items, count, sorter);
		return;
	}

	differing = load_words(sorter, items, count, sorter->words[words++]);
	if (differing != 0)
		sort_by_word(items, count, pg_leftmost_one_pos32(differing) + 1);
	if (words == sorter->nwords && sorter->words_suffice)
		return;

	for (uint32 start = 0, end = 1; start < count; start = end++)
	{
		while (end < count && items[end] >> 32 == items[start] >> 32)
			end++;
		if (end - start > 1)
			sort_from_word(sorter, items + start, end - start, words);
	}
}

/*
 * Set up sort support for a key column.  Before 18, the server's own function
 * for this refuses a fastbtree.
 */
static void
prepare_support(SortSupport support, Relation index, int column, bool abbreviate)
{
	Oid			type = index->rd_opcintype[column];
	Oid			function = get_opfamily_proc(index->rd_opfamily[column], type, type,
											 BTSORTSUPPORT_PROC);

	memset(support, 0, sizeof(SortSupportData));
	support->ssup_cxt = CurrentMemoryContext;
	support->ssup_collation = index->rd_indcollation[column];
	support->ssup_reverse = (index->rd_indoption[column] & INDOPTION_DESC) != 0;
	support->ssup_nulls_first = (index->rd_indoption[column] & INDOPTION_NULLS_FIRST) != 0;
	support->abbreviate = abbreviate;

	if (OidIsValid(function))
		OidFunctionCall1(function, PointerGetDatum(support));
	if (support->comparator == NULL)
		PrepareSortSupportComparisonShim(index_getprocid(index, column + 1, BTORDER_PROC),
										 support);
}

/* Return how many words a column supplies: 0 if it has no usable abbreviation. */
static int
count_words(const FbSorter *sorter, int column)
{
	SortSupport support;

	switch (sorter->sorted->order->kinds[column])
	{
		case FB_INT16:
		case FB_INT32:
			return 1;
		case FB_INT64:
			return 2;
		case FB_UUID:
			return UUID_LEN / sizeof(uint32);
		default:
			support = &sorter->supports[column];
			return support->abbrev_converter &&
				support->comparator == ssup_datum_unsigned_cmp ? 2 : 0;
	}
}

/*
 * Choose the words.  They end with the first column in which equal words do not
 * prove equal values: one that is abbreviated, or can be null.
 */
static void
prepare_sorter(FbSorter *sorter, bool has_nulls, bool tids_ascend)
{
	const FbSorted *sorted = sorter->sorted;
	int			fixed = 0;
	bool		exact = true;

	while (fixed < sorter->nkeys && sorted->order->kinds[fixed] != FB_BY_FUNCTION)
		fixed++;
	if (fixed < sorter->nkeys)
	{
		sorter->supports = palloc(sorter->nkeys * sizeof(SortSupportData));
		for (int i = 0; i < sorter->nkeys; i++)
			prepare_support(&sorter->supports[i], sorted->index, i, i == fixed);
	}

	for (int column = 0; column < sorter->nkeys && exact; column++)
	{
		int			parts = count_words(sorter, column);

		exact = column < fixed && !has_nulls && sorter->nwords + parts <= MAX_WORDS;
		for (int part = 0; part < parts && sorter->nwords < MAX_WORDS; part++)
		{
			sorter->words[sorter->nwords].column = column;
			sorter->words[sorter->nwords++].part = part;
		}
	}
	sorter->words_suffice = exact && (tids_ascend || sorted->unique);
}

/*
 * List and sort those of size bytes of tuples that are not written yet.  The
 * caller has set all of sorted but count, and left room for an item for each
 * tuple.  Memory is left to the current context.
 */
void
fb_sort(FbSorted *sorted, Size size)
{
	FbSorter	sorter = {sorted, IndexRelationGetNumberOfKeyAttributes(sorted->index)};
	IndexTuple	previous = NULL;
	bool		in_order = true;
	bool		tids_ascend = true;
	bool		has_nulls = false;
	uint32		count = 0;

	for (Size offset = 0; offset < size;)
	{
		IndexTuple	tuple = (IndexTuple) (sorted->tuples + offset);

		if (likely(!fx_is_written(&tuple->t_tid)))
		{
			CHECK_FOR_INTERRUPTS();
			if (previous != NULL)
			{
				tids_ascend &= fb_compare_tids(&previous->t_tid, &tuple->t_tid) < 0;
				in_order = in_order && compare_items(sorted->items[count - 1], offset, &sorter) < 0;
			}
			has_nulls |= IndexTupleHasNulls(tuple) != 0;
			sorted->items[count++] = offset;
			previous = tuple;
		}
		offset += IndexTupleSize(tuple);
	}
	sorted->count = count;

	if (!in_order)
	{
		prepare_sorter(&sorter, has_nulls, tids_ascend);
		sort_from_word(&sorter, sorted->items, count, 0);
	}
}
