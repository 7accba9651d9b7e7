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
mutation merged-entries-hide-from-ssi batch_serializable btree/write.c \
	$'CheckForSerializableConflictIn(index, NULL, BufferGetBlockNumber(buffer));\n\tif' 'if'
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
mutation doubt-unsettled 034 btree/batch.c \
	'if (unlikely(pending->has_doubt))' 'if (false)'
mutation merged-tuples-unmarked 034 btree/merge.c \
	'fb_mark_written(fb_sorted_tuple(merge->sorted, merge->additions[i].first + j));' ';'
mutation null-words-trusted btree_sorted btree/sort.c \
	'&& !has_nulls &&' '&&'
mutation reused-tids-unsorted btree_sorted btree/sort.c \
	'exact && (tids_ascend || sorted->unique)' 'exact'
mutation dead-entries-split btree_sorted btree/merge.c \
	$'||\n\t\thas_dead_entry(page))' '|| (has_dead_entry(page) && false))'

# Ordinary btrees
mutation catalog-accelerated btree_accelerated btree/accelerate.c \
	'!IsSystemRelation(heap))' 'true)'
mutation setting-ignored-once-offered btree_accelerated btree/insert.c \
	'!fb_accelerate_btree || info == NULL' 'info == NULL'
mutation leaf-outlives-statement btree_accelerated btree/insert.c \
	'fb_cache_forget_leaf(&inserter->state->cache);' ''
mutation old-btree-accelerated 037 btree/insert.c \
	'if (!heapkeyspace)' 'if (false)'
mutation idle-partition-stays-locked btree_accelerated btree/accelerate.c \
	'relation_close(table, AccessShareLock);' 'relation_close(table, NoLock);'
mutation copy-waits-for-partition 037 btree/accelerate.c \
	'ConditionalLockRelationOid(relid, AccessShareLock)' '(LockRelationOid(relid, AccessShareLock), true)'
mutation scan-misses-batch btree_accelerated btree/insert.c \
	'if (unlikely(fx_batches_pending()))' 'if (false)'

# Unique keys
mutation unique-key-sought-by-tid unique_batch btree/merge.c \
	'fb_is_checked(sorted, tuple), &merge->stack' 'false, &merge->stack'
mutation batch-twin-unchecked unique_batch btree/merge.c \
	'if (position > 0 &&' 'if (false &&'
mutation high-key-twin-unchecked unique_batch btree/merge.c \
	'return place > PageGetMaxOffsetNumber(page) &&' 'return false &&'
mutation twins-in-tid-order unique_batch btree/sort.c \
	'fb_is_checked(sorted, a) ?' 'false ?'
mutation contested-btree-row-batched batch_maintenance btree/insert.c \
	'fx_note_contested_row(info, tid);' ';'
