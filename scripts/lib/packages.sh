# shellcheck shell=bash disable=SC2154
#
# Debian packages.  They are installed if we are root or may use sudo, and are
# otherwise unpacked into the work directory.

debian_major=15
debian_server_packages=(postgresql{,-client,-server-dev}-"$debian_major")
unpacked=$work_root/unpacked

have_package()
{
	[[ -e $unpacked/packages/$1 ||
		$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

# Install packages on the system, as root.  Debian's server package would
# create and start a cluster, so that is turned off meanwhile.
install_packages()
{
	local conf=/etc/postgresql-common/createcluster.d/fasthash.conf
	local apt=(as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300)
	local status=0

	quietly "${apt[@]}" update
	echo 'create_main_cluster = false' | as_root install -D -m 644 /dev/stdin "$conf"
	quietly "${apt[@]}" install -y --no-install-recommends "$@" || status=$?
	as_root rm "$conf"
	return "$status"
}

as_root()
{
	if ((EUID == 0)); then
		"$@"
	else
		sudo "$@"
	fi
}

# Unpack packages, and whatever they need that the system lacks, without root.
# The server's three packages work only as one tree, so one brings the others.
unpack_packages()
{
	local state=$unpacked/apt
	local apt=(apt-get -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state")
	local plan name

	[[ $* != *postgresql-* ]] || set -- "$@" "${debian_server_packages[@]}"
	mkdir -p "$state/lists/partial" "$unpacked/packages"
	quietly "${apt[@]}" update
	plan=$("${apt[@]}" install --simulate --reinstall --no-install-recommends "$@")
	while read -r name; do
		[[ ! -e $unpacked/packages/$name ]] || continue
		(cd "$state" && quietly "${apt[@]}" download "$name")
		dpkg-deb -x "$state/$name"_*.deb "$unpacked"
		rm "$state/$name"_*.deb
		# Installing would have made this link.
		[[ $name != gnuplot-nox ]] || ln -s gnuplot-nox "$unpacked/usr/bin/gnuplot"
		touch "$unpacked/packages/$name"
	done < <(awk '$1 == "Inst" { print $2 }' <<<"$plan")
}

# Put what has been unpacked on the search paths.
use_unpacked()
{
	local lib perl

	[[ -d $unpacked && $PATH != *"$unpacked"* ]] || return 0
	lib=$unpacked/usr/lib/$(uname -m)-linux-gnu
	perl=$(perl -e 'print $^V =~ /(\d+\.\d+)/')
	export PATH=$PATH:$unpacked/usr/bin
	export LD_LIBRARY_PATH=$lib:$unpacked/lib/${lib##*/}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
	PERL5LIB=$lib/perl5/$perl:$unpacked/usr/share/perl5${PERL5LIB:+:$PERL5LIB}
	export PERL5LIB=$PERL5LIB:$lib/perl/$perl:$unpacked/usr/share/perl/$perl
	export PYTHONPATH=$unpacked/usr/lib/python3/dist-packages${PYTHONPATH:+:$PYTHONPATH}
}

# Make the named packages usable, and say so if that takes any work.
need_packages()
{
	local name missing=()

	command -v dpkg-query >/dev/null ||
		die "these scripts need Debian; elsewhere use \"make install installcheck\""
	{
		flock 8
		for name; do
			have_package "$name" || missing+=("$name")
		done
		if ((${#missing[@]} == 0)); then
			:
		elif ((EUID == 0)) || sudo -n true 2>/dev/null ||
			[[ -t 0 && " $(id -Gn) " == *" sudo "* ]]; then
			say "installing Debian packages: ${missing[*]}"
			install_packages "${missing[@]}"
		else
			[[ " ${missing[*]} " != *" gcc "* ]] ||
				die "a C compiler is needed: have root run \"apt-get install gcc libc6-dev\""
			say "unpacking Debian packages into $unpacked: ${missing[*]}"
			unpack_packages "${missing[@]}"
		fi
	} 8>"$work_root/packages.lock"
	use_unpacked
}

# Make Debian's server usable, and set debian_prefix to where it is.
need_debian_server()
{
	need_packages "${debian_server_packages[@]}"
	debian_prefix=/usr/lib/postgresql/$debian_major
	[[ ! -d $unpacked$debian_prefix ]] || debian_prefix=$unpacked$debian_prefix
}
