# shellcheck shell=bash
#
# Mutations of the batching of updates, merges and upserts, for scripts/mutate.

# What proves that a key is the same
mutation assigned-key-batched batch_updates batch/update.c \
	'bms_overlap(columns, ExecGetAllUpdatedCols(target, estate))' 'false'
mutation predicate-overlooked batch_updates batch/update.c \
	'pull_varattnos((Node *) info->ii_Predicate, 1, &columns);' ''
mutation expression-overlooked batch_updates batch/update.c \
	'pull_varattnos((Node *) info->ii_Expressions, 1, &columns);' ''
mutation whole-row-overlooked batch_updates batch/update.c \
	'return bms_is_member(WHOLE_ROW, columns) ||' 'return'
mutation triggered-key-unchecked batch_updates batch/policy.c \
	'return !facts->has_before_trigger &&' 'return'
mutation key-changed-by-trigger-batched batch_updates batch/facts.c \
	'write->triggered = target;' ';'
mutation deferrable-key-batched batch_updates batch/policy.c \
	'if (!write->index->rd_index->indimmediate)' 'if (false)'
mutation invalid-index-trusted batch_update_build batch/policy.c \
	'facts->unchanged && !write->index->rd_index->indisvalid' 'false'

# Inserts and updates in one statement
mutation update-after-checked-insert-unchecked batch_updates batch/writer.c \
	'writer->decisions[true] = FX_BATCH_AND_CHECK;' ';'
mutation trigger-frees-pending-key batch_updates batch/policy.c \
	'facts->has_before_trigger && !facts->unchanged' 'false'
mutation merge-deletes-pending-key batch_updates batch/facts.c \
	'has_merge_action(statement->sole_write, CMD_DELETE)' 'false'
mutation merge-updates-pending-key batch_updates batch/facts.c \
	'has_merge_action(node, CMD_UPDATE)' 'false'
mutation upsert-updates-pending-key batch_updates batch/facts.c \
	'node->onConflictAction == ONCONFLICT_UPDATE' 'false'
mutation moved-row-frees-pending-key batch_updates batch/facts.c \
	'facts->removes_rows |= moves_rows(write->statement, target);' ''
mutation named-arbiter-batched batch_updates batch/facts.c \
	'list_member_oid(target->ri_onConflictArbiterIndexes, RelationGetRelid(write->index))' 'false'
mutation with-checked-after-triggers batch_updates batch/query.c \
	'if (TupIsNull(row))' 'if (false)'
mutation live-version-passed batch_updates btree/plan.c \
	'&& !sorted->guarded)' '&& false)'

# Scans within the statement
mutation own-scan-flushes batch_updates batch/flush.h \
	'snapshot->curcid > state->pending->command' 'true'

# Old versions
mutation versions-kept 048 btree/versions.c \
	'return request->ndeltids > 0;' 'return false;'
mutation included-versions-kept 048 btree/versions.c \
	'_bt_keep_natts_fast(index, a, b) > nkeys' 'fb_keys_are_identical(a, b)'
mutation futile-passes-go-on 048 btree/versions.c \
	'if (deletion->leaves_to_skip > 0)' 'if (false)'

# The check of an arbiter
mutation arbiter-forms-long-key batch_updates btree/form.h \
	'size <= BLCKSZ / 4' 'size > 0'
mutation arbiter-leaf-forgotten 048 btree/arbiter.c \
	'fb_cache_note_descent(&state->cache, buffer);' ';'
