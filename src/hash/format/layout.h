/*-------------------------------------------------------------------------
 *
 * layout.h
 *	  Laying entries out on a page, as plain ones and as lists.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_LAYOUT_H
#define FH_LAYOUT_H

#include "hash/format/list.h"
#include "hash/format/search.h"

/* However short its code, a listed TID uses up this much of a page, which has FH_MAX_LISTED at most. */
#define FH_LEAST_LISTED_BITS	(8 * BLCKSZ / FH_MAX_LISTED)

/* Where a list is, on its page and among the page's listed TIDs. */
typedef struct FhList
{
	const uint8 *bytes;
	int			nbytes;
	int			first;
	int			count;
} FhList;

extern int	fh_fill_page(Page page, const FhEntry *entries, int count, bool pack);
extern void fh_copy_without_doomed(Page copy, Page page, const FhEntry *entries);
extern double fh_weigh_entries(const FhEntry *entries, int count);
extern bool fh_worth_packing(const FhEntry *entries, int count);

/* Locate a list of a page whose bounds are sound.  Returns false if its item is malformed. */
static inline bool
fh_locate_list(Page page, int number, FhList *list)
{
	const FhPageHead *head = fh_head(page);
	const FhListItem *item = &fh_list_items(page)[number];

	list->first = number > 0 ? item[-1].ntids : 0;
	list->count = item->ntids - list->first;
	list->nbytes = item->nbytes - (number > 0 ? item[-1].nbytes : 0);
	list->bytes = (const uint8 *) page + BLCKSZ - Min(item->nbytes, BLCKSZ);

	return list->count > 0 && list->count <= FH_LIST_TIDS && item->ntids <= head->nlisted &&
		list->nbytes > 0 && item->nbytes <= BLCKSZ - fh_page_end(page) - head->nlists * FH_LIST_OVERHEAD;
}

/* The number of plain entries on any page that has entries. */
static inline int
fh_plain_count(Page page)
{
	return fh_head(page)->kind == FH_POSTING ? fh_posting_count(page) : fh_page_count(page);
}

/* The same, with the listed ones. */
static inline int
fh_total_count(Page page)
{
	return fh_head(page)->nlisted + fh_plain_count(page);
}

/* How many more plain entries does such a page take? */
static inline int
fh_free_count(Page page)
{
	return (fh_head(page)->kind == FH_POSTING ? fh_leaf_capacity(page) : fh_entry_capacity(page)) -
		fh_plain_count(page);
}

/* Store plain entries on a chain or buffer page from position on, as its last ones.  This logs nothing. */
static inline void
fh_put_entries(Page page, int position, const FhEntry *entries, int count)
{
	uint16	   *tags = fh_tags(page) + position;
	FhBody	   *body = fh_body(page, position);

	for (int i = 0; i < count; i++, body--)
	{
		tags[i] = (uint16) entries[i].hash;
		body->hash_high = entries[i].hash >> 16;
		body->tid = entries[i].tid;
	}
	fh_page_set_count(page, position + count);
}

/* The same for a posting leaf. */
static inline void
fh_put_tids(Page page, int position, const FhEntry *entries, int count)
{
	Assert(position + count <= fh_leaf_capacity(page));
	for (int i = 0; i < count; i++)
		fh_leaf_tids(page)[position + i] = entries[i].tid;
	fh_page_set_used(page, (position + count) * sizeof(ItemPointerData));
}

#endif							/* FH_LAYOUT_H */
