/*-------------------------------------------------------------------------
 *
 * versions.c
 *	  Deleting old versions of rows from a leaf, in place of a split.
 *
 * Core's bottom-up deletion asks the table about a few of its pages, so with scattered
 * keys it frees a few entries.  Core can try again for each entry that does not fit, but
 * a batch needs room for many at once.  So if a sample shows that old versions are dead,
 * we ask about all of them, and only otherwise leave the choice to core.
 *
 * Nothing is tried where it cannot succeed: on a leaf that has each key once, and mostly
 * while it keeps failing, as when all old versions are our own transaction's.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/tableam.h"
#include "base/activity.h"
#include "base/announce.h"
#include "base/liveness.h"
#include "btree/versions.h"
#include "btree/write.h"

/* Rows to look up, to see whether most old versions are dead, and whether any are. */
#define FEW_SAMPLES		3
#define MANY_SAMPLES	64

/* Bottom-up passes under one lock.  Each reads up to six pages of the table. */
#define MAX_PASSES		16

/* A pass that frees fewer bytes has failed: it costs more than the split that it puts off. */
#define MIN_YIELD		(BLCKSZ / 100)

/* After this many failures in a row, each further one doubles the leaves that are skipped ... */
#define PATIENCE		4

/* ... up to two to this power. */
#define MAX_DOUBLINGS	4

/* Do two entries have the same key, byte for byte?  An update can change their included columns. */
static inline bool
have_same_key(Relation index, IndexTuple a, IndexTuple b)
{
	int			nkeys = IndexRelationGetNumberOfKeyAttributes(index);

	return nkeys == IndexRelationGetNumberOfAttributes(index) ? fb_keys_are_identical(a, b) :
		_bt_keep_natts_fast(index, a, b) > nkeys;
}

/*
 * Make a request of the rows that may be old versions: all of a key but its last.
 * Returns false if there is none.
 */
static bool
list_versions(Relation index, Buffer buffer, TM_IndexDeleteOp *request)
{
	Page		page = BufferGetPage(buffer);
	int			last = PageGetMaxOffsetNumber(page);

	memset(request, 0, sizeof(*request));
	request->irel = index;
	request->iblknum = BufferGetBlockNumber(buffer);
	request->deltids = palloc(MaxTIDsPerBTreePage * sizeof(TM_IndexDelete));
	request->status = palloc(MaxTIDsPerBTreePage * sizeof(TM_IndexStatus));

	for (int offset = P_FIRSTDATAKEY(BTPageGetOpaque(page)); offset <= last; offset++)
	{
		IndexTuple	entry = fb_page_tuple(page, offset);
		int			count = BTreeTupleIsPosting(entry) ? BTreeTupleGetNPosting(entry) : 1;

		if (offset == last || !have_same_key(index, entry, fb_page_tuple(page, offset + 1)))
			count--;
		for (int i = 0; i < count; i++)
		{
			TM_IndexStatus status = {.idxoffnum = offset};

			request->deltids[request->ndeltids].tid = BTreeTupleGetHeapTID(entry)[i];
			request->deltids[request->ndeltids].id = request->ndeltids;
			request->status[request->ndeltids++] = status;
		}
	}
	return request->ndeltids > 0;
}

/* Delete all dead rows of a request, if needed of some samples are dead.  Returns whether they are. */
static bool
delete_if_sampled(TM_IndexDeleteOp *request, Relation heap, Buffer buffer, int samples, int needed)
{
	FxLivenessCheck check = {heap, samples};
	int			dead = 0;

	for (int i = 0; i < samples && dead < needed && dead + samples - i >= needed; i++)
	{
		int			sample = request->ndeltids * (2 * i + 1) / (2 * samples);

		/* The table insists on a request with something to delete. */
		if (fx_check_liveness(&check, request->deltids[sample].tid) == FX_ROW_DEAD)
		{
			request->status[sample].knowndeletable = true;
			dead++;
		}
	}
	fx_end_liveness_check(&check);
	if (dead < needed)
		return false;

	fx_count(FX_DELETION_PASSES, 1);
	_bt_delitems_delete_check(request->irel, buffer, heap, request);
	return true;
}

/* Have core look for wanted bytes.  After a VACUUM, a row's newest version need not have its highest TID.  Core cannot take an empty leaf. */
static void
delete_bottom_up(Relation index, Relation heap, Buffer buffer, Size wanted)
{
	Page		page = BufferGetPage(buffer);
	Size		enough = fb_free_space(page) + wanted;

	for (int passes = 0; passes < MAX_PASSES && fb_free_space(page) < enough; passes++)
	{
		Size		before = fb_free_space(page);

		fx_count(FX_DELETION_PASSES, 1);
		(void) _bt_bottomupdel_pass(index, buffer, heap, Min(enough - before, FB_USABLE_SPACE / 2));
		if (fb_free_space(page) < before + MIN_YIELD ||
			PageGetMaxOffsetNumber(page) < P_FIRSTDATAKEY(BTPageGetOpaque(page)))
			break;
	}
}

/*
 * If most of a full leaf's old versions are dead, delete those, and return true.
 *
 * The leaf is locked exclusively and stays so, and has no entry marked as dead.
 * Memory is left to the current context.
 */
bool
fb_delete_if_mostly_dead(FbDeletion *deletion, Relation index, Relation heap, Buffer buffer)
{
	Size		before = fb_free_space(BufferGetPage(buffer));
	TM_IndexDeleteOp request;

	if (deletion->leaves_to_skip > 0 || !list_versions(index, buffer, &request) ||
		!delete_if_sampled(&request, heap, buffer, FEW_SAMPLES, FEW_SAMPLES / 2 + 1))
		return false;
	deletion->failures = 0;
	return fb_free_space(BufferGetPage(buffer)) > before;
}

/* Likewise, try harder to free wanted bytes on a leaf that must otherwise split.  Returns whether any entry went. */
bool
fb_delete_before_split(FbDeletion *deletion, Relation index, Relation heap, Buffer buffer, Size wanted)
{
	Size		before = fb_free_space(BufferGetPage(buffer));
	Size		freed;
	TM_IndexDeleteOp request;

	if (deletion->exhausted == BufferGetBlockNumber(buffer) || !list_versions(index, buffer, &request))
		return false;
	if (deletion->leaves_to_skip > 0)
	{
		deletion->leaves_to_skip--;
		return false;
	}

	/* To find a few dead rows among many is not worth a slow read for each. */
	if (fx_should_announce() || !delete_if_sampled(&request, heap, buffer, Min(MANY_SAMPLES, request.ndeltids), 1))
		delete_bottom_up(index, heap, buffer, wanted);

	freed = fb_free_space(BufferGetPage(buffer)) - before;
	deletion->exhausted = freed < MIN_YIELD ? request.iblknum : P_NONE;
	deletion->failures = freed < MIN_YIELD ? Min(deletion->failures + 1, PATIENCE + MAX_DOUBLINGS) : 0;
	if (deletion->failures >= PATIENCE)
		deletion->leaves_to_skip = 1 << (deletion->failures - PATIENCE);
	return freed > 0;
}
