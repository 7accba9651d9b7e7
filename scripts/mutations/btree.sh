# shellcheck shell=bash
#
# Mutations of src/btree, for scripts/mutate.

# The insert cache
mutation leaf-lower-bound-unchecked btree_cache btree/leaf.c \
	'if (below < first)' 'if (false)'
mutation orphan-leaf-trusted 035 btree/leaf.c \
	'if (!is_linked(entry, buffer))' 'if (!is_linked(entry, buffer) && false)'
mutation cached-entry-hides-from-ssi btree_serializable btree/write.c \
	$'CheckForSerializableConflictIn(index, NULL, BufferGetBlockNumber(buffer));\n\twrite_entry' 'write_entry'

# Sorted batches
mutation merged-entries-hide-from-ssi batch_serializable btree/merge.c \
	'if (plan->nadditions > 0)' 'if (false)'
mutation split-drops-predicate-locks btree_serializable btree/split.c \
	'PredicateLockPageSplit(index,' 'if (false) PredicateLockPageSplit(index,'
mutation split-logged-at-wrong-offset 036 btree/split.c \
	'.firstrightoff = offset,' '.firstrightoff = offset - 1,'
mutation sibling-not-relinked btree_sorted btree/split.c \
	'if (BufferIsValid(buffers[2]))' 'if (false)'
mutation split-hides-from-vacuum 037 btree/split.c \
	'_bt_vacuum_cycleid(index)' '0'
mutation descent-leaves-split-incomplete 034 btree/search.c \
	' && !P_INCOMPLETE_SPLIT(opaque)' ''
mutation failed-tuple-not-looked-up 034 btree/batch.c \
	'if (unlikely(pending->maybe_inserted))' 'if (false)'
mutation merged-tuples-unmarked 034 btree/merge.c \
	'fx_mark_written(&fb_sorted_tuple(&merge->sorted, plan->additions[i].first + j)->t_tid);' ';'
mutation null-words-trusted btree_sorted btree/sort.c \
	'&& !has_nulls &&' '&&'
mutation reused-tids-unsorted btree_sorted btree/sort.c \
	'exact && (tids_ascend || sorted->unique)' 'exact'
mutation dead-entries-split btree_sorted btree/merge.c \
	$'||\n\t\thas_dead_entry(page))' '|| (has_dead_entry(page) && false))'
mutation step-wraps 038 btree/plan.c \
	$'step = Min(step, (outside - inside) / 2);\n\t\tprobe = inside + step;' \
	'probe = inside + Min(step, (outside - inside) / 2);'

# The size of the index
mutation wide-keys-get-short-lists 039 btree/plan.c \
	'key_size > BLCKSZ / 16 ?' 'false ?'
mutation half-full-lists-stay 039 btree/plan.c \
	'return size > BLCKSZ / 64 &&' 'return false &&'
mutation last-leaf-cut-in-half 039 btree/fill.c \
	'return P_RIGHTMOST(BTPageGetOpaque(page)) ? full_size' 'return false ? full_size'
mutation growing-group-cut 039 btree/fill.c \
	'return fb_compare_tids(BTreeTupleGetMaxHeapTID(cut->before),' 'return false && fb_compare_tids(BTreeTupleGetMaxHeapTID(cut->before),'
mutation end-of-run-missed 039 btree/fill.c \
	'if (end_of_run > 0)' 'if (false)'
mutation late-entries-get-full-pages 039 btree/fill.c \
	$'FB_SINGLE_KEY_SIZE;\n\treturn wanted;' $'FB_SINGLE_KEY_SIZE;\n\treturn FB_SINGLE_KEY_SIZE;'
mutation no-room-for-rivals 039 btree/fill.c \
	'return plan->has_rivals ?' 'return false ?'
mutation other-loaders-unseen 039 btree/collect.c \
	'skipped * RIVAL_WEIGHT' 'skipped * 0'
mutation wide-repeats-wait 039 btree/collect.c \
	'if (wide_repeats * 4 > sorted.count)' 'if (false)'
mutation shed-bucket-no-sample 039 hash/bucket/split.c \
	' || index->has_shed' ''

# Ordinary btrees
mutation catalog-accelerated btree_accelerated btree/accelerate.c \
	'if (IsSystemRelation(heap))' 'if (false)'
mutation setting-ignored-once-redirected btree_accelerated btree/insert.c \
	'fb_accelerate_btree && info != NULL' 'info != NULL'
mutation leaf-outlives-statement btree_accelerated btree/insert.c \
	'fb_cache_forget_leaf(&state->cache);' ''
mutation old-btree-accelerated 037 btree/insert.c \
	'inserter->unsupported = fb_has_old_format(index);' ''
mutation idle-partition-stays-locked btree_accelerated btree/accelerate.c \
	'relation_close(table, AccessShareLock);' 'relation_close(table, NoLock);'
mutation copy-waits-for-partition 037 btree/accelerate.c \
	'ConditionalLockRelationOid(relid, AccessShareLock)' '(LockRelationOid(relid, AccessShareLock), true)'
mutation scan-misses-batch 058 btree/insert.c \
	'if (unlikely(fx_flush_is_pending()))' 'if (false)'

# Unique keys
mutation unique-key-sought-by-tid unique_batch btree/merge.c \
	'fb_is_checked(sorted, tuple), &merge->stack' 'false, &merge->stack'
mutation batch-twin-unchecked unique_batch btree/plan.c \
	'if (position > 0 &&' 'if (false &&'
mutation high-key-twin-unchecked unique_batch btree/plan.c \
	'return after <= last ||' 'return true || after <= last ||'
mutation twins-in-tid-order unique_batch btree/sort.c \
	'fb_is_checked(sorted, a) ?' 'false ?'
mutation contested-btree-row-batched batch_maintenance btree/insert.c \
	'fx_note_contested_row(info, tid);' ';'
