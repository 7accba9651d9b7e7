# shellcheck shell=bash
#
# Mutations of src/shared and the hooks, for scripts/mutate.

# Batches
mutation aborted-batch-kept batch_rollback batch/batch.c \
	'if (event == SUBXACT_EVENT_ABORT_SUB)' 'if (false)'
mutation outer-batch-dropped batch_rollback batch/batch.c \
	'batch->subxact >= subxact' 'true'
mutation memory-unbounded batch_statements batch/batch.c \
	'return Min((Size) fx_batch_memory * 1024, MaxAllocSize);' 'return MaxAllocSize;'
mutation small-flushes-go-on batch_visibility batch/batch.c \
	'state->small_flushes + 1' '0'
mutation flush-under-page-lock btree_cache batch/batch.c \
	'InterruptHoldoffCount <= batch->holdoffs' 'true'
mutation worker-misses-batch batch_visibility hooks.c \
	$'fx_batch_write_all();\n\tnext_executor_start(query, eflags);' \
	'next_executor_start(query, eflags); if (query->operation == CMD_SELECT) ExecutorRun_hook = NULL;'
mutation last-flush-unmeasured 082 hooks.c \
	'{query->totaltime, query->planstate->instrument}' '{NULL}'
mutation copy-flush-unmeasured 082 batch/policy.c \
	$'\tfx_batch_write_all();\n}\n\n/*\n * Have COPY' $'}\n\n/*\n * Have COPY'

# Upserts
mutation hidden-upsert-batched batch_maintenance batch/statement.c \
	'targets == list_length(plan->resultRelations) ? kind : FX_UNKNOWN_PLAN' \
	'IsA(plan->planTree, Material) ? FX_PLAIN_WRITE : kind'
mutation contested-row-batched batch_maintenance batch/policy.c \
	'statement->contested = *tid;' ''
mutation contested-row-left-pending batch_maintenance batch/policy.c \
	$'*tid;\n\t\tfx_batch_write_all();' '*tid;'
mutation contested-hash-row-batched batch_maintenance hash/insert.c \
	'fx_note_contested_row(info, tid);' ';'
mutation cores-arbiter-trusted batch_maintenance batch/policy.c \
	'!fx_inserts_are_ours(other)' 'false'
mutation upsert-with-exclusion-batched batch_statements batch/policy.c \
	'if (other->rd_index->indisexclusion)' 'if (false)'

# Unique keys
mutation checked-after-triggers unique_batch hooks.c \
	$'next_executor_run(FX_RUN_ARGS);\n\tif (fx_batches_pending())' 'next_executor_run(FX_RUN_ARGS); if (false)'
mutation any-write-batches-keys unique_batch batch/policy.c \
	'kind != FX_SOLE_INSERT && kind != FX_COPY_FROM' 'false'
mutation copy-with-trigger-batched unique_batch batch/policy.c \
	'return statement->fires_after_trigger;' 'return false;'
mutation published-table-batched 045 batch/policy.c \
	'description.pubactions.pubinsert' 'false'
mutation violation-swallowed unique_batch batch/flush_error.c \
	'GetCurrentSubTransactionId() != check->subxact' 'false'
mutation violation-forgotten unique_batch batch/flush_error.c \
	'ReThrowError(check->failure);' 'check->failure = NULL;'
mutation wait-error-swallowed 034 batch/flush_error.c \
	'== ERRCODE_QUERY_CANCELED' '!= ERRCODE_UNIQUE_VIOLATION'
mutation flush-with-callers-rights unique_batch batch/flush_error.c \
	'SetUserIdAndSecContext(check->user, check->security);' ''
mutation copy-blames-last-line unique_batch batch/flush_error.c \
	'check->context = check->context->previous;' ';'
mutation hash-twin-unchecked unique_batch hash/unique_batch.c \
	'entry[-1].hash != entry->hash' 'true'
mutation bucket-twin-unchecked unique_batch hash/unique_batch.c \
	'matches->count == 0 &&' ''
mutation predicate-run-at-flush unique_batch hash/unique_batch.c \
	'fx_is_partial(index)' 'false'
mutation expression-run-at-flush unique_batch hash/unique_batch.c \
	'!heap_attisnull(index->rd_indextuple, Anum_pg_index_indexprs, NULL)' 'false'
mutation equality-run-at-flush unique_batch hash/unique_batch.c \
	'if (fx_may_run_queries(' 'if (false && fx_may_run_queries('
mutation first-statement-batches-keys 040 batch/policy.c \
	$'if (!statement->hooked)\n\t\treturn "It is unique' $'if (false)\n\t\treturn "It is unique'
mutation unique-flush-starts-over 041 hash/unique_batch.c \
	'fh_matches_init(&matches);' \
	'fh_matches_init(&matches); for (count = 0; count < batch->entries; count++) entries[count].written = false;'
mutation duplicate-passes-verify verify_unique admin/uniqueness.c \
	'!ItemPointerEquals(row, other) &&' 'false &&'
