# shellcheck shell=bash
#
# Mutations of reading ahead, for scripts/mutate.

mutation flush-reads-nothing-ahead 067 batch/apply.c \
	'fx_flush_look_ahead(&apply->ahead, end);' ''
mutation rows-never-announced 067 batch/ahead.h \
	'fx_table_visits == ahead->table_visits' 'true'
mutation fast-reads-announced 067 base/announce.c \
	'slow = mean_time >= (slow ? FAST_BELOW : SLOW_FROM);' 'slow = true;'
mutation announcing-never-stops 067 base/announce.c \
	'!slow || announced >= interval' '!slow'
mutation concurrency-of-zero-ignored 067 base/announce.c \
	'if (concurrency > 0)' 'if (concurrency >= 0)'
mutation leaf-announced-under-lock 067 btree/announce.c \
	$'_bt_relbuf(index, buffer);\n\t\t(void) fx_announce(index, leaf);' \
	'(void) fx_announce(index, leaf); _bt_relbuf(index, buffer);'
mutation queued-rows-unverified 067 hash/verify.c \
	'shorten_queue(state, snapshot, 0);' ''
mutation missing-block-announced 067 hash/bucket/announce.c \
	'fh_slot_block(meta, level, fh_slot_of(number))' 'fh_slot_block(meta, level, fh_slot_of(number)) + RELSEG_SIZE'
