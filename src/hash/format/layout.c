/*-------------------------------------------------------------------------
 *
 * layout.c
 *	  Laying entries out on a page, as plain ones and as lists.
 *
 * This works on images of bucket pages, overflow pages and posting leaves in
 * private memory, and logs nothing.  Which entries it puts into lists is no part
 * of the format.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/format/layout.h"

/* Entries are worth packing if one in so many has the hash of an earlier one. */
#define REPEAT_SHARE	16

/* A page that is being written.  Only the lists' codes are in their place yet. */
typedef struct FhDraft
{
	Page		page;
	int			nlists;
	int			nlisted;
	int			nbytes;
	int			nplain;
	uint16		tags[BLCKSZ / FH_LIST_OVERHEAD];
	FhListItem	items[BLCKSZ / FH_LIST_OVERHEAD];
	FhEntry		plain[FH_LEAF_CAPACITY];
} FhDraft;

static void
begin_draft(FhDraft *draft, Page page)
{
	draft->page = page;
	draft->nlists = draft->nlisted = draft->nbytes = draft->nplain = 0;
}

/* Has a draft room for a list of count TIDs in nbytes, or if nbytes is 0, for a plain entry? */
static inline bool
draft_has_room(const FhDraft *draft, int count, int nbytes)
{
	bool		listed = nbytes > 0;
	int			nlisted = draft->nlisted + (listed ? count : 0);
	int			room = fh_room_beside_lists(fh_special_size(draft->nlists + listed, draft->nbytes + nbytes), nlisted);

	return room >= 0 && nlisted <= FH_MAX_LISTED && draft->nplain + !listed <=
		(fh_head(draft->page)->kind == FH_POSTING ? FH_TIDS_IN(room) : FH_ENTRIES_IN(room));
}

static inline void
add_list(FhDraft *draft, uint32 hash, int count, const uint8 *bytes, int nbytes)
{
	FhListItem *item = &draft->items[draft->nlists];

	draft->tags[draft->nlists++] = (uint16) hash;
	item->hash_high = hash >> 16;
	item->nbytes = draft->nbytes += nbytes;
	item->ntids = draft->nlisted += count;
	memcpy(draft->page + BLCKSZ - draft->nbytes, bytes, nbytes);
}

/* Store the plain entries of a page that has none yet. */
static void
put_plain(Page page, const FhEntry *entries, int count)
{
	if (fh_head(page)->kind == FH_POSTING)
		fh_put_tids(page, 0, entries, count);
	else
		fh_put_entries(page, 0, entries, count);
}

/* Write the rest of a draft to its page. */
static void
finish_draft(const FhDraft *draft)
{
	Page		page = draft->page;
	PageHeader	header = (PageHeader) page;

	header->pd_upper = header->pd_special = BLCKSZ - fh_special_size(draft->nlists, draft->nbytes);
	fh_head(page)->nlists = draft->nlists;
	fh_head(page)->nlisted = draft->nlisted;
	memcpy(fh_list_tags(page), draft->tags, draft->nlists * sizeof(uint16));
	memcpy(fh_list_items(page), draft->items, draft->nlists * sizeof(FhListItem));
	put_plain(page, draft->plain, draft->nplain);
}

/*
 * Of count sorted entries, return how many from position on make the next list,
 * and store their TIDs.  A result of 1 stands for a plain entry, and stores none.
 */
static inline int
gather_list(const FhEntry *entries, int position, int count, FhTid *tids)
{
	const FhEntry *first = &entries[position];
	int			limit = Min(count - position, FH_LIST_TIDS);
	int			length = 0;
	FhTid		previous = 0;

	if (limit == 1 || first[1].hash != first->hash)
		return 1;

	/*
	 * Damage can leave a TID twice, or a pointer among rows.  No list can
	 * hold those.
	 */
	if (position > 0 && first[-1].hash == first->hash)
		previous = fh_tid_pack(&first[-1].tid);
	for (; length < limit && first[length].hash == first->hash; length++)
	{
		FhTid		tid = fh_tid_pack(&first[length].tid);

		if (unlikely(tid <= previous || !fh_is_row(tid)))
			break;
		tids[length] = previous = tid;
	}
	return Max(length, 1);
}

/* fh_fill_page(), with lists. */
static pg_noinline int
pack_page(Page page, const FhEntry *entries, int count)
{
	FhDraft		draft;
	int			done = 0;

	begin_draft(&draft, page);
	while (done < count)
	{
		FhTid		tids[FH_LIST_TIDS];
		uint8		bytes[FH_LIST_BUFFER];
		int			length = gather_list(entries, done, count, tids);
		int			nbytes = length == 1 ? 0 : fh_list_encode(tids, length, fh_list_choose_code(tids, length), bytes);

		if (!draft_has_room(&draft, length, nbytes))
			break;
		if (nbytes == 0)
			draft.plain[draft.nplain++] = entries[done];
		else
			add_list(&draft, entries[done].hash, length, bytes, nbytes);
		done += length;
	}
	finish_draft(&draft);

	return done;
}

/*
 * Fill a newly initialized page with as many of count entries as fit, from the
 * first on, and return their number.  That is 0 only if count is.  With pack,
 * the entries must be sorted, and those that share a hash go into lists.
 */
int
fh_fill_page(Page page, const FhEntry *entries, int count, bool pack)
{
	if (pack)
		return pack_page(page, entries, count);

	count = Min(count, fh_free_count(page));
	put_plain(page, entries, count);
	return count;
}

/* Add to a draft what is not doomed of a list, given its entries. */
static void
copy_list(FhDraft *draft, const FhList *list, const FhEntry *entries)
{
	FhTid		tids[FH_LIST_TIDS];
	uint8		bytes[FH_LIST_BUFFER];
	int			kept = 0;

	for (int i = 0; i < list->count; i++)
	{
		if (!entries[i].doomed)
			tids[kept++] = fh_tid_pack(&entries[i].tid);
	}

	if (kept == list->count)
		add_list(draft, entries->hash, kept, list->bytes, list->nbytes);
	else if (kept > 0)
		add_list(draft, entries->hash, kept, bytes, fh_list_encode(tids, kept, fh_list_code(list->bytes), bytes));
}

/*
 * Copy a page, less its doomed entries and all marks.  entries are the page's
 * own, as they were read and checked: the listed ones, and then the plain.
 *
 * The rest always fits, as each entry keeps its form and each list its code.
 * Packing it anew would not promise that.
 */
void
fh_copy_without_doomed(Page copy, Page page, const FhEntry *entries)
{
	const FhPageHead *head = fh_head(page);
	FhDraft		draft;

	memcpy(copy, page, FH_HEAD_SIZE);
	memset(copy + FH_HEAD_SIZE, 0, FH_PAGE_ROOM);
	begin_draft(&draft, copy);

	for (int number = 0; number < head->nlists; number++)
	{
		FhList		list;

		(void) fh_locate_list(page, number, &list);
		copy_list(&draft, &list, entries + list.first);
	}

	Assert(draft.nbytes <= BLCKSZ - ((PageHeader) page)->pd_special);

	/* The gaps are filled from the end, which changes the fewest bytes. */
	draft.nplain = fh_plain_count(page);
	memcpy(draft.plain, entries + head->nlisted, draft.nplain * sizeof(FhEntry));
	for (int i = draft.nplain - 1; i >= 0; i--)
	{
		if (draft.plain[i].doomed)
			draft.plain[i] = draft.plain[--draft.nplain];
	}
	finish_draft(&draft);
}

/*
 * Return the weight of sorted entries: the number of plain ones that take as
 * much of a page as these do when packed.
 */
double
fh_weigh_entries(const FhEntry *entries, int count)
{
	int64		bits = 0;

	for (int done = 0, length; done < count; done += length)
	{
		FhTid		tids[FH_LIST_TIDS];

		length = gather_list(entries, done, count, tids);
		if (length == 1)
			bits += FH_ENTRY_BITS;
		else
		{
			int			nbytes = FH_LIST_OVERHEAD + fh_list_size(tids, length, fh_list_choose_code(tids, length));

			bits += Max(8 * nbytes + length, FH_LEAST_LISTED_BITS * length);
		}
	}
	return (double) bits / FH_ENTRY_BITS;
}

/*
 * Do enough of some entries, in any order, seem to share their hashes?  This
 * looks only at part of each tag, which is quick and seldom wrong.
 */
bool
fh_worth_packing(const FhEntry *entries, int count)
{
	uint64		seen[BLCKSZ / 16] = {0};
	int			repeats = 0;

	for (int i = 0; i < count; i++)
	{
		uint64	   *word = &seen[entries[i].hash / 64 % lengthof(seen)];
		uint64		bit = UINT64CONST(1) << (entries[i].hash % 64);

		if (unlikely(*word & bit) && ++repeats > count / REPEAT_SHARE)
			return true;
		*word |= bit;
	}
	return false;
}
