# shellcheck shell=bash disable=SC2154
#
# Throwaway clusters.  Each listens only on a Unix socket in its own data
# directory, so any number can run at once.

# start_cluster SETTING...
#
# Create and start a cluster, and point libpq's environment at it.  It logs to
# log/postmaster.log in the tree, and is removed when the script exits.
start_cluster()
{
	export PGDATA=$run/data PGHOST=$run/data PGPORT=5432
	export PGUSER=postgres PGDATABASE=postgres

	quietly as_user initdb --no-sync --no-locale --encoding=UTF8 --auth=trust \
		--username=postgres
	printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$PGHOST'" \
		"$@" >>"$PGDATA/postgresql.conf"
	quietly as_user pg_ctl start --log="$run/tree/log/postmaster.log" || {
		tail "$run/tree/log/postmaster.log" >&2
		die "the server did not start"
	}
}

# Stop every cluster in the run directory, including any that a test left.
stop_clusters()
{
	local pidfile dir

	[[ -d $run ]] || return 0
	while read -r pidfile; do
		dir=${pidfile%/*}
		# A stale file may name a process that is now somebody else's.
		if as_user test "/proc/$(head -n 1 "$pidfile")/cwd" -ef "$dir"; then
			as_user "$bindir/pg_ctl" stop --silent --mode=immediate --pgdata="$dir" || true
		fi
	done < <(find "$run" -path "$run/server" -prune -o -name postmaster.pid -print)
	rm -rf "$run/data"
}

# start_bench_cluster [SETTING...]
#
# Install the extension, and start a cluster for the benchmark driver.
start_bench_cluster()
{
	need_packages libdbd-pg-perl libtext-csv-perl
	install_extension
	as_user mkdir measured
	start_cluster "$(<bench/settings.conf)" "$@"
	psql -X --quiet --command='CREATE EXTENSION fasthash SCHEMA public'
}
