# shellcheck shell=bash
#
# Mutations of the batches that wait for the end of the transaction, for scripts/mutate.

# What waits
mutation waits-by-default 026 batch/scope.c \
	'fx_batch_scope != FX_SCOPE_TRANSACTION || !in_explicit_block' '!in_explicit_block'
mutation waits-in-implicit-block 026 batch/scope.c \
	'!in_explicit_block ||' '(!in_explicit_block && !IsTransactionBlock()) ||'
mutation waits-in-savepoint 026 batch/scope.c \
	'GetCurrentTransactionNestLevel() > 1' 'false'
mutation waits-in-function 026 batch/scope.c \
	'fx_statement_depth > 0' 'false'
mutation waits-for-rule 026 batch/scope.c \
	$'list_length(ActivePortal->stmts) == 1 &&\n\t\tlinitial(ActivePortal->stmts) == statement->plan' 'true'
mutation count-outlives-transaction 026 batch/writer.c \
	'transaction_number++;' ''
mutation policy-not-asked-again 026 batch/writer.c \
	'writer->decisions[unchanged] = fx_decide_batching(write, unchanged);' \
	'writer->decisions[unchanged] = state->pending ? FX_BATCH : fx_decide_batching(write, unchanged);'
mutation ascending-keys-wait 026 batch/flush.c \
	'reason == FX_FLUSH_METHOD ||' ''
mutation waiting-unbounded 026 batch/batch.c \
	'waiting_batches < max_locks_per_xact' 'true'
mutation waits-despite-trigger 026 batch/policy.c \
	'!fx_has_after_insert_trigger(target->ri_RelationDesc)' 'target != NULL'

# What flushes
mutation outlives-role 026 batch/scope.c \
	'batch->owner.user != user' 'user == InvalidOid'
mutation outlives-function 026 batch/scope.c \
	' || plan->invalItems != NIL' ''
mutation outlives-parallel-plan 026 batch/scope.c \
	' || plan->parallelModeNeeded' ''
mutation outlives-command 026 batch/scope.c \
	'else if (!IsA(command, ExecuteStmt))' 'else if (false)'
mutation probe-misses-waiting 026 btree/insert.c \
	$'fx_flush_is_pending()))\n\t\tfx_flush_for_scan' $'fx_statement_flush_is_pending()))\n\t\tfx_flush_for_scan'
mutation index-held-by-statement 026 batch/batch.c \
	$'CurrentResourceOwner = TopTransactionResourceOwner;\n\tLockRelationId' 'LockRelationId'
mutation written-batch-keeps-lock 026 batch/batch.c \
	'drop_batch(batch, RowExclusiveLock);' 'drop_batch(batch, NoLock);'

# The end of the transaction
mutation flush-before-commit-command 026 batch/scope.c \
	'(statement->kind == TRANS_STMT_COMMIT || statement->kind == TRANS_STMT_PREPARE ||' \
	'(statement->kind == TRANS_STMT_PREPARE ||'
mutation flush-after-remote-commit 026 batch/scope.c \
	'fx_flush_all(FX_FLUSH_COMMIT);' ''
mutation rollback-flushes 026 batch/scope.c \
	'statement->kind == TRANS_STMT_ROLLBACK' 'false'
mutation lost-batch-unreported 026 batch/batch.c \
	'if (batch->entries.count > 0)' 'if (false)'
mutation commit-skips-check 026 batch/flush.c \
	'fx_apply_batch(batch, batch->check_keys,' 'fx_apply_batch(batch, batch->check_keys && reason != FX_FLUSH_COMMIT,'
mutation dropped-index-hides-reader 049 batch/apply.c \
	'!apply->flush.index->rd_index->indisvalid' 'false'

# Logical replication
mutation copy-not-redirected 029 module.c \
	'fb_accelerate_copy(fx_table_being_copied());' ''
mutation copy-not-recognized 029 batch/statement.c \
	'context != TopTransactionContext' 'true'

# Apply makes a new IndexInfo for each row, so no single test keeps it from batching.
mutation apply-batched 029 hash/insert.c \
	'if (fx_writer_is_starting(writer) ||' \
	'extern bool IsLogicalWorker(void);
	static FxStatement none;
	if (IsLogicalWorker() && writer->write.info->ii_Context != TopTransactionContext)
		*writer = (FxWriter) {writer->write, FX_DIRECT_ENTRIES, {FX_BATCH, FX_BATCH}},
			writer->write.state = state, writer->write.statement = &none;
	if (fx_writer_is_starting(writer) ||'
