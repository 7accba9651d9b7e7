/*-------------------------------------------------------------------------
 *
 * versions.c
 *	  Deleting old versions of rows from a leaf, in place of a split.
 *
 * This is core's bottom-up deletion, which asks the table about the rows on a few of
 * its pages, and gives up at the first page that has no dead one.  Core gets many tries
 * at a leaf, one for each entry that does not fit, where a batch gets one.  So we say
 * more exactly where to look: at all rows of a key but its last.
 *
 * A pass is skipped where it cannot succeed: on a leaf that has each key once, and
 * mostly while passes keep failing, as when all old versions are our transaction's.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "access/tableam.h"
#include "base/activity.h"
#include "base/announce.h"
#include "btree/versions.h"
#include "btree/write.h"

/* Under one lock.  Each pass reads up to six pages of the table. */
#define MAX_PASSES		16

/* After this many failures in a row, each further one doubles the leaves that are skipped ... */
#define PATIENCE		4

/* ... up to two to this power. */
#define MAX_DOUBLINGS	4

/* Add to a request the rows of a leaf's entry.  followed says that the next entry has its key. */
static void
add_rows(TM_IndexDeleteOp *request, IndexTuple entry, OffsetNumber offset, bool followed)
{
	int			count = BTreeTupleIsPosting(entry) ? BTreeTupleGetNPosting(entry) : 1;

	for (int i = 0; i < count; i++)
	{
		TM_IndexStatus status = {offset, false, followed || i < count - 1,
		count > 1 ? sizeof(ItemPointerData) : fb_footprint(entry)};

		request->deltids[request->ndeltids].tid = BTreeTupleGetHeapTID(entry)[i];
		request->deltids[request->ndeltids].id = request->ndeltids;
		request->status[request->ndeltids++] = status;
	}
}

/* Do two entries have the same key, byte for byte?  An update can change their included columns. */
static inline bool
have_same_key(Relation index, IndexTuple a, IndexTuple b)
{
	int			nkeys = IndexRelationGetNumberOfKeyAttributes(index);

	return nkeys == IndexRelationGetNumberOfAttributes(index) ? fb_keys_are_identical(a, b) :
		_bt_keep_natts_fast(index, a, b) > nkeys;
}

/* List in a request the rows of all keys that a leaf has more than once.  Returns false if there is none. */
static bool
list_versions(Page page, TM_IndexDeleteOp *request)
{
	int			last = PageGetMaxOffsetNumber(page);
	bool		follows = false;

	request->ndeltids = 0;
	for (int offset = P_FIRSTDATAKEY(BTPageGetOpaque(page)); offset <= last; offset++)
	{
		IndexTuple	entry = fb_page_tuple(page, offset);
		bool		followed = offset < last && have_same_key(request->irel, entry, fb_page_tuple(page, offset + 1));

		if (follows || followed || BTreeTupleIsPosting(entry))
			add_rows(request, entry, offset, followed);
		follows = followed;
	}
	return request->ndeltids > 0;
}

/*
 * Run a pass over the versions that are listed, and return the bytes that it has
 * freed.  If it frees none, core's own pass gets a try: after a VACUUM, a row's
 * newest version need not have its highest TID.
 */
static Size
run_pass(TM_IndexDeleteOp *request, Relation heap, Buffer buffer, Size wanted)
{
	Page		page = BufferGetPage(buffer);
	Size		before = fb_free_space(page);

	fx_count(FX_DELETION_PASSES, 1);
	fx_table_visits++;
	request->bottomupfreespace = Min(wanted, FB_USABLE_SPACE / 2);
	_bt_delitems_delete_check(request->irel, buffer, heap, request);
	if (fb_free_space(page) == before)
		(void) _bt_bottomupdel_pass(request->irel, buffer, heap, request->bottomupfreespace);
	return fb_free_space(page) - before;
}

/*
 * Try to free wanted bytes on an exclusively locked leaf that has no entry marked
 * as dead.  Returns whether any entry went.  The leaf stays locked, and memory is
 * left to the current context.
 */
bool
fb_delete_old_versions(FbDeletion *deletion, Relation index, Relation heap, Buffer buffer, Size wanted)
{
	TM_IndexDeleteOp request = {.irel = index,.iblknum = BufferGetBlockNumber(buffer),.bottomup = true};
	Page		page = BufferGetPage(buffer);
	Size		freed = 0;
	Size		more;
	int			passes = 0;

	if (deletion->exhausted == request.iblknum)
		return false;

	request.deltids = palloc(MaxTIDsPerBTreePage * sizeof(TM_IndexDelete));
	request.status = palloc(MaxTIDsPerBTreePage * sizeof(TM_IndexStatus));
	if (!list_versions(page, &request))
		return false;
	if (deletion->leaves_to_skip > 0)
	{
		deletion->leaves_to_skip--;
		deletion->exhausted = request.iblknum;
		return false;
	}

	do
	{
		more = run_pass(&request, heap, buffer, wanted - freed);
		freed += more;
	} while (more > 0 && freed < wanted && ++passes < MAX_PASSES && list_versions(page, &request));
	if (more == 0)
		deletion->exhausted = request.iblknum;

	deletion->failures = freed > 0 ? 0 : Min(deletion->failures + 1, PATIENCE + MAX_DOUBLINGS);
	if (deletion->failures >= PATIENCE)
		deletion->leaves_to_skip = 1 << (deletion->failures - PATIENCE);
	return freed > 0;
}
