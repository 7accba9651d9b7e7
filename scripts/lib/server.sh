# shellcheck shell=bash disable=SC2034,SC2154
#
# A private PostgreSQL installation, with the extension built and installed.
#
# Each pair of server and build flavor has a run directory, which holds the
# installation (server/) and a copy of the checkout to build in (tree/).
#
# Flavors:
#   test      asserts, fault points and UBSan
#   asan      the same, and AddressSanitizer
#   valgrind  asserts and fault points, with the server under valgrind
#   coverage  asserts and fault points, counting the lines that run
#   release   the server's own flags, as a user would build it

default_server=$debian_major

# Succeed if the argument names a server: a major version or a pg_config.
is_server()
{
	[[ $1 == [0-9]* || $1 == */pg_config ]]
}

# Copy the installation of $pg_config.  A server finds its files relative to
# its executable, so the copy keeps the directories' paths.
copy_server()
{
	local option dir

	for option in bindir pkglibdir sharedir; do
		dir=$("$pg_config" "--$option")
		mkdir -p "$destdir$dir"
		cp -RL "$dir/." "$destdir$dir"
	done
	[[ $("$bindir/pg_config" --pkglibdir) == "$destdir"/* ]] ||
		die "the installation of $pg_config does not work from a copy"
}

install_conda_server()
{
	command -v micromamba >/dev/null ||
		die "PostgreSQL $1 comes from conda-forge, which needs micromamba on the PATH;" \
			"install it, or give the path of a pg_config instead of a version"
	say "installing PostgreSQL $1 from conda-forge into $run/server"
	quietly flock "$work_root/conda.lock" micromamba create --yes --always-copy \
		--prefix "$run/server" --override-channels --channel conda-forge "postgresql=$1"

	# These headers were configured for a C library that still had xlocale.h.
	[[ -e /usr/include/xlocale.h ]] ||
		echo '#include <locale.h>' >"$run/server/include/xlocale.h"
}

# Make the server's executable start through the given shell words.  initdb
# and version checks, which never load the extension, go without.
wrap_postgres()
{
	mv "$bindir/postgres" "$bindir/postgres.real"
	cat >"$bindir/postgres" <<-END
		#!/bin/sh
		case \$1 in -V | --boot | --check | --single) exec "\$0.real" "\$@" ;; esac
		exec $* "\$0.real" "\$@"
	END

	# Left to itself, pg_ctl restarts the executable that was running.
	mv "$bindir/pg_ctl" "$bindir/pg_ctl.real"
	cat >"$bindir/pg_ctl" <<-END
		#!/bin/sh
		case \$1 in -V | --version) exec "\$0.real" "\$@" ;; esac
		exec "\$0.real" -p '$bindir/postgres' "\$@"
	END
	chmod +x "$bindir/postgres" "$bindir/pg_ctl"
}

instrument_server()
{
	case $flavor in
		asan)
			wrap_postgres env "LD_PRELOAD=$(gcc -print-file-name=libasan.so)" \
				ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0:abort_on_error=1
			;;
		valgrind)
			need_packages valgrind
			wrap_postgres valgrind --quiet --leak-check=no --num-callers=30 \
				--fullpath-after= --error-markers=BEGIN,END \
				"--log-file='$run/tree/log/valgrind.%p'"
			;;
	esac
}

# Set make_args to what PGXS needs to build this flavor for this server.
choose_make_args()
{
	local checks='-g -DUSE_ASSERT_CHECKING -DFASTHASH_FAULTS'
	local ubsan='-fsanitize=undefined -fno-sanitize-recover=all'
	local cflags

	# The server may have been built by a newer compiler than ours.
	cflags=$("$pg_config" --cflags)
	cflags=${cflags/-Wmissing-variable-declarations/}

	case $flavor in
		test) cflags+=" $checks $ubsan" ;;
		asan) cflags+=" $checks $ubsan -fsanitize=address" ;;
		valgrind) cflags+=" $checks" ;;
		coverage) cflags+=" $checks --coverage -Og" ;;
		release) cflags+=" -g" ;;
	esac
	make_args=("PG_CONFIG=$pg_config" CC=gcc with_llvm=no "CFLAGS=$cflags ${COPT:-}")
}

# use_server SERVER FLAVOR
#
# Set up the run directory if need be, and lock it until the script exits.
# Sets run, flavor, pg_config, bindir and make_args, and puts the server's
# programs first on the PATH.
use_server()
{
	local server=$1 name=$1

	flavor=$2
	need_packages gcc libc6-dev make perl
	case $server in
		"$debian_major")
			[[ $flavor != asan ]] || die "Debian's server hangs under ASan; use 16, 17 or 18"
			need_debian_server
			pg_config=$debian_prefix/bin/pg_config
			;;
		1[5-8])
			pg_config=
			;;
		*/pg_config)
			pg_config=$(realpath -e "$server")
			name=$(sha256sum <<<"$pg_config" | cut -c1-6)
			;;
		*)
			die "\"$server\" is neither a version from 15 to 18 nor the path of a pg_config"
			;;
	esac

	run=$work/$name-$flavor
	exec 9>"$run.lock"
	flock --nonblock 9 || {
		say "waiting for another script to finish with $run"
		flock 9
	}

	if [[ $pg_config ]]; then
		destdir=$run/server
		bindir=$destdir$("$pg_config" --bindir)
	else
		destdir=
		bindir=$run/server/bin
		pg_config=$bindir/pg_config
	fi

	stop_clusters
	trap stop_clusters EXIT
	trap 'exit 130' INT TERM HUP

	# A copy is stale once the server has been updated, or has gained a library.
	if [[ ! -e $run/ready ||
		($destdir && ($pg_config -nt $run/ready || $("$pg_config" --pkglibdir) -nt $run/ready)) ]]; then
		rm -rf "$run"
		mkdir -p "$run/tree"
		if [[ $destdir ]]; then
			copy_server
		else
			install_conda_server "$server"
		fi
		instrument_server
		touch "$run/ready"
		give_to_user "$run"
	fi

	choose_make_args
	export PATH=$bindir:$PATH
}

# Bring tree/ up to date with the checkout, keeping the objects built so far.
sync_tree()
{
	find "$run/tree" -mindepth 1 -maxdepth 1 ! -name src ! -name '*.so' -exec rm -rf {} +
	find "$run/tree" -name '*.[ch]' -delete
	tar -C "$top" -c --format=posix --exclude=.git --exclude='*.o' --exclude='*.so' \
		--exclude=./results --exclude=./output_iso --exclude=./tmp_check --exclude=./log \
		--exclude=./bench/results . |
		as_user tar -C "$run/tree" -x
	as_user mkdir "$run/tree/log"
}

pgxs_make()
{
	as_user make --silent "${make_args[@]}" "$@"
}

# Build and install the extension, and leave tree/ as the current directory.
install_extension()
{
	local recipe

	cd "$run/tree" || exit
	sync_tree

	# make notices neither a change of flags nor a file that has gone.
	recipe=$(echo "${make_args[@]}" && find src -name '*.[ch]' | sort)
	if [[ $recipe != "$(cat "$run/recipe" 2>/dev/null)" ]]; then
		find . \( -name '*.o' -o -name '*.gcno' \) -delete
		echo "$recipe" >"$run/recipe"
	fi
	pgxs_make --keep-going --jobs="$(nproc)" all
	pgxs_make install "DESTDIR=$destdir"
}
