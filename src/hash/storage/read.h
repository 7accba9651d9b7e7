/*-------------------------------------------------------------------------
 *
 * read.h
 *	  Reading and checking the entries of a locked page.
 *
 *-------------------------------------------------------------------------
 */
#ifndef FH_READ_H
#define FH_READ_H

#include "hash/format/layout.h"
#include "hash/storage/page.h"

extern void fh_read_entries(FhIndex *index, Buffer buffer, FhEntry *entries);
extern void fh_report_list(FhIndex *index, Buffer buffer, int number);

/* Locate a list of page, which is that of a locked buffer. */
static inline FhList
fh_get_list(FhIndex *index, Buffer buffer, Page page, int number)
{
	FhList		list;

	if (unlikely(!fh_locate_list(page, number, &list)))
		fh_report_list(index, buffer, number);
	return list;
}

/* Decode a list that has been located. */
static inline void
fh_read_list(FhIndex *index, Buffer buffer, int number, const FhList *list, FhTid *tids)
{
	if (unlikely(!fh_list_decode(list->bytes, list->nbytes, tids, list->count)))
		fh_report_list(index, buffer, number);
}

/* Copy and check count plain entries from position on.  page is that of a locked chain or buffer page. */
static inline void
fh_read_plain(FhIndex *index, Buffer buffer, Page page, int position, int count, FhEntry *entry)
{
	const uint8 *marks = fh_entry_marks(page);
	const FhBody *body = fh_body(page, position);

	for (int i = position; i < position + count; i++, entry++, body--)
	{
		entry->hash = (uint32) body->hash_high << 16 | fh_tags(page)[i];
		entry->tid = body->tid;
		entry->marked = fh_bit(marks, i);
		entry->doomed = false;

		if (unlikely((uint16) entry->hash == 0 ||
					 !(fh_is_row(fh_tid_pack(&entry->tid)) ||
					   (fh_is_pointer(&entry->tid) && fh_head(page)->kind != FH_BUFFER))))
			fh_corrupt(index, BufferGetBlockNumber(buffer), "Entry %d is malformed.", i);
	}
}

#endif							/* FH_READ_H */
