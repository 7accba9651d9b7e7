/*-------------------------------------------------------------------------
 *
 * summary.c
 *	  The figures of the view fasthash_indexes.
 *
 * Only the metapage and the catalogs are read, so all but the format is an
 * estimate.  Where one can err, it errs towards an index being full.  The
 * exception is a fasthash that is not packed, of which some buckets are sampled.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xlog.h"
#include "btree/fastbtree.h"
#include "btree/page.h"
#include "catalog/index.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "funcapi.h"
#include "hash/bucket/posting.h"
#include "hash/bucket/saving.h"
#include "hash/bucket/split.h"
#include "hash/handler.h"
#include "hash/storage/meta.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

/* REINDEX is worth it if the index is larger than a new one by both of these. */
#define SPARE_SHARE		0.25
#define SPARE_PAGES		(1024 * 1024 / BLCKSZ)

/* Keys that are repeated a few hundred times take this many overflow pages a bucket. */
#define MOST_OVERFLOW	0.4

/* The posting trees of a new index have at least about this many TIDs a page. */
#define FEWEST_POSTED	(FH_LEAF_CAPACITY * 3 / 4)

typedef struct FxSummary
{
	int			version;
	Datum		features[8];
	int			nfeatures;
	double		entries;		/* negative if unknown */
	double		bytes;			/* that the entries take; likewise */
	double		new_pages;		/* the most that a new index would have */
} FxSummary;

PG_FUNCTION_INFO_V1(fasthash_index_summary);

static void
summarize_hash(Relation rel, Relation heap, FxSummary *summary)
{
	FhIndex		index;
	const FhMeta *meta;
	double		chained;
	double		posted;
	double		buckets;
	double		buffer_pages = 0;
	double		others;
	uint32		new_saving;

	fh_open(&index, rel, heap);
	fh_refresh_meta(&index);
	meta = &index.state->meta;

	summary->version = (int) meta->version;
	if (meta->features & FH_FEATURE_SEEDED)
		summary->features[summary->nfeatures++] = CStringGetTextDatum("seeded");
	if (fh_has_buffer(meta))
		summary->features[summary->nfeatures++] = CStringGetTextDatum("write_buffer");
	if (fh_is_packed(meta))
		summary->features[summary->nfeatures++] = CStringGetTextDatum("packed");

	/* REINDEX would pack any index. */
	new_saving = fh_is_packed(meta) || meta->nblocks <= SPARE_PAGES ? meta->saving : fh_sample_saving(&index);

	/*
	 * The metapage counts a posting tree as one entry; the catalog has the
	 * rest.
	 */
	chained = (double) (meta->entries - meta->dead);
	others = (double) meta->nblocks - meta->nbuckets - meta->nbuffers;
	posted = Min(Max(rel->rd_rel->reltuples - chained, 0),
				 others * (FH_LEAF_CAPACITY + (fh_is_packed(meta) ? FH_MAX_LISTED : 0)));
	buckets = fh_buckets_for(rel, Min(chained, fh_weight_of(meta->entries, new_saving)));
	if (fh_has_buffer(meta))
	{
		buffer_pages = Max(fh_buffers_for((uint32) buckets), FH_FIRST_BUFFER_PAGES);
		buckets = Max(buckets, buffer_pages);
	}

	summary->entries = chained + posted;
	summary->bytes = BLCKSZ * (fh_weight_of(chained, meta->saving) / FH_CAPACITY +
							   Min(posted / FH_LEAF_CAPACITY, others));
	summary->new_pages = buckets + buffer_pages +
		Min(others, buckets * MOST_OVERFLOW + posted / FEWEST_POSTED);
}

/* The average bytes of a btree's values in one entry, or -1 without statistics. */
static int
entry_width(Relation index)
{
	int			total = 0;

	for (AttrNumber column = 1; column <= IndexRelationGetNumberOfAttributes(index); column++)
	{
		const FormData_pg_attribute *attribute = TupleDescAttr(RelationGetDescr(index), column - 1);
		AttrNumber	source = index->rd_index->indkey.values[column - 1];
		int			width = attribute->attlen;

		if (width > 0)
			total = att_align_nominal(total, attribute->attalign);
		else if (source != 0)
			width = get_attavgwidth(index->rd_index->indrelid, source);
		else
			width = get_attavgwidth(RelationGetRelid(index), column);
		if (width <= 0)
			return -1;
		total += width;
	}
	return total;
}

/* This knows nothing of deduplication, which can only make a new index smaller. */
static void
summarize_btree(Relation index, FxSummary *summary)
{
	const BTOptions *options = (const BTOptions *) index->rd_options;
	int			fillfactor = options ? options->fillfactor : BTREE_DEFAULT_FILLFACTOR;
	int			width = entry_width(index);
	FbReader	reader;

	fb_reader_init(&reader, index);
	summary->version = (int) fb_read_meta(&reader).btm_version;
	FreeAccessStrategy(reader.strategy);

	summary->entries = index->rd_rel->reltuples;
	summary->bytes = width < 0 ? -1 :
		summary->entries * (MAXALIGN(sizeof(IndexTupleData) + width) + sizeof(ItemIdData));
	summary->new_pages = summary->bytes / BLCKSZ * 100 / fillfactor;
}

static HeapTuple
form_summary(TupleDesc row, FxSummary *summary, double pages)
{
	Datum		values[] = {
		Int64GetDatum((int64) summary->entries),
		Float8GetDatum(Min(summary->bytes / BLCKSZ / pages, 1)),
		BoolGetDatum(pages > summary->new_pages * (1 + SPARE_SHARE) &&
					 pages > summary->new_pages + SPARE_PAGES),
		Int32GetDatum(summary->version),
		PointerGetDatum(construct_array(summary->features, summary->nfeatures,
										TEXTOID, -1, false, TYPALIGN_INT))
	};
	bool		nulls[lengthof(values)] = {summary->entries < 0, summary->bytes < 0, summary->bytes < 0};

	if (row->natts != lengthof(values))
		elog(ERROR, "fasthash_index_summary() is declared with %d columns", row->natts);
	return heap_form_tuple(row, values, nulls);
}

/*
 * Return the table of an index of ours, or InvalidOid.  The view may ask about
 * any index before it filters them, and must not wait for other tables' locks.
 */
static Oid
table_if_ours(Oid index)
{
	HeapTuple	tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(index));

	if (!HeapTupleIsValid(tuple) ||
		fx_method_named(get_am_name(((Form_pg_class) GETSTRUCT(tuple))->relam)) == NULL)
		return InvalidOid;
	return IndexGetRelation(index, true);
}

/* Is it an index of ours with a finished file that this session can read? */
static bool
has_metapage(Relation index)
{
	return index->rd_rel->relkind == RELKIND_INDEX && fx_method_of(index) != NULL &&
		index->rd_index->indisvalid && !RELATION_IS_OTHER_TEMP(index) &&
		(RelationIsPermanent(index) || !RecoveryInProgress());
}

/*
 * Null for any other relation, or for one that has been dropped.  It needs no
 * privilege, as pg_class tells anybody as much.
 */
Datum
fasthash_index_summary(PG_FUNCTION_ARGS)
{
	Oid			heapid = table_if_ours(PG_GETARG_OID(0));
	Relation	heap = OidIsValid(heapid) ? try_relation_open(heapid, AccessShareLock) : NULL;
	Relation	index = heap ? try_relation_open(PG_GETARG_OID(0), AccessShareLock) : NULL;
	HeapTuple	result = NULL;
	TupleDesc	row;

	if (get_call_result_type(fcinfo, NULL, &row) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "fasthash_index_summary() is not declared to return a row");

	if (index != NULL && has_metapage(index))
	{
		FxSummary	summary = {0};

		if (fx_method_of(index) == &fh_method)
			summarize_hash(index, heap, &summary);
		else
			summarize_btree(index, &summary);
		result = form_summary(row, &summary, RelationGetNumberOfBlocks(index));
	}
	if (index != NULL)
		relation_close(index, AccessShareLock);
	if (heap != NULL)
		relation_close(heap, AccessShareLock);

	if (result == NULL)
		PG_RETURN_NULL();
	PG_RETURN_DATUM(HeapTupleGetDatum(result));
}
