# shellcheck shell=bash
#
# Mutations of the batch layer and the hooks, for scripts/mutate.

# Batches
mutation aborted-batch-kept batch_rollback module.c \
	'if (event == SUBXACT_EVENT_ABORT_SUB)' 'if (false)'
mutation outer-batch-dropped batch_rollback batch/batch.c \
	'batch->owner.subxact >= subxact' 'true'
mutation memory-unbounded batch_statements batch/batch.c \
	'limit - Min(limit, taken)' 'MaxAllocSize'
mutation small-flushes-go-on batch_visibility batch/flush.c \
	'*small_flushes + 1' '0'
mutation flush-under-page-lock btree_cache batch/flush.c \
	'InterruptHoldoffCount <= batch->owner.holdoffs' 'true'
mutation worker-misses-batch batch_visibility module.c \
	$'fx_flush_before_query(query);\n\tnext_executor_start(query, eflags);' \
	'next_executor_start(query, eflags); if (query->operation == CMD_SELECT) ExecutorRun_hook = NULL;'
mutation last-flush-unmeasured 082 batch/query.c \
	$'\tif (query->query_instr)\n\t\tInstrStart(' $'\tfx_flush(NULL, FX_FLUSH_STATEMENT_END);\n\tif (query->query_instr)\n\t\tInstrStart('
mutation copy-flush-unmeasured 082 batch/writer.c \
	'flush_within_copy(write->statement->copy);' ';'

# Upserts
mutation hidden-upsert-batched batch_maintenance batch/statement.c \
	'if (plan && IsA(plan, Material))' \
	'if (plan && IsA(plan, Material) && (statement->kind = FX_SEVERAL_WRITES)) return fx_count_targets(statement->plan); if (false)'
mutation contested-row-batched batch_maintenance batch/writer.c \
	'statement->contested = *tid;' ''
mutation contested-row-left-pending batch_maintenance batch/writer.c \
	'fx_flush_all(FX_FLUSH_DIRECT_INSERT);' ''
mutation contested-hash-row-batched batch_maintenance hash/insert.c \
	'fx_note_contested_row(info, tid);' ';'
mutation cores-arbiter-trusted batch_maintenance batch/facts.c \
	'fx_method_inserting(other) == NULL' 'false'
mutation upsert-with-exclusion-batched batch_statements batch/policy.c \
	'if (facts->has_exclusion)' 'if (false)'

# Unique keys
mutation checked-after-triggers unique_batch module.c \
	$'fx_flush_within_query(query);\n\tif (' 'if ('
mutation any-write-batches-keys unique_batch batch/policy.c \
	'facts->kind == FX_SEVERAL_WRITES' 'false'
mutation copy-with-trigger-batched unique_batch batch/policy.c \
	'fx_has_after_insert_trigger(facts->copy_table)' 'false'
mutation published-table-batched 045 batch/policy.c \
	'if (is_published(heap))' 'if (false && is_published(heap))'
mutation violation-swallowed unique_batch batch/flush_error.c \
	'if (!fx_in_inner_subxact(subxact))' 'if (true)'
mutation violation-forgotten unique_batch batch/flush_error.c \
	'fx_kept_errors = kept;' ''
mutation wait-error-swallowed 023 batch/flush_error.c \
	'error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE' 'false'
mutation flush-with-callers-rights unique_batch batch/owner.c \
	'&saved, owner->user, owner->security' '&saved, GetUserId(), owner->security'
mutation copy-blames-last-line unique_batch batch/apply.c \
	'error_context_stack = batch->owner.context;' ''
mutation hash-twin-unchecked unique_batch hash/batch.c \
	'entry[-1].hash != entry->hash' 'true'
mutation bucket-twin-unchecked unique_batch hash/batch.c \
	'liveness != FX_ROW_GONE' 'false'
mutation predicate-run-at-flush unique_batch hash/batch.c \
	'fx_is_partial(index)' 'false'
mutation expression-run-at-flush unique_batch hash/batch.c \
	'!heap_attisnull(index->rd_indextuple, Anum_pg_index_indexprs, NULL)' 'false'
mutation equality-run-at-flush unique_batch hash/batch.c \
	'if (fx_may_run_queries(' 'if (false && fx_may_run_queries('
mutation first-statement-batches-keys 040 batch/policy.c \
	$'if (!facts->hooked)\n\t\treturn FX_UNIQUE' $'if (false)\n\t\treturn FX_UNIQUE'
mutation unique-flush-starts-over 041 hash/batch.c \
	'fx_mark_written(&sources[done++]->tid);' 'done++;'
mutation duplicate-passes-verify verify_unique admin/uniqueness.c \
	'!ItemPointerEquals(row, other) &&' 'false &&'

# The line of a duplicate, and early checks
mutation copy-line-unnamed 022 batch/apply.c \
	'if (line > 0)' 'if (false)'
mutation earlier-rows-unchecked 022 batch/flush.c \
	'fx_check_earlier_rows(batch, &failure);' ';'
mutation other-indexes-rows-unchecked 022 batch/flush.c \
	'batch->owner.subxact == failed->owner.subxact' 'batch == failed'
mutation earlier-rows-in-key-order 022 batch/apply.c \
	'sort_by_row(leftovers, count);' ''
mutation no-early-check 022 batch/writer.c \
	'fx_flush_all(FX_FLUSH_EARLY_CHECK);' ''
mutation early-checks-stay-frequent 022 batch/writer.c \
	'(checks->entries - 1) * CHECK_FACTOR' 'checks->entries + FIRST_CHECK'
mutation lost-statement-writes-others 022 batch/flush.c \
	'flush_each(true, reason);' 'flush_each(false, reason); flush_each(true, reason);'
mutation function-misses-lost-rows 022 batch/flush.c \
	'(void) fx_apply_batch(batch, false, true);' ''
mutation lost-statement-runs-on 022 batch/writer.h \
	'fx_raise_kept_error();' ''

# Rivals
mutation higher-keys-written-before-wait 023 btree/plan.c \
	'checked ? MAX_PASSED_OVER : passed_over + 1' 'passed_over + 1'
mutation lost-statement-waits-last 023 batch/apply.c \
	'else if (in_order)' 'else if (false)'
mutation flush-with-callers-settings 023 batch/owner.c \
	'use_settings_of_level(owner->nest_level);' ';'
mutation serialization-failure-swallowed 023 batch/apply.c \
	'IsolationIsSerializable() &&' 'false &&'
mutation conflict-tested-after-split 023 btree/merge.c \
	'if (plan->nadditions > 0)' 'if (plan->nadditions > 0 && plan->size <= fb_free_space(page))'

# Limits
mutation index-locks-pile-up 024 batch/batch.c \
	'drop_batch(batch, RowExclusiveLock);' 'drop_batch(batch, NoLock);'
mutation freed-chunks-kept 024 batch/batch.c \
	$'BLOCK_SIZE\t1024' 'BLOCK_SIZE 65536'
mutation row-numbers-unbounded 024 batch/batch.c \
	'total_allocated > limit + limit / 16' 'false'
mutation triggers-looked-up-again 024 batch/triggers.c \
	'remember_tree(tables, found);' ';'
mutation new-trigger-unnoticed 024 module.c \
	'fx_forget_triggers(relid);' ''
mutation message-under-page-lock 024 btree/merge.c \
	'Max(saved, LOG)' 'saved'
mutation deferred-check-fetches-on 024 hash/rows/unique.c \
	'liveness->fetches_left = 0;' ';'

# What users are told
mutation generated-key-said-to-batch 025 batch/update.c \
	'== ATTRIBUTE_GENERATED_STORED' '== CHAR_MAX'
mutation asking-changes-settings 025 admin/batching.c \
	'GUC_ACTION_SAVE' 'GUC_ACTION_SET'
mutation small-statement-unexplained 025 module.c \
	'fx_explain_unbatched_query(query);' ''
mutation earlier-flushes-explained 025 batch/report.c \
	'totals.entries -= report->before.entries;' ''
