# shellcheck shell=bash disable=SC2154
#
# Mutations for scripts/mutate that only PostgreSQL 19 shows, when it has assertions on.

((major >= 19)) || return 0

mutation build-in-page-mode hash_build_versions hash/build/collect.c \
	'FX_CORE_SCANS_PAGES_BY_ANY_SNAPSHOT &&' ''
mutation marks-under-share-lock hash_marks hash/bucket/lookup.c \
	'!BufferBeginSetHintBits(buffer)' 'false'
mutation entry-without-lsn 059 btree/write.c \
	$'else\n\t\tfx_btree_set_fake_lsn(index, buffer);' ''
mutation merge-without-lsn 059 btree/write.c \
	'if (!wal.logged)' 'if (false)'
mutation split-without-lsn 059 btree/split.c \
	'fx_btree_set_fake_lsn(index, buffers[i]);' ';'
mutation standby-locks-twice 059 hash/storage/link.c \
	'|| fx_must_not_lock_again(buffer)' ''
mutation portions-batched 059 batch/statement.c \
	'if (fx_writes_portions(node))' 'if (false)'
