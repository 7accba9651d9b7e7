/*-------------------------------------------------------------------------
 *
 * read.c
 *	  Reading and checking the entries of a locked page.
 *
 * page.c has checked the page's bounds.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "hash/storage/read.h"

/* Raise index_corrupted for a list of a page. */
void
fh_report_list(FhIndex *index, Buffer buffer, int number)
{
	fh_corrupt(index, BufferGetBlockNumber(buffer), "List %d is malformed.", number);
}

/* Copy and check the entries of a page's lists. */
static pg_noinline void
read_lists(FhIndex *index, Buffer buffer, FhEntry *entries)
{
	Page		page = BufferGetPage(buffer);
	const FhPageHead *head = fh_head(page);
	const uint8 *marks = fh_list_marks(page);

	for (int number = 0; number < head->nlists; number++)
	{
		FhList		list = fh_get_list(index, buffer, page, number);
		uint32		hash = fh_list_hash(page, number);
		FhEntry    *first = &entries[list.first];
		FhTid		tids[FH_LIST_TIDS];

		fh_read_list(index, buffer, number, &list, tids);
		for (int i = 0; i < list.count; i++)
		{
			first[i].hash = hash;
			first[i].tid = fh_tid_unpack(tids[i]);
			first[i].marked = first[i].doomed = false;
		}

		if ((uint16) hash == 0 || (head->kind == FH_POSTING && hash != head->owner) ||
			(number > 0 && fh_entry_compare(first - 1, first) >= 0) ||
			(number + 1 == head->nlists && list.first + list.count != head->nlisted))
			fh_report_list(index, buffer, number);
	}

	/* Marks are rare. */
	for (int base = 0; base < head->nlisted; base += 8)
	{
		for (int i = base; marks[base / 8] != 0 && i < Min(base + 8, head->nlisted); i++)
			entries[i].marked = fh_bit(marks, i);
	}
}

/* Copy and check the plain TIDs of a posting leaf. */
static void
read_plain_tids(FhIndex *index, Buffer buffer, FhEntry *entries)
{
	Page		page = BufferGetPage(buffer);
	const uint8 *marks = fh_leaf_marks(page);
	int			count = fh_posting_count(page);

	for (int i = 0; i < count; i++)
	{
		FhEntry		entry = {fh_head(page)->owner, fh_leaf_tids(page)[i], fh_bit(marks, i), false};

		if (unlikely(!fh_is_row(fh_tid_pack(&entry.tid))))
			fh_corrupt(index, BufferGetBlockNumber(buffer), "Item %d of the posting page is malformed.", i);
		entries[i] = entry;
	}
}

/*
 * Copy and check all fh_total_count() entries of a locked chain page, buffer
 * page or posting leaf.  The listed ones come first, and are sorted.  The plain
 * ones follow in the page's order.
 */
void
fh_read_entries(FhIndex *index, Buffer buffer, FhEntry *entries)
{
	Page		page = BufferGetPage(buffer);

	if (fh_page_has_lists(page))
		read_lists(index, buffer, entries);
	entries += fh_head(page)->nlisted;

	if (fh_head(page)->kind == FH_POSTING)
		read_plain_tids(index, buffer, entries);
	else
		fh_read_plain(index, buffer, page, 0, fh_page_count(page), entries);
}
