/*-------------------------------------------------------------------------
 *
 * btree_stats.c
 *	  fastbtree_stats(): what an index's pages hold.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "admin/inspect.h"
#include "btree/fastbtree.h"
#include "btree/page.h"
#include "funcapi.h"

typedef struct FbStats
{
	int64		leaf_pages;
	int64		internal_pages;
	int64		free_pages;
	int64		entries;
	int64		posting_lists;
	int64		leaf_bytes;
} FbStats;

static void
count_leaf(FbStats *stats, Page page)
{
	int			last = PageGetMaxOffsetNumber(page);

	stats->leaf_pages++;
	stats->leaf_bytes += FB_USABLE_SPACE - PageGetExactFreeSpace(page);

	for (int offset = P_FIRSTDATAKEY(BTPageGetOpaque(page)); offset <= last; offset++)
	{
		IndexTuple	entry = fb_page_tuple(page, offset);

		if (BTreeTupleIsPosting(entry))
		{
			stats->posting_lists++;
			stats->entries += BTreeTupleGetNPosting(entry);
		}
		else
			stats->entries++;
	}
}

/* Count in block order, so the totals are approximate while others write. */
static void
count_pages(FbStats *stats, FbReader *reader)
{
	BlockNumber nblocks = reader->nblocks;
	FbPage		page;

	for (BlockNumber block = BTREE_METAPAGE + 1; block < nblocks; block++)
	{
		fb_copy_page(reader, block, &page);
		if (PageIsNew(page.image.data))
		{
			stats->free_pages++;
			continue;
		}

		fb_check_page(reader, &page);
		if (P_IGNORE(fb_opaque(&page)))
			stats->free_pages++;
		else if (P_ISLEAF(fb_opaque(&page)))
			count_leaf(stats, page.image.data);
		else
			stats->internal_pages++;
	}
}

static Datum
form_result(TupleDesc descriptor, const FbStats *stats, int levels)
{
	Datum		values[] = {
		Int32GetDatum(levels),
		Int64GetDatum(1 + stats->leaf_pages + stats->internal_pages + stats->free_pages),
		Int64GetDatum(stats->leaf_pages),
		Int64GetDatum(stats->internal_pages),
		Int64GetDatum(stats->free_pages),
		Int64GetDatum(stats->entries),
		Int64GetDatum(stats->posting_lists),
		Float8GetDatum((double) stats->leaf_bytes / FB_USABLE_SPACE / Max(stats->leaf_pages, 1)),
	};
	bool		nulls[lengthof(values)] = {0};

	if (descriptor->natts != lengthof(values))
		elog(ERROR, "incorrect number of output arguments");
	return HeapTupleGetDatum(heap_form_tuple(descriptor, values, nulls));
}

PG_FUNCTION_INFO_V1(fastbtree_stats);

Datum
fastbtree_stats(PG_FUNCTION_ARGS)
{
	FxInspection inspection;
	FbReader	reader;
	FbStats		stats = {0};
	BTMetaPageData meta;
	TupleDesc	descriptor;

	if (get_call_result_type(fcinfo, NULL, &descriptor) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");

	fx_inspection_begin(&inspection, PG_GETARG_OID(0), &fb_method);
	fb_reader_init(&reader, inspection.index);
	meta = fb_read_meta(&reader);
	count_pages(&stats, &reader);
	FreeAccessStrategy(reader.strategy);
	fx_inspection_end(&inspection);

	return form_result(descriptor, &stats,
					   meta.btm_root == P_NONE ? 0 : meta.btm_level + 1);
}
