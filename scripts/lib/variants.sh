# shellcheck shell=bash disable=SC2034
#
# The variants of scripts/test: tests that run again under other server
# settings, against the same expected output.

variants=()
declare -A variant_tests variant_settings

# variant NAME PATTERN [SETTING...]
#
# PATTERN is an extended regular expression for the paths of the tests.
variant()
{
	variants+=("$1")
	variant_tests[$1]=$2
	variant_settings[$1]=$(printf '%s\n' "${@:3}")
}

variant plain .
variant accelerated '^sql/batch_|^t/04[1-3]' \
	'session_preload_libraries = fasthash' 'fasthash.accelerate_btree = on'

# Not the tests that count an index's pages.  With one buffer page to start from,
# entries move after few rows.
buffered='^sql/hash_(arrays|build|churn|effort|memory|plans|scan|seeds|types)'
buffered+='|^sql/(unique_|multicolumn|exclusion|batch_|verify_)'
buffered+='|^specs/(hash|unique|exclusion|batch)_|^t/0(1[1-4]|4[134]|5[0-2]|90)'
variant buffered "$buffered" \
	'fasthash.debug_buffer_pages = 1'
