# The tables of docs/benchmarks.md.  Most figures are ratios to btree, with their
# spread over the repeats.
#
# A figure's key is its section, workload, point, contender and metric.

package Bench::Summary;

use strict;
use warnings FATAL => 'all';

use Bench::Contenders qw(is_ours);
use Bench::Results;
use Bench::Tables;
use Exporter 'import';
use FindBin;
use List::Util qw(any max min pairs sum uniq);

our @EXPORT = qw(summary_tables);

my %measures = (
	ns_per_row => 'speed',
	rows_per_second => 'speed',
	instructions_per_row => 'instructions',
	wal_per_row => 'WAL',
	index_wal_per_row => 'index WAL',
	dirtied_per_100 => 'pages dirtied',
	cpu_us => 'CPU',
	p9999_us => '99.99th percentile',
	bytes_per_row => 'size');

# A difference from btree of less than this share is not a loss.
my $tolerance = 0.05;

my $rate = 'one-row inserts, by percent between checkpoints';
my $foreign_key = 'foreign key to a bigserial, 1% more after a checkpoint';

# The chosen figures of three tables.  Each is a title, and then a key whose last
# part may be several metrics.
#<<< one line of a table a line
my @other_gains = (
	[ "A subscriber's first copy, with four btrees", subscriber => "a subscriber's first copy", '', 'btree batch_unique', 'ns_per_row' ],
	[ 'A load of unique URLs', url => 'INSERT ... SELECT', '', 'fasthash', qw(ns_per_row bytes_per_row) ],
	[ 'Looking them up', url => 'lookup', '', 'fasthash', 'ns_per_row' ],
	(map { my $kind = $_; map { [ "A load of $kind", ascending => $kind, '', $_, 'ns_per_row' ] } 'fastbtree', 'fastbtree unbatched' } 'random int8', 'ascending int8'));
my @buffer = (
	[ 'One-row inserts, 0.3% between checkpoints', buffer => $rate, 0.3, 'fasthash buffered', qw(index_wal_per_row dirtied_per_100) ],
	(map { [ 'Lookups', buffer => 'lookup', '', $_, 'ns_per_row' ] } 'fasthash buffered', 'fasthash'),
	(map { [ 'A load that is not batched', buffer_cost => 'INSERT ... SELECT, unique', '', $_, qw(ns_per_row wal_per_row) ] } 'fasthash buffered', 'fasthash'),
	(map { [ '64 clients on a small index', buffer_cost => 'one-row transactions, by clients', 64, $_, 'rows_per_second' ] } 'fasthash buffered', 'fasthash'));
my @losses = (
	(map { [ "`= ANY` of 100,000 keys, $_ scan", lookups => "= ANY, $_ scan, by keys", 100_000, 'fasthash', 'ns_per_row' ] } qw(index bitmap)),
	(map { [ 'Arrays for two columns, of ' . s/^1/1,/r . ' values each', lookups => 'a product of two arrays, by values in each', $_, 'fasthash', 'ns_per_row' ] } 32, 1025),
	(map { [ "Reading the 5,000 rows of a key, $_", duplicates => "$_, reading all rows, by rows a key", 5000, 'fasthash', 'ns_per_row' ] } qw(scattered together)),
	(map { [ 'A foreign key to a `bigserial`, just after a checkpoint', duplicates => $foreign_key, '', $_, 'wal_per_row' ] } 'fasthash', 'fasthash unbatched'),
	[ 'One-row inserts by 256 clients', scaling => '1 an INSERT, growing, by clients', 256, 'fasthash', 'rows_per_second' ],
	[ 'One-row inserts into 1,000 partitions', partitions => 'insert', '', 'fasthash', 'wal_per_row' ],
	[ 'Replaying those after a crash', partitions => 'crash recovery', '', 'fasthash', 'ns_per_row' ],
	[ 'Temporary duplicates of a deferred key, 200 of each', deferred => 'temporary duplicates, by rows a key', 200, 'fasthash', 'ns_per_row' ],
	[ 'A one-row `UPDATE`', overhead => 'one-row UPDATE', '', 'btree batch_scope', 'instructions_per_row' ],
	(map { [ "Transactions of $_", overhead => "transactions of $_", '', 'btree batch_scope', 'instructions_per_row' ] } 'one row', 'ten rows', 'one INSERT of twenty rows'));
#>>>

# The runs that are being summarized, and the keys of the figures that a table has shown.
my (@runs, %shown);

sub current_version
{
	my $path = "$FindBin::Bin/../fasthash.control";

	open my $file, '<', $path or die "could not read $path: $!\n";
	return (map { /^default_version = '(.*)'/ } <$file>)[0];
}

# Return what a figure of the section must say if an earlier release gave it.
sub age
{
	my ($run, $section) = @_;
	my $version = $run->environment($section, 'version');

	return $version eq current_version() ? '' : ", in $version";
}

# Return each repeat's ratio to btree.  A speed is better above 1, and all else below.
sub ratios
{
	my ($run, @key) = @_;

	return $measures{ $key[4] } eq 'speed'
	  ? $run->speedups('btree', @key)
	  : $run->ratios('btree', @key);
}

# The same, but return their median, or ''.
sub ratio
{
	my ($run, @key) = @_;
	my @ratios = ratios($run, @key) or return '';

	$shown{"@key"} = 1;
	return number(Bench::Results::median(@ratios)) . 'x';
}

# The same with the extremes, if those differ.
sub spread
{
	my ($run, @key) = @_;
	my @ratios = ratios($run, @key) or return '';
	my ($low, $high) = map { number($_) } min(@ratios), max(@ratios);
	my $range =
		@ratios == 1 && $measures{ $key[4] } eq 'speed' ? ' (one run)'
	  : $low eq $high ? ''
	  : " ($low to $high)";

	return ratio($run, @key) . $range . age($run, $key[0]);
}

# Return the time a row of the fastest repeat.  Other work on the machine only adds
# time, and would swamp the difference between two medians.
sub microseconds
{
	my ($run, $section, $workload, $contender) = @_;

	return min($run->samples($section, $workload, '', $contender, 'ns_per_row')) / 1000;
}

# Return a table, or if it has no rows the command that gives them.
sub measured
{
	my ($section, $heading, @rows) = @_;

	return table($heading, @rows) if @rows;
	return "This release has not been measured yet: run `make bench BENCH=$section`.\n\n";
}

# Return the workload, point and contender of each line that a section has for a metric.
sub lines
{
	my ($section, $metric) = @_;

	return map { [ split /\t/, $_, 3 ] } uniq
	  map { join "\t", @$_{qw(workload point contender)} }
	  grep { $_->{contender} !~ /^(btree|no index)$/ }
	  map { $_->cells($section, metric => $metric) } @runs;
}

# Return all speeds of a section, each beside that of the table with no index.
sub speed_table
{
	my ($section) = @_;
	my @rows;

	for my $line (lines($section, 'ns_per_row'))
	{
		my ($workload, $point, $contender) = @$line;
		my @case = ($section, $workload, $point);
		my ($wal) =
		  grep { length } map { ratio($_, @case, $contender, 'wal_per_row') } @runs;

		push @rows, [
			$workload,
			$contender,
			(   map {
					(   spread($_, @case, $contender, 'ns_per_row'),
						ratio($_, @case, 'no index', 'ns_per_row'))
				} @runs),
			$wal // ''
		];
	}
	return measured(
		$section,
		[
			'Work', 'Contender', (map { ('Speed, ' . $_->name, 'No index') } @runs),
			'WAL'
		],
		@rows);
}

# Return the time a row at each step of the typical table, and where it goes.
sub typical_table
{
	my @rows;

	for my $run (@runs)
	{
		for my $cell (
			$run->cells(
				'typical',
				contender => 'btree batch_unique',
				metric => 'ns_per_row'))
		{
			my ($step, $ours) = @$cell{qw(workload contender)};
			my ($bare, @times) =
			  map { microseconds($run, typical => $step, $_) } 'no index', 'btree', $ours;
			my $added = $bare - microseconds($run, typical => 'four btrees', 'no index');
			my @case = (typical => $step, '', $ours);

			push @rows,
			  [
				$run->name,
				$step,
				(map { sprintf('%.1f', $_) =~ s/^-0\.0/0.0/r } $bare, $added, @times),
				spread($run, @case, 'ns_per_row'),
				ratio($run, typical => $step, '', 'no index', 'ns_per_row'),
				sprintf('%.0f of 4', $run->value(@case, 'batched_per_row'))
			  ];
		}
	}
	return measured(
		'typical',
		[
			'Server',
			'The table has',
			'No btrees',
			'Of which the step',
			'Plain btrees',
			'With the settings',
			'Speed',
			'With no btrees',
			'Batched'
		],
		@rows);
}

# Return the bytes a row of each index on UUIDs, which do not depend on the server.
sub uuid_size_table
{
	my ($run) = grep { $_->cells('uuid') } @runs;
	my @indexes = qw(btree hash fasthash);
	my @rows = map {
		my $workload = $_;
		[
			"After `$workload`",
			map { defined $_ ? number($_) : '' }
			  map { scalar $run->value(uuid => $workload, '', $_, 'bytes_per_row') }
			  @indexes
		]
	} $run ? ('COPY', 'CREATE INDEX') : ();

	return @rows ? table([ 'Bytes a row', @indexes ], @rows) : '';
}

# Return a table of the ratios of the given figures, in the form of @losses.
sub ratio_table
{
	my (@figures) = @_;
	my @rows;

	for my $figure (@figures)
	{
		my ($title, @case) = @$figure[ 0 .. 4 ];

		for my $metric (@$figure[ 5 .. $#$figure ])
		{
			my @cells = map { spread($_, @case, $metric) } @runs;

			push @rows, [ $title, $case[3], $measures{$metric}, @cells ]
			  if any { length } @cells;
		}
	}
	return measured(sprintf('"%s"', join ' ', uniq map { $_->[1] } @figures),
		[ 'Work', 'Contender', 'Of', map { $_->name } @runs ], @rows);
}

sub application_table
{
	my @metrics = qw(rows_per_second wal_per_row bytes_per_row);
	my @figures = map { [ label(@$_[ 0, 1 ]), application => @$_, @metrics ] }
	  lines('application', 'rows_per_second');

	return @figures ? ratio_table(@figures) : measured('application');
}

# Return the sizes on repeated keys, which do not depend on the server.
sub repeated_table
{
	my ($run) = grep { $_->cells('duplicates') } @runs or return measured('duplicates');
	my @points = $run->points(duplicates => 'int8 scattered, built, by rows a key');
	my @rows = map {
		my $workload = "int8 $_, by rows a key";
		[
			ucfirst,
			map { spread($run, duplicates => $workload, $_, 'fasthash', 'bytes_per_row') }
			  @points
		]
	} map { ("$_, built", "$_, row by row") } qw(scattered together);

	return table([ 'Rows a key', map { s/(?<=\d)(?=\d{3}$)/,/r } @points ], @rows);
}

# Return an accelerated btree's size over a plain one's, for loads of 100 pages or more.
sub size_table
{
	my @groups = (
		'Drawn distributions of keys' => qr/^seed/,
		'Chosen to be hard' => qr/^(?!seed)/);
	my @rows;

	for my $run (grep { $_->cells('sizes') } @runs)
	{
		my @loads = grep { $run->value(sizes => $_, '', 'btree', 'pages') >= 100 }
		  map { $_->{workload} } $run->cells('sizes', contender => 'btree');

		for my $group (pairs @groups)
		{
			my @ratios =
			  map { $run->ratios('btree', sizes => $_, '', 'btree accelerated', 'pages') }
			  grep { $_ =~ $group->value } @loads
			  or next;

			push @rows,
			  [
				$run->name, $group->key,
				scalar @ratios,
				map { number($_) . 'x' . age($run, 'sizes') } sum(@ratios) / @ratios,
				max(@ratios)
			  ];
		}
	}
	return measured('sizes', [ 'Server', 'Loads', 'Number', 'Mean size', 'Largest' ],
		@rows);
}

sub is_loss
{
	my ($run, @key) = @_;
	my @ratios = ratios($run, @key) or return 0;
	my $median = Bench::Results::median(@ratios);

	return $measures{ $key[4] } eq 'speed'
	  ? $median < 1 - $tolerance
	  : $median > 1 + $tolerance;
}

# Return the known losses, and then any other that no table has shown.
sub loss_table
{
	my %known = map { ("@$_[1 .. 5]" => 1) } @losses;
	my @others;

	for my $run (@runs)
	{
		for my $section ($run->sections)
		{
			push @others, map { [ "$section: " . label(@$_[ 1, 2 ]), @$_ ] }
			  grep { !$shown{"@$_"} && is_loss($run, @$_) && !$known{"@$_"}++ }
			  map { [ $section, @$_{qw(workload point contender metric)} ] }
			  grep { $measures{ $_->{metric} } && is_ours($_->{contender}) }
			  $run->cells($section);
		}
	}
	return ratio_table(@losses, @others);
}

# Return the servers, machines and releases, with the sections measured on each.
sub hardware_table
{
	my @rows;

	for my $run (@runs)
	{
		my %sections;

		for my $section ($run->sections)
		{
			my @facts =
			  map { $run->environment($section, $_) } qw(server processor cores version);

			$facts[0] =~ s/ .*//;
			push @{ $sections{ join "\t", @facts } }, $section;
		}
		push @rows, [ split(/\t/), join ', ', @{ $sections{$_} } ]
		  for reverse sort keys %sections;
	}
	return table([ 'Server', 'Processor', 'Cores', 'fasthash', 'Sections' ], @rows);
}

# Return name => table for the given runs.
sub summary_tables
{
	@runs = @_;
	%shown = ();

	# The losses come last, since they leave out what the others have shown.
	return (
		writes => speed_table('writes'),
		typical => typical_table(),
		disk => speed_table('disk'),
		uuid => speed_table('uuid') . uuid_size_table(),
		application => application_table(),
		others => ratio_table(@other_gains),
		buffer => ratio_table(@buffer),
		repeated => repeated_table(),
		sizes => size_table(),
		hardware => hardware_table(),
		losses => loss_table());
}

1;
