/*-------------------------------------------------------------------------
 *
 * plan.c
 *	  Working out which of a batch's tuples go where on a leaf.
 *
 * A tuple that we cannot place is passed over, and left for core: its TID lies
 * within a posting list, its key must be unique and may be taken, or it is better
 * added to a posting list that is there.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "btree/plan.h"
#include "compat/compat.h"

/*
 * Core's limit for a posting list, a sixth of a page.  Its deduplication has no
 * room for the TIDs of a longer one.
 */
#define MAX_POSTING_SIZE	MAXALIGN_DOWN(FB_USABLE_SPACE / 6 - sizeof(ItemIdData))

/* Tuples to pass over under one lock, which holds interrupts off. */
#define MAX_PASSED_OVER		1024

#define PREFETCH_DISTANCE	8

/*
 * Return the position after the last tuple that belongs on the locked leaf.  The
 * next tuple is known to.
 *
 * The step doubles while the probes stay on the leaf, but never exceeds half of
 * the range that is left.  So it cannot wrap, and each probe narrows the range.
 */
uint32
fb_find_end(const FbPlan *plan)
{
	Page		page = BufferGetPage(plan->buffer);
	const FbSorted *sorted = plan->sorted;
	uint32		inside = plan->next;
	uint32		outside = sorted->count;
	uint32		step = 1;

	if (P_RIGHTMOST(BTPageGetOpaque(page)))
		return outside;

	while (outside - inside > 1)
	{
		uint32		probe;

		step = Min(step, (outside - inside) / 2);
		probe = inside + step;
		Assert(probe > inside && probe < outside);
		if (!fb_is_past_pivot(sorted->index, sorted->order, fb_sorted_tuple(sorted, probe),
							  fb_page_tuple(page, P_HIKEY), false))
		{
			inside = probe;
			step *= 2;
		}
		else
			outside = probe;
	}
	return outside;
}

/*
 * Move *place on to the entry that a tuple goes before, which is expected about
 * step entries on.  Returns false, with *place at that entry, if one has the
 * tuple's key and by_key is set, or has a posting list that spans its TID.
 */
static pg_attribute_always_inline bool
find_place(const FbSorted *sorted, IndexTuple tuple, bool by_key, Page page, int last,
		   int step, int *place)
{
	int			above = last + 1;

	while (*place < above)
	{
		int			probe = *place + Min(step - 1, (above - *place) / 2);
		int			result = fb_compare_with_entry(sorted->index, sorted->order, tuple,
												   fb_page_tuple(page, probe), by_key);

		if (result == 0)
		{
			*place = probe;
			return false;
		}
		if (result < 0)
			above = probe;
		else
		{
			*place = probe + 1;
			step *= 2;
		}
	}
	return true;
}

static inline bool
have_one_key(const FbSorted *sorted, IndexTuple a, IndexTuple b)
{
	return fb_compare_keys(sorted->index, sorted->order, a, b,
						   IndexRelationGetNumberOfKeyAttributes(sorted->index)) == 0;
}

/*
 * Are all rows of the leaf's entry at offset known to be gone?  If nobody can see
 * them any more, the entry is marked as dead, as by core's own check.
 */
static bool
rows_are_gone(FbPlan *plan, Page page, int offset)
{
	ItemId		item = PageGetItemId(page, offset);
	IndexTuple	entry = fb_page_tuple(page, offset);
	int			count = BTreeTupleIsPosting(entry) ? BTreeTupleGetNPosting(entry) : 1;
	bool		dead = true;

	if (ItemIdIsDead(item))
		return true;

	for (int i = 0; i < count; i++)
	{
		FxLiveness	liveness = fx_check_liveness(&plan->liveness, BTreeTupleGetHeapTID(entry)[i]);

		if (liveness != FX_ROW_GONE && liveness != FX_ROW_DEAD)
			return false;
		dead &= liveness == FX_ROW_DEAD;
	}

	if (dead)
	{
		ItemIdMarkDead(item);
		BTPageGetOpaque(page)->btpo_flags |= BTP_HAS_GARBAGE;
		MarkBufferDirtyHint(plan->buffer, true);
	}
	return true;
}

/*
 * The entry at *place has the tuple's key, which must be unique.  Find the tuple's
 * place among all that have, and set *after to the entry that follows those.
 * Returns false if one of their rows may be alive, or there is no such place.
 */
static pg_noinline bool
place_among_versions(FbPlan *plan, IndexTuple tuple, Page page, int *place, int *after)
{
	const FbSorted *sorted = plan->sorted;
	int			first = P_FIRSTDATAKEY(BTPageGetOpaque(page));
	int			last = PageGetMaxOffsetNumber(page);

	*after = *place + 1;
	while (*after <= last && have_one_key(sorted, tuple, fb_page_tuple(page, *after)))
		(*after)++;
	while (*place > first && have_one_key(sorted, tuple, fb_page_tuple(page, *place - 1)))
		(*place)--;

	/*
	 * A guarded key's last version is the one that we replace.  Any before it
	 * may be dead.
	 */
	for (int offset = *place; offset < *after - sorted->guarded; offset++)
	{
		if (!rows_are_gone(plan, page, offset) && !sorted->guarded)
			return false;
	}
	plan->met_versions = true;
	return find_place(sorted, tuple, false, page, *after - 1, 1, place);
}

/*
 * As find_place(), for the tuple at a position, whose key must be unique.  Returns
 * false unless the key is free: on the leaf, earlier in the batch, and on the
 * leaves that follow.  It cannot be on an earlier one; see lock_leaf() in merge.c.
 */
static pg_attribute_always_inline bool
find_free_place(FbPlan *plan, uint32 position, Page page, int last, int step, int *place)
{
	const FbSorted *sorted = plan->sorted;
	IndexTuple	tuple = fb_sorted_tuple(sorted, position);
	int			after;

	if (position > 0 && have_one_key(sorted, tuple, fb_sorted_tuple(sorted, position - 1)))
		return false;

	if (likely(find_place(sorted, tuple, true, page, last, step, place)))
		after = *place;
	else if (!place_among_versions(plan, tuple, page, place, &after))
		return false;

	return after <= last || P_RIGHTMOST(BTPageGetOpaque(page)) ||
		fb_compare_with_pivot(sorted->index, sorted->order, tuple, fb_page_tuple(page, P_HIKEY)) < 0;
}

/*
 * Return how many TIDs a posting list of the tuple's key should have.  Six lists
 * and a high key fill a page, unless the key is so wide that five hold more.
 */
static inline int
posting_capacity(IndexTuple tuple)
{
	int			key_size = IndexTupleSize(tuple);
	int			size = key_size > BLCKSZ / 16 ? MAX_POSTING_SIZE : FB_SINGLE_KEY_SIZE / 6 - key_size / 8;

	return (size - key_size) / (int) sizeof(ItemPointerData);
}

/*
 * Count the tuples from position on that can form one entry before place: they
 * have one key, and no entry of the leaf has a TID between theirs.
 */
static int
count_repeats(const FbPlan *plan, uint32 position, Page page, int place)
{
	const FbSorted *sorted = plan->sorted;
	IndexTuple	first = fb_sorted_tuple(sorted, position);
	int			room = posting_capacity(first);
	IndexTuple	bound = NULL;
	int			count = 1;

	for (; count < room && position + count < plan->end; count++)
	{
		IndexTuple	tuple = fb_sorted_tuple(sorted, position + count);

		if (!fb_keys_are_identical(first, tuple))
			break;
		if (count == 1 && place <= PageGetMaxOffsetNumber(page) &&
			have_one_key(sorted, first, fb_page_tuple(page, place)))
			bound = fb_page_tuple(page, place);
		if (bound && fb_compare_tids(&tuple->t_tid, BTreeTupleGetHeapTID(bound)) >= 0)
			break;
	}
	return count;
}

/*
 * Should an addition's tuples rather join the entry before it, one by one?
 * Deduplication merges only whole lists, so ours can leave that entry half full for
 * good.  That matters for a wide key, unless it is to get several full lists.
 */
static bool
is_wasteful_list(const FbSorted *sorted, const FbAddition *addition, Page page)
{
	IndexTuple	tuple = fb_sorted_tuple(sorted, addition->first);
	Size		size = IndexTupleSize(tuple);
	uint32		ahead = addition->first + 4 * posting_capacity(tuple);

	return size > BLCKSZ / 64 && addition->count * size > BLCKSZ / 8 &&
		addition->place > P_FIRSTDATAKEY(BTPageGetOpaque(page)) &&
		fb_keys_are_identical(tuple, fb_page_tuple(page, addition->place - 1)) &&
		(ahead >= sorted->count || !fb_keys_are_identical(tuple, fb_sorted_tuple(sorted, ahead)));
}

static IndexTuple
form_posting_list(const FbSorted *sorted, uint32 position, int count)
{
	ItemPointerData tids[MAX_POSTING_SIZE / sizeof(ItemPointerData)];

	for (int i = 0; i < count; i++)
		tids[i] = fb_sorted_tuple(sorted, position + i)->t_tid;
	return _bt_form_posting(fb_sorted_tuple(sorted, position), tids, count);
}

/* May the tuple start a posting list?  In a unique index only nulls repeat. */
static inline bool
may_repeat(const FbPlan *plan, IndexTuple tuple)
{
	Relation	index = plan->sorted->index;

	return plan->deduplicate &&
		(!index->rd_index->indisunique ||
		 (IndexTupleHasNulls(tuple) && !fb_nulls_can_conflict(index, tuple)));
}

/*
 * Work out the additions from plan->next on, until the leaf's tuples end or they
 * exceed a page.  A unique key that may be taken also ends them: core may have to
 * wait for it, and no later key is to be written before that.
 */
void
fb_plan_additions(FbPlan *plan)
{
	const FbSorted *sorted = plan->sorted;
	Page		page = BufferGetPage(plan->buffer);
	int			passed_over = 0;
	int			place = P_FIRSTDATAKEY(BTPageGetOpaque(page));
	int			last = PageGetMaxOffsetNumber(page);
	int			step = last / (plan->end - plan->next + 1) + 1;
	uint32		position = plan->next;
	FbAddition *addition = plan->additions;
	Size		size = 0;

	while (position < plan->end && size <= FB_USABLE_SPACE && passed_over < MAX_PASSED_OVER)
	{
		IndexTuple	tuple = fb_sorted_tuple(sorted, position);
		bool		checked = fb_is_checked(sorted, tuple);

		if (position + PREFETCH_DISTANCE < sorted->count)
			fx_prefetch(fb_sorted_tuple(sorted, position + PREFETCH_DISTANCE));

		if (checked ? !find_free_place(plan, position, page, last, step, &place) :
			!find_place(sorted, tuple, false, page, last, step, &place))
		{
			passed_over = checked ? MAX_PASSED_OVER : passed_over + 1;
			position++;
			continue;
		}

		addition->first = position;
		addition->place = place;
		addition->count = may_repeat(plan, tuple) ?
			count_repeats(plan, position, page, place) : 1;
		if (unlikely(addition->count > 1 && is_wasteful_list(sorted, addition, page)))
		{
			passed_over += addition->count;
			position += addition->count;
			continue;
		}
		addition->tuple = addition->count == 1 ? tuple :
			form_posting_list(sorted, position, addition->count);
		size += fb_footprint(addition->tuple);
		position += addition++->count;
	}

	Assert(position > plan->next);
	plan->planned = position;
	plan->passed_over = passed_over > 0;
	plan->size = size;
	plan->nadditions = addition - plan->additions;
}
