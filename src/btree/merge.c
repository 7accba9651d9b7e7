/*-------------------------------------------------------------------------
 *
 * merge.c
 *	  Merging a sorted batch into the leaves, one at a time.
 *
 * A leaf is reached from the root, and gets its tuples under one lock.  If they do
 * not fit, we make room by the means that core has, and in the same order.
 *
 *-------------------------------------------------------------------------
 */
#include "postgres.h"

#include "base/fault.h"
#include "base/locks.h"
#include "btree/fill.h"
#include "btree/merge.h"
#include "btree/search.h"
#include "btree/split.h"
#include "compat/compat.h"
#include "storage/predicate.h"
#include "utils/guc.h"

/* For no more tuples than this, core chooses the better split. */
#define FEW_TUPLES		2

/* Rows to look up under one lock.  Core's deletion visits up to as many. */
#define MAX_FETCHES		MaxTIDsPerBTreePage

/*
 * Lock the leaf for the tuple at a position, and begin its plan.  A key that must
 * be unique leads to the first leaf that could hold it, which is where all of its
 * writers meet.  That leaf is also the first for any higher key that it gets.
 */
static void
lock_leaf(FbMerge *merge, uint32 position)
{
	const FbSorted *sorted = &merge->sorted;
	FbPlan	   *plan = &merge->plan;
	IndexTuple	tuple = fb_sorted_tuple(sorted, position);
	FxLivenessCheck liveness = {merge->heap, MAX_FETCHES};
	bool		heapkeyspace;

	_bt_metaversion(sorted->index, &heapkeyspace, &plan->deduplicate);
	plan->deduplicate &= fb_options(sorted->index)->deduplicate_items;
	plan->sorted = sorted;
	plan->liveness = liveness;
	plan->met_versions = false;
	plan->next = position;

	plan->buffer = fb_lock_leaf(sorted->index, merge->heap, sorted->order, tuple,
								fb_is_checked(sorted, tuple), &merge->stack);
	fx_note_locked(plan->buffer, BUFFER_LOCK_EXCLUSIVE, FB_LEAF_RANK);
	fb_cache_note_visit(merge->cache, plan->buffer);
	plan->end = fb_find_end(plan);
}

/* Write the first count additions, and go on from the one after them. */
static void
write_additions(FbMerge *merge, int count)
{
	FbPlan	   *plan = &merge->plan;
	int			written = 0;

	if (count > 0)
		fb_write_additions(merge->sorted.index, plan->buffer, plan->additions, count);

	/* Nothing can fail between the record and the marks. */
	for (int i = 0; i < count; i++)
	{
		for (int j = 0; j < plan->additions[i].count; j++, written++)
			fx_mark_written(&fb_sorted_tuple(&merge->sorted, plan->additions[i].first + j)->t_tid);
	}
	plan->next = count < plan->nadditions ? plan->additions[count].first : plan->planned;
	fb_cache_note_write(merge->cache, plan->buffer, written);
}

static bool
has_dead_entry(Page page)
{
	for (int offset = PageGetMaxOffsetNumber(page); offset >= FirstOffsetNumber; offset--)
	{
		if (ItemIdIsDead(PageGetItemId(page, offset)))
			return true;
	}
	return false;
}

static bool
has_repeated_key(Page page)
{
	int			last = PageGetMaxOffsetNumber(page);

	for (int offset = P_FIRSTDATAKEY(BTPageGetOpaque(page)); offset < last; offset++)
	{
		if (fb_keys_are_identical(fb_page_tuple(page, offset), fb_page_tuple(page, offset + 1)))
			return true;
	}
	return false;
}

/* Split the leaf, give the left half its additions, and release it. */
static void
split_leaf(FbMerge *merge, FbDemand demand)
{
	Relation	index = merge->sorted.index;
	FbPlan	   *plan = &merge->plan;
	Page		page = BufferGetPage(plan->buffer);
	bool		was_rightmost = P_RIGHTMOST(BTPageGetOpaque(page));
	FbCut		cut = fb_choose_cut(plan, demand);

	fb_split(index, merge->heap, plan->buffer, &cut);
	fx_fault_point("btree-split");

	/* A first high key has moved every entry up. */
	for (int i = 0; was_rightmost && i < cut.additions; i++)
		plan->additions[i].place++;
	write_additions(merge, cut.additions);
	fx_fault_point("btree-split-filled");

	/* Core asserts that a leaf without a known parent is not its cached one. */
	if (merge->stack == NULL)
		RelationSetTargetBlock(index, InvalidBlockNumber);
	fx_note_unlocked(plan->buffer);
	fx_btree_finish_split(index, merge->heap, plan->buffer, merge->stack);
}

/*
 * The same, with no message to the client.  Core's functions send some at the
 * DEBUG levels, and a client that does not read them would keep the leaves locked.
 */
static void
split_leaf_quietly(FbMerge *merge, FbDemand demand)
{
	int			saved = client_min_messages;

	client_min_messages = Max(saved, LOG);
	PG_TRY();
	{
		split_leaf(merge, demand);
	}
	PG_FINALLY();
	{
		client_min_messages = saved;
	}
	PG_END_TRY();
}

/*
 * Write the additions that fit, and release the leaf.  With pass_one, the first
 * that does not fit is passed over, so that core makes room for it.
 */
static void
fill_leaf(FbMerge *merge, bool pass_one)
{
	FbPlan	   *plan = &merge->plan;
	Size		room = fb_free_space(BufferGetPage(plan->buffer));
	int			count = plan->size <= room ? plan->nadditions : 0;

	for (; count < plan->nadditions && fb_footprint(plan->additions[count].tuple) <= room; count++)
		room -= fb_footprint(plan->additions[count].tuple);
	write_additions(merge, count);
	fx_note_unlocked(plan->buffer);
	_bt_relbuf(merge->sorted.index, plan->buffer);

	if (pass_one && count < plan->nadditions)
	{
		plan->next += plan->additions[count].count;
		plan->passed_over = true;
	}
}

/* Release the leaf with nothing written, as a deletion has put the plan out of date. */
static void
leave_leaf(FbMerge *merge)
{
	fx_note_unlocked(merge->plan.buffer);
	_bt_relbuf(merge->sorted.index, merge->plan.buffer);
	merge->plan.passed_over = false;
}

/* Write some of a plan's additions, which do not all fit, or make room.  Releases the leaf. */
static void
merge_into_full_leaf(FbMerge *merge)
{
	FbPlan	   *plan = &merge->plan;
	Page		page = BufferGetPage(plan->buffer);
	Relation	index = merge->sorted.index;
	bool		versions = merge->updates || plan->met_versions;
	FbDemand	demand;

	fb_check_items(index, plan->buffer);
	if (versions && fb_delete_if_mostly_dead(merge->deletion, index, merge->heap, plan->buffer))
	{
		leave_leaf(merge);
		return;
	}

	if (plan->deduplicate && has_repeated_key(page))
	{
		fx_btree_deduplicate(merge->sorted.index, merge->heap, plan->buffer,
							 fb_sorted_tuple(&merge->sorted, plan->next));
		fb_plan_additions(plan);

		/* Planning can mark an entry as dead, which is for core to delete. */
		if (plan->size <= fb_free_space(page) || has_dead_entry(page))
		{
			fill_leaf(merge, true);
			return;
		}
	}

	/* Deduplicating what fits now may well make room for the rest next time. */
	demand = fb_estimate_demand(plan);
	if (demand.deduplicated <= 1 &&
		fb_footprint(plan->additions[0].tuple) <= fb_free_space(page))
		fill_leaf(merge, false);
	else if (versions && fb_delete_before_split(merge->deletion, index, merge->heap, plan->buffer,
												plan->size - fb_free_space(page)))
		leave_leaf(merge);
	else
		split_leaf_quietly(merge, demand);
}

/*
 * The write_page of FxBatchOps.  No page may be locked, and memory is left to the
 * current context.
 *
 * Each call writes or passes over a tuple, deletes an entry, or splits the leaf.
 */
bool
fb_merge_leaf(FbMerge *merge, uint32 *position)
{
	FbPlan	   *plan = &merge->plan;
	Page		page;

	lock_leaf(merge, *position);
	page = BufferGetPage(plan->buffer);
	fb_plan_additions(plan);

	/* This can fail, and so comes before any change, such as half a split. */
	if (plan->nadditions > 0)
		CheckForSerializableConflictIn(merge->sorted.index, NULL, BufferGetBlockNumber(plan->buffer));

	if (plan->size <= fb_free_space(page) || plan->end - plan->next <= FEW_TUPLES ||
		has_dead_entry(page))
		fill_leaf(merge, true);
	else
		merge_into_full_leaf(merge);

	fx_end_liveness_check(&plan->liveness);
	*position = plan->next;
	return !plan->passed_over;
}
