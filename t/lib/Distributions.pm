# Loads of many shapes, for comparing the size of a batched btree with a plain
# one's.  t/039 and the benchmarks share them.  libpq's environment says where
# the server is.
#
# A load is a hash of:
#
#   name        what the keys are like
#   columns     a select list, as expressions of the row's number g
#   index       what follows the method in CREATE INDEX
#   unique      true for a unique index
#   rows        in all
#   statement   rows in each
#   loaders     sessions that load at once; one by default
#   turn        rows that each of them inserts before the next goes on
#   limit       on the ratio of the sizes, if it is not the usual one
#
# Loaders take turns by advisory locks, in the midst of their statements, so a
# load gives the same index however busy the machine is.

package Distributions;

use strict;
use warnings FATAL => 'all';

use Digest::MD5 qw(md5_hex);
use Exporter 'import';
use IPC::Open2;
use List::Util qw(max);

our @EXPORT = qw(foreign_key_load known_loads draw_load describe_load run_load);

# Return an expression for a number below $limit that looks random.
sub noise
{
	my ($limit, $of, $seed) = @_;

	return sprintf '(hashint8extended(%s, %d) >> 8 & 1099511627775) %% %d', $of // 'g',
	  $seed // 0, $limit;
}

# Return an expression for text of $width bytes that sorts as $key does.
sub widen
{
	my ($key, $width) = @_;
	my $padding = substr join('', map { md5_hex($_) } 0 .. $width / 32), 0, $width - 16;

	return qq{(lpad(($key)::text, 16, '0') || '$padding') COLLATE "C"};
}

# Return a load of two statements, whose rows refer to a tenth as many others.
sub foreign_key_load
{
	my ($rows) = @_;

	return {
		name => 'a foreign key of 10 rows a value',
		columns => noise($rows / 10) . ' a',
		index => '(a)',
		rows => $rows,
		statement => int($rows / 2),
		limit => 1.1
	};
}

# Loads that are hard on a merge, each for a reason of its own.
sub known_loads
{
	my $device = noise(20) . ' a, g b';
	my %together = (rows => 48_000, statement => 1000, loaders => 4, turn => 150);
	my @loads = (
		map({ {
					name => "three keys of $_ bytes",
					columns => widen(noise(3), $_) . ' a',
					rows => 3000,
					statement => 3000
			} } 800,
			1120, 1300),
		map({ {
					name => 'ascending keys, shuffled within each statement',
					columns => "g / $_ * 1000000 + " . noise(1e6) . ' a',
					rows => 40_000,
					statement => $_
			} } 50,
			200, 400),
		{
			name => 'a serial for each device',
			columns => $device,
			index => '(a, b)',
			%together
		},
		{
			name => 'devices',
			columns => $device,
			index => '(a) INCLUDE (b)',
			%together, turn => 700
		},
		{
			name => '100 values that come to a page each',
			columns => noise(100) . ' a',
			%together,
			rows => 120_000,
			statement => 15_000
		},
		{
			name => 'two keys of 970 bytes',
			columns => widen(noise(2), 970) . ' a',
			rows => 8000,
			statement => 180
		},
		{
			name => '20 keys of 1000 bytes',
			columns => widen(noise(20), 1000) . ' a',
			rows => 8000,
			statement => 200,
			loaders => 4,
			turn => 35
		},
		{
			name => 'skewed values',
			columns => '10000 / (1 + ' . noise(10_000) . ') a, g b',
			index => '(a) INCLUDE (b)',
			%together,
			rows => 24_000,
			turn => 30
		},
		{
			name => 'two runs in each of 10 groups',
			columns => noise(10) . ' a, ' . noise(2, 'g', 1) . ' * 1000000 + g b',
			index => '(a, b)',
			rows => 40_000,
			statement => 200
		},
		foreign_key_load(200_000));

	return map { { index => '(a)', %$_ } } @loads;
}

sub pick
{
	my (@choices) = @_;

	return $choices[ rand @choices ];
}

# Return a whole number between two others, each order of magnitude as often.
sub between
{
	my ($low, $high) = @_;

	return int($low * ($high / $low)**rand());
}

# Return the name of a sequence of keys, its expression, and whether its keys are
# all different or much repeated.  Keys lie between 0 and 10^16.
sub draw_keys
{
	my $seed = int rand 1e6;
	my ($few, $some, $many) = (between(2, 50), between(20, 2000), between(200, 20_000));
	my $scattered = noise(1e6, 'g', $seed);
	my $start = noise(1e6, "g / $many", $seed) . ' * 1000000000';

	return @{
		pick(
			[ 'random keys', "$scattered * 1000000 + g", 'distinct' ],
			[ 'ascending keys', 'g', 'distinct' ],
			[
				"ascending keys, 1 in $some astray",
				"CASE WHEN $scattered % $some = 0 THEN $scattered % (g + 1) ELSE g END",
				''
			],
			[ "runs of $many", "$start + g", 'distinct' ],
			[ "descending runs of $many", "$start + 1000000 - g", 'distinct' ],
			[ "$few runs at once", "$scattered % $few * 1000000 + g", 'distinct' ],
			[
				"shuffled windows of $some",
				"(g / $some * 1000 + $scattered % 1000) * 1000000 + g", 'distinct'
			],
			[ "a sawtooth of $many", "g % $many * 1000000 + g", 'distinct' ],
			[ "$few values", "$scattered % $few", 'repeated' ],
			[ "$some values", "$scattered % $some", 'repeated' ],
			[ "$many values in turn", "g % $many", 'repeated' ],
			[ "$many skewed values", "$many / (1 + $scattered % $many)", 'repeated' ],
			[ "ascending keys, $some times each", "g / $some", 'repeated' ])
	};
}

# Draw a load with rand().  Its index will have some hundred pages.
sub draw_load
{
	my ($name, $key, $kind) = draw_keys();
	my $layout = pick(qw(narrow narrow narrow wide wide grouped grouped covering));
	my %load = (columns => "$key a", index => '(a)');
	my $bytes = $kind eq 'repeated' ? 7 : 20;

	if ($layout eq 'wide')
	{
		my $width = between(30, 1900);

		$name .= ", $width bytes wide";
		$load{columns} = widen($key, $width) . ' a';
		$bytes = $kind eq 'repeated' ? 7 + $width / 20 : $width + 16;
	}
	elsif ($layout eq 'grouped')
	{
		my $groups = between(2, 300);

		$name .= ", in each of $groups groups";
		@load{qw(columns index)} = (noise($groups, 'g', -1) . " a, $key b", '(a, b)');
		$bytes += 8;
	}
	elsif ($layout eq 'covering')
	{
		@load{qw(columns index)} = ("$key a, g b", '(a) INCLUDE (b)');
		$bytes = 28;
	}

	$load{name} = $name;
	$load{index} .= pick(('') x 4, map { " WITH (fillfactor = $_)" } 50, 70, 100);
	$load{unique} = $kind eq 'distinct' && rand() < 0.3;
	$load{loaders} = pick(1, 1, 1, 2, 3, 4);
	$load{rows} = int(between(100, 250) * 8192 / $bytes);
	$load{turn} = between(max(2, $load{rows} / 2000), max(20, $load{rows} / 100));
	$load{statement} = between(30, $load{rows} / $load{loaders});
	return \%load;
}

sub describe_load
{
	my ($load) = @_;

	return join '; ', $load->{name}, ($load->{unique} ? 'unique ' : '') . $load->{index},
	  "$load->{rows} rows, $load->{statement} a statement",
	  ($load->{loaders} // 1) > 1
	  ? "$load->{loaders} loaders, $load->{turn} rows a turn"
	  : ();
}

# Start psql, and return once it has run the given statements.
sub start_session
{
	my ($statements) = @_;
	my $pid = open2(my $out, my $in, qw(psql -XqAt -v ON_ERROR_STOP=1));

	print {$in} "$statements;\n\\echo ready\n";
	while (my $line = <$out>)
	{
		return { pid => $pid, in => $in, out => $out } if $line eq "ready\n";
	}
	die "psql failed at: $statements\n";
}

# Wait for psql to end, and return its lines.
sub finish_session
{
	my ($session) = @_;

	close $session->{in};
	my @lines = readline $session->{out};
	waitpid $session->{pid}, 0;
	die "psql failed\n" if $?;
	chomp @lines;
	return @lines;
}

# Return the statements of loader number $me.  It holds the lock of each of its
# turns from the end of the one before, and the next loader waits for that lock.
sub loader_script
{
	my ($load, $table, $me) = @_;
	my ($loaders, $turn) = ($load->{loaders} // 1, $load->{turn} // 1);
	my $last = int($load->{rows} / $loaders) - 1;
	my $wait = $loaders == 1 ? 'true' : <<~"SQL";
		CASE WHEN i % $turn = 0 THEN concat(
			CASE WHEN t > $me THEN concat(pg_advisory_lock(t), pg_advisory_unlock(t - $loaders)) END,
			pg_advisory_lock_shared(t - 1), pg_advisory_unlock_shared(t - 1)) <> '' ELSE true END
		SQL

	return <<~"SQL";
		DO \$\$ BEGIN FOR start IN 0..$last BY $load->{statement} LOOP
			INSERT INTO $table SELECT $load->{columns}
			FROM generate_series(start::int8, least(start + $load->{statement} - 1, $last)) i,
				LATERAL (SELECT i / $turn * $loaders + $me t) turn,
				LATERAL (SELECT t * $turn + i % $turn g) number
			WHERE $wait;
		END LOOP; END \$\$;
		SELECT counter, value FROM fasthash_activity();
		SQL
}

# Replace a table, and load it.  It has an index named TABLE_METHOD for each of
# the methods.  Returns the loaders' totals of fasthash_activity(), by counter.
sub run_load
{
	my ($load, $table, $accelerate, @methods) = @_;
	my $unique = $load->{unique} ? 'UNIQUE' : '';
	my $setup = join ';', 'SET client_min_messages = warning',
	  "DROP TABLE IF EXISTS $table",
	  "CREATE UNLOGGED TABLE $table WITH (autovacuum_enabled = off) AS"
	  . " SELECT $load->{columns} FROM (SELECT 0::int8 g) number WITH NO DATA",
	  map { "CREATE $unique INDEX ${table}_$_ ON $table USING $_ $load->{index}" }
	  @methods;
	my @sessions = map {
		start_session(
			join ';',
			"LOAD 'fasthash'",
			'SET jit = off',
			'SET fasthash.batch_unique = on',
			"SET fasthash.accelerate_btree = $accelerate",
			$_ == 0 ? $setup : (),
			"SELECT pg_advisory_lock($_)")
	} 0 .. ($load->{loaders} // 1) - 1;
	my %totals;

	for my $me (0 .. $#sessions)
	{
		print { $sessions[$me]{in} } loader_script($load, $table, $me), "\\q\n";
	}
	for my $line (map { finish_session($_) } @sessions)
	{
		$totals{$1} += $2 if $line =~ /^(\w+)\|(\d+)$/;
	}
	return \%totals;
}

1;
