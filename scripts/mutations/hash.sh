# shellcheck shell=bash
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
	'check->mode == UNIQUE_CHECK_PARTIAL' 'false'
mutation deferred-check-inserts unique_keys hash/rows/unique.c \
	'mode != UNIQUE_CHECK_EXISTING' 'true'
mutation predicate-unchecked exclusion_reuse hash/rows/row.c \
	'!ExecQual(reader->predicate, context)' 'false'
mutation no-restart-after-wait 052 hash/scan.c \
	'scan->place = FH_BEFORE_FIRST;' ''
mutation leaks-left 060 hash/bucket/leak.c \
	'nfree += reclaim(index, block);' ''
mutation suspect-freed-unchecked 061 hash/bucket/leak.c \
	'leaked = !chain_reaches(index, tree.bucket, block);' 'leaked = true;'
mutation counting-waits 061 hash/bucket/counter.c \
	'fh_try_lock_meta(index)' 'fh_lock_meta(index, BUFFER_LOCK_EXCLUSIVE)'
mutation growth-ignores-cancel 063 hash/bucket/counter.c \
	'CHECK_FOR_INTERRUPTS();' ''
mutation link-locked-unchecked 064 hash/storage/link.c \
	'if (!RecoveryInProgress())' 'if (false)'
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
	'forward && fh_sweep_can_serve(desc)' 'false'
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

# These fail by the assertions of shared/locks.h alone.
mutation user-code-under-lock unique_upsert hash/rows/unique.c \
	$'fh_release_owners(owners);\n\t\tverdict = judge_suspects(&check);' \
	'verdict = judge_suspects(&check); fh_release_owners(owners);'
mutation append-under-share-lock unique_upsert hash/rows/unique.c \
	'entry->hash, BUFFER_LOCK_EXCLUSIVE' 'entry->hash, BUFFER_LOCK_SHARE'
mutation metapage-after-bitmap hash_inspect hash/storage/overflow.c \
	'memcpy(copy, BufferGetPage(bitmap), BLCKSZ);' \
	'memcpy(copy, BufferGetPage(bitmap), BLCKSZ); fh_refresh_meta(index);'
