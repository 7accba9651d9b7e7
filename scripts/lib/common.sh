# shellcheck shell=bash
#
# What every script needs.  Source this file; it loads the rest of the library.
#
# The scripts write to a work directory, never to the checkout or to a server
# that is installed on the system.  Each checkout has its own, under
# $FASTHASH_WORK (default /var/tmp/fasthash-UID), which is safe to delete.  It
# lies outside the checkout so that an unprivileged user can reach it.

set -euo pipefail

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
work_root=${FASTHASH_WORK:-/var/tmp/fasthash-$EUID}
work=$work_root/$(printf %s "$top" | sha256sum | cut -c1-8)

say()
{
	printf '== %s\n' "$*" >&2
}

die()
{
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

# Print the comment at the top of the running script, and exit with status $1.
usage()
{
	sed -n '3,/^$/s/^# \{0,1\}//p' "$0"
	exit "$1"
}

# Run a command, and show its output only if it fails.
quietly()
{
	local output

	output=$("$@" 2>&1) || {
		printf '%s\n' "$output" >&2
		return 1
	}
}

# Run a command as a user that a server accepts, which root is not.  It does
# not inherit the lock on the run directory, so an orphan cannot hold that.
as_user()
{
	if ((EUID == 0)); then
		setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups \
			env HOME="$run" USER=nobody LOGNAME=nobody "$@" 9>&-
	else
		"$@" 9>&-
	fi
}

# Hand a directory over to the user of as_user.
give_to_user()
{
	((EUID != 0)) || chown -R nobody: "$1"
}

umask 022
mkdir -p "$work_root"
[[ -O $work_root && ! -L $work_root ]] ||
	die "$work_root belongs to another user; set FASTHASH_WORK"
mkdir -p "$work"

# Nothing of the caller's may point a test at a real server, or change a build.
unset PGHOST PGHOSTADDR PGPORT PGUSER PGDATABASE PGDATA PGSERVICE PGOPTIONS
unset MAKEFLAGS MFLAGS MAKELEVEL
export LC_ALL=C

# shellcheck source=scripts/lib/packages.sh
. "$top/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/server.sh
. "$top/scripts/lib/server.sh"
# shellcheck source=scripts/lib/cluster.sh
. "$top/scripts/lib/cluster.sh"
