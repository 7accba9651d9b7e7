# shellcheck shell=bash disable=SC2154
#
# Mutations of src/hash, for scripts/mutate.

mutation unlogged-change 010 hash/bucket/append.c \
	'fx_wal_range(block, &fh_head(block->page)->next, sizeof(BlockNumber));' ''
mutation no-recovery-conflict 011 hash/bucket/shed.c \
	'fx_wal_log_conflict(index->rel, index->heap, shedding.horizon);' ''
mutation no-init-fork 012 hash/build/build.c \
	'fh_load(index, INIT_FORKNUM, &meta, &spool, NULL);' ''
mutation late-mark hash_marks hash/scan.c \
	'fh_matches_are_current(&scan->matches, owners)' 'true'
mutation gap-unlogged 010 hash/bucket/bucket.c \
	'fx_wal_range(block, tags + gaps[i], sizeof(uint16));' ''
mutation marks-outlive-vacuum 020 hash/bucket/bucket.c \
	'(char *) fh_body(page, left - 1) - (char *) (tags + left));' \
	'(FH_CAPACITY - left) * sizeof(uint16)); memset(fh_body(page, FH_CAPACITY - 1), 0, (FH_CAPACITY - left) * sizeof(FhBody));'
mutation entry-vacuumed-unchecked 064 hash/vacuum.c \
	'!fh_is_row(fh_tid_pack(tid))' 'false'
mutation speculative-insert-waits unique_speculative hash/rows/unique.c \
	'else if (check->mode == UNIQUE_CHECK_PARTIAL)' 'else if (false)'
mutation deferred-check-inserts unique_keys hash/rows/unique.c \
	'mode != UNIQUE_CHECK_EXISTING' 'true'
mutation predicate-unchecked exclusion_reuse hash/rows/row.c \
	'!ExecQual(reader->predicate, context)' 'false'
mutation no-restart-after-wait 052 hash/scan.c \
	'scan->place = FH_BEFORE_FIRST;' ''
mutation leaks-left 060 hash/bucket/leak.c \
	'nfree += free_if_leaked(index, block);' ''
mutation suspect-freed-unchecked 061 hash/bucket/leak.c \
	'leaked = !chain_reaches(index, tree.bucket, block);' 'leaked = true;'
mutation counting-waits 061 hash/bucket/counter.c \
	'fh_try_lock_meta(index)' 'fh_lock_meta(index, BUFFER_LOCK_EXCLUSIVE)'
mutation growth-ignores-cancel 063 hash/bucket/counter.c \
	'CHECK_FOR_INTERRUPTS();' ''
mutation link-locked-unchecked 064 hash/storage/link.c \
	'!RecoveryInProgress() || fx_must_not_lock_again(buffer)' 'false'
mutation stale-metapage-trusted 069 hash/storage/link.c \
	'fh_head(page)->owner == number &&' ''
mutation shed-against-the-table 069 hash/bucket/shed.c \
	'bool		dead = status[tids[i].id].knowndeletable;' 'bool		dead = true;'
mutation reader-opened-at-commit hash_effort hash/build/duplicates.c \
	'check->heap = heap;' 'check->heap = heap; check->reader = fh_row_open(heap, index);'
mutation growth-unbounded hash_effort hash/bucket/counter.c \
	'splits < limit' 'true'
mutation live-leaf-skipped hash_effort hash/bucket/lookup.c \
	'word != PG_UINT64_MAX' 'word == 0'
mutation batch-in-a-hole 065 hash/storage/extend.c \
	'	fh_reserve_block(index, buffer);' ''
mutation row-returned-twice 052 hash/scan.c \
	'scan->restarted = true;' ''
mutation table-fetched-by-hash 052 hash/scan.c \
	'fh_sweep_can_serve(desc)' 'false'
mutation row-in-every-pass hash_arrays hash/scan/probe.c \
	'probes->npasses <= 1' 'true'
mutation array-outlives-rescan hash_arrays hash/scan/recheck.c \
	'!node->initialized' 'false'
mutation bitmap-rechecks-linearly hash_arrays hash/scan/recheck.c \
	'recheck->rows < PLAIN_ROWS' 'true'
mutation family-partly-seeded hash_seeds hash/format/key.c \
	'seeded = OidIsValid(get_opfamily_proc' \
	'seeded = member->amproclefttype != INT4OID || OidIsValid(get_opfamily_proc'
mutation elements-unseeded hash_seeds hash/format/key.c \
	' && type_is_seeded(index, i)' ' && (type_is_seeded(index, i) || true)'
mutation seeding-not-recorded 071 hash/format/key.h \
	'{meta->seed, meta->seeded_columns}' '{meta->seed, 0}'
mutation name-hashed-as-name 072 hash/format/key.c \
	'type == NAMEOID' 'false'

# The write buffer.
mutation buffer-finer-than-buckets buffer_options hash/build/load.c \
	'Max(nbuckets, meta->nbuffers)' 'nbuckets'
mutation buffer-outgrows-buckets buffer_moves hash/bucket/counter.c \
	'fh_buffers_for(meta->nbuckets)' 'meta->nbuckets + 1'
mutation levels-overlap 064 hash/storage/meta.c \
	'fh_check_extents(index, meta);' '(void) 0;'
mutation move-in-two-records 066 hash/bucket/append.c \
	'fh_move_take(&wal, move, count, fh_entry_marks(block->page), before);' \
	'{ fx_wal_finish(&wal); fx_wal_begin(&wal, index->rel); fx_wal_add(&wal, move->owners.buffer_page);
	fx_wal_enter(&wal); fh_move_take(&wal, move, count, fh_entry_marks(BufferGetPage(buffer)), before); }'
mutation move-without-first-page 066 hash/bucket/move.c \
	'target != move->owners.bucket' 'false'
mutation move-counted buffer_moves hash/bucket/append.c \
	$'else\n\t\tfh_count_entries' 'fh_count_entries'
mutation posted-stay-counted buffer_moves hash/bucket/posting_insert.c \
	'fh_count_entries(tree->index, -added);' ''
mutation move-conflicts buffer_serializable hash/bucket/append.c \
	'if (added == 0)' \
	'CheckForSerializableConflictIn(index->rel, NULL, fh_predicate_page(entries->hash)); if (added == 0)'
mutation move-loses-track buffer_moves hash/bucket/move.c \
	'move->positions[i] = to;' ''
mutation marks-stay-in-place buffer_moves hash/bucket/move.c \
	'fh_clear_bit(kept, gaps[i]);' ''
mutation buffer-page-let-go 066 hash/storage/link.c \
	'fx_fault_point("buffer-locked");' \
	'LockBuffer(owners.buffer_page, BUFFER_LOCK_UNLOCK); fx_fault_point("buffer-locked"); LockBuffer(owners.buffer_page, mode);'
mutation buffer-read-once buffer_moves hash/bucket/lookup.c \
	'find_on_page(index, owners.buffer_page,' 'if (from == 0) find_on_page(index, owners.buffer_page,'
mutation buffer-not-clipped buffer_moves hash/bucket/lookup.c \
	' || tid > matches->high' ''
mutation buffer-not-listed buffer_moves hash/scan/probe.c \
	'owners.buffer_page != InvalidBuffer' 'false'
mutation dense-batch-ignores-buffer 066 hash/batch.c \
	'hash_is_free(index, owners,' \
	'hash_is_free(index, (FhOwners) {buffered ? owners.buffer_page : InvalidBuffer, owners.bucket},'
mutation dense-batch-buffered buffer_moves hash/batch.c \
	'buffered = !ours->dense;' 'buffered = fh_has_buffer(&index->state->meta);'
mutation buffer-vacuumed-last 066 hash/vacuum.c \
	'vacuum_entries(vacuum);' \
	'(void) vacuum_entries; for (uint64 h = 0; h <= PG_UINT32_MAX;) h = (uint64) vacuum_bucket(vacuum, h) + 1;
	fx_fault_point("buffer-vacuumed"); vacuum_buffer_page(vacuum, 0);'
mutation buffer-not-vacuumed buffer_moves hash/vacuum.c \
	$'->owner);\n\tvacuum_page(vacuum, buffer);' '->owner); fx_release_page(buffer);'
mutation buffer-generation-ignored buffer_marks hash/bucket/lookup.h \
	'owners.buffer_page == InvalidBuffer' 'true'
mutation bucket-generation-ignored buffer_marks hash/bucket/lookup.h \
	'fh_page_is_unchanged(matches->bucket, owners.bucket)' 'true'

# Lists.
mutation list-end-unchecked 074 hash/format/list.c \
	'number >> code.offset_bits <= MaxBlockNumber' 'true'
mutation list-item-trusted 064 hash/format/layout.h \
	'list->count > 0 && ' ''
mutation list-marks-misplaced hash_packed hash/bucket/lookup.c \
	'mark_if_among(marks, list.first + i,' 'mark_if_among(marks, i,'
mutation list-range-not-cut hash_packed hash/bucket/lookup.c \
	'matches->high = Min(matches->high, bound - 1);' 'return;'
mutation list-not-clipped hash_packed hash/bucket/lookup.c \
	'if (tids[i] < matches->low)' 'if (false)'
mutation leaf-merge-unsorted hash_packed hash/bucket/posting_insert.c \
	'fh_merge_entries(merged, leaf.count, entries, count);' \
	'memcpy(merged + leaf.count, entries, count * sizeof(FhEntry));'
mutation growth-by-entries hash_packed hash/bucket/split.c \
	'fh_weight_of(meta->entries, meta->saving)' 'meta->entries'
mutation saving-unlogged 010 hash/bucket/saving.c \
	'fx_wal_range(block, &meta->saving, sizeof(meta->saving));' ''
mutation old-marks-replayed hash_packed base/wal.c \
	'fx_wal_range(block, block->page + hole_from, hole_to - hole_from);' \
	'add_changed_ranges(block, contents, hole_from, hole_to);'
mutation packed-before-update 071 hash/build/build.c \
	'extension.before_1_2' 'false'

# These fail by the assertions of base/locks.h alone.
mutation user-code-under-lock unique_upsert hash/rows/unique.c \
	$'fh_release_owners(owners);\n\t\tverdict = compare_candidates(&check);' \
	'verdict = compare_candidates(&check); fh_release_owners(owners);'
mutation append-under-share-lock unique_upsert hash/rows/unique.c \
	'entry->hash, BUFFER_LOCK_EXCLUSIVE' 'entry->hash, BUFFER_LOCK_SHARE'
mutation bucket-before-buffer-page buffer_options hash/storage/link.c \
	'owners.buffer_page = fh_lock_buffer_page(index, hash, mode);' \
	'owners.bucket = lock_owner(index, FH_BUCKET_LEVEL, hash, bucket_mode, pinned);
	owners.buffer_page = fh_lock_buffer_page(index, hash, mode); return owners;'
mutation metapage-after-bitmap hash_inspect hash/storage/overflow.c \
	'memcpy(copy, BufferGetPage(bitmap), BLCKSZ);' \
	'memcpy(copy, BufferGetPage(bitmap), BLCKSZ); fh_refresh_meta(index);'
((major >= 19)) || mutation build-sees-one-snapshot hash_build_versions hash/build/collect.c \
	'heap, SnapshotAny,' 'heap, GetActiveSnapshot(),'
mutation cleared-rows-kept unique_reuse hash/rows/unique.c \
	'check->cleared.count = check->dead.count = 0;' 'check->dead.count = 0;'

# Callers that take the index for a btree
mutation other-caller-trusted 058 hash/scan.c \
	'bool		trusted = fh_caller_rechecks(desc);' 'bool trusted = true;'
mutation dead-rows-toast-read 058 hash/rows/row.c \
	'!toast_may_be_gone(reader)' 'true'
mutation pin-kept-while-waiting 059 hash/rows/row.c \
	$'table_index_fetch_end(reader->fetch);\n\tcaller' 'caller'
mutation other-hashes-decoded hash_packed hash/bucket/lookup.c \
	' || fh_list_hash(page, number + 1) != fh_list_hash(page, number)' ''
mutation repacked-at-each-insert hash_effort hash/bucket/append.c \
	'fx_assert_page_locked(bucket, BUFFER_LOCK_EXCLUSIVE);' \
	'if (fh_head(BufferGetPage(bucket))->nlisted > 0)
	{ FhBucket b = {0}; fh_bucket_load(index, bucket, &b); fh_bucket_store(index, &b); fh_bucket_release(&b); }'
mutation marks-outlive-thinning hash_packed hash/format/layout.c \
	$'finish_draft(&draft);\n}' \
	'finish_draft(&draft); memcpy(fh_list_marks(copy), fh_list_marks(page), (draft.nlisted + 7) / 8); }'
mutation thinned-list-grows hash_packed hash/format/layout.c \
	'fh_list_code(list->bytes)' '(FhListCode) {fh_list_code(list->bytes).offset_bits, 30}'
mutation any-address-stored 058 hash/insert.c \
	'fh_check_row_address(rel, tid);' ''
