# The short tables of docs/benchmarks.md: the headline figures and the losses,
# each as a ratio to btree with its spread over the repeats.

package Bench::Summary;

use strict;
use warnings FATAL => 'all';

use Bench::Contenders qw(is_ours);
use Bench::Results;
use Bench::Tables;
use Exporter 'import';
use List::Util qw(any max min pairs uniq);

our @EXPORT = qw(hardware_table headline_table detail_tables close_table loss_table);

# Each is a section, a workload, a contender and perhaps a point.
#<<< one figure a line
my @headlines = (
	[ uuid => 'COPY', 'fasthash' ],
	[ uuid => 'INSERT ... SELECT', 'fasthash unbatched' ],
	[ uuid => 'lookup', 'fasthash' ],
	[ uuid => 'CREATE INDEX', 'fasthash' ],
	[ url => 'INSERT ... SELECT', 'fasthash' ],
	[ url => 'lookup', 'fasthash' ],
	[ ascending => 'ascending int8', 'fastbtree' ],
	[ ascending => 'random int8', 'fastbtree' ],
	[ clients => '10 random int8 rows an INSERT, 64 clients', 'fasthash' ],
	[ accelerated => 'random UUIDs', 'btree accelerated' ],
	[ accelerated => 'a foreign key', 'btree accelerated' ],
	[ accelerated => 'UUID, foreign key and timestamp', 'btree accelerated' ],
	[ unique => 'a table with four indexes', 'btree batch_unique' ],
	[ unique => 'a table with four indexes', 'btree rebuilt' ],
	[ unique => 'unique UUIDs', 'fasthash batch_unique' ],
	[ unique => 'unique URLs', 'fasthash batch_unique' ],
	[ unique => 'upsert with four indexes', 'mixed' ],
	[ unique => '10% more rows', 'btree batch_unique' ],
	[ unique => '10% more rows', 'btree rebuilt' ],
	[ sparse => 'into a large table, by rows a statement', 'btree accelerated', 20 ],
	[ sparse => 'into a large table, by rows a statement', 'btree accelerated', 20000 ],
	[ lookups => '= ANY, index scan, by keys', 'fasthash', 100000 ],
	[ lookups => '= ANY, bitmap scan, by keys', 'fasthash', 100000 ],
	[ lookups => 'one lookup, by dead entries', 'fasthash', 200000 ]);

# Further tables: a title, and for each line a section, workload, point, contender
# and metric.
my $rate = 'one-row inserts, by percent between checkpoints';
my $commits = 'one-row transactions, 8 clients';
my @details = (
	'Updates and upserts' => [
		(map { [ updates => $_, '', 'btree accelerated', 'ns_per_row' ] } 'a backfill', 'a backfill in transactions of 10,000 rows'),
		(map { [ updates => $_, '', 'btree batch_unique', 'ns_per_row' ] }
			'a backfill under an updated_at trigger', 'INSERT', 'WITH ... INSERT', 'MERGE', 'ON CONFLICT DO NOTHING'),
		(map { [ updates => 'eight rounds of updates', '', 'btree accelerated', $_ ] } qw(ns_per_row bytes_per_row)),
		[ overhead => 'one-row UPDATE', '', 'btree accelerated', 'instructions_per_row' ] ],
	'Small statements' => [
		(map { my ($statement, $transaction) = @$_;
			map { [ drivers => "$statement a statement, by rows a transaction", $transaction, $_, 'ns_per_row' ] } 'btree batch_scope', 'no index' }
			[ 500, 50_000 ], [ 20, 50_000 ], [ 1, 1000 ], [ 1, 100 ]),
		(map { [ overhead => $_, '', 'btree batch_scope', 'instructions_per_row' ] }
			'transactions of one row', 'transactions of ten rows', 'a transaction of one-row INSERTs'),
		(map { [ drivers => "a subscriber's first copy", '', 'btree batch_unique', $_ ] } qw(ns_per_row wal_per_row)) ],
	'Indexes larger than memory' => [
		(map { my ($work, $contender) = @$_;
			map { [ disk => "model: $work, by microseconds a read", $_, $contender, 'ns_per_row' ] } 100, 200, 1000 }
			[ 'COPY', 'btree batch_unique' ], [ '1,000 rows a statement', 'btree batch_unique' ],
			[ 'one row a statement, 1,000 a transaction', 'btree batch_scope' ],
			[ 'a backfill in chunks of 2,000', 'btree accelerated' ], [ 'upserts of 1,000 rows', 'btree batch_unique' ],
			[ 'one row a transaction', 'btree accelerated' ], [ '= ANY of 500 keys', 'fasthash' ]),
		[ disk => 'real disk, cold: 1,000 rows a statement', '', 'btree batch_unique', 'ns_per_row' ],
		[ disk => "in the kernel's cache: 1,000 rows a statement", '', 'btree batch_unique', 'ns_per_row' ],
		[ disk => "in the kernel's cache: one row a transaction", '', 'btree accelerated', 'ns_per_row' ] ],
	'An application' => [
		(map { [ application => 'orders, 8 clients', '', 'advised', $_ ] } qw(rows_per_second wal_per_row dirtied_per_100 bytes_per_row cpu_us)),
		(map { [ application => 'orders, rare checkpoints', '', 'advised', $_ ] } qw(rows_per_second wal_per_row dirtied_per_100)) ],
	'The write buffer' => [
		(map { (
			[ $_, $rate, 0.3, 'fasthash buffered', 'index_wal_per_row' ],
			[ $_, $rate, 0.3, 'fasthash buffered', 'dirtied_per_100' ],
			[ $_, 'lookup', '', 'fasthash buffered', 'ns_per_row' ],
			[ $_, 'size', '', 'fasthash buffered', 'bytes_per_row' ]) } qw(buffer buffer_large)),
		(map { (
			[ commits => $commits, '', $_, 'rows_per_second' ],
			[ commits => $commits, '', $_, 'p9999_us' ],
			[ commits => 'crash recovery', '', $_, 'ns_per_row' ],
			[ buffer_cost => 'one-row transactions, by clients', 64, $_, 'rows_per_second' ]) } 'fasthash buffered', 'fasthash') ]);

# Timed figures that are close to btree's: a section, workload, point and contender,
# and the workload of the section "instructions" that takes the same path.
my @close_ratios = (
	[ ascending => 'ascending int8', '', 'fastbtree', 'insert ascending int8' ],
	[ ascending => 'ascending int8', '', 'fastbtree unbatched', 'insert ascending int8' ],
	[ ascending => 'random int8', '', 'fastbtree unbatched', 'insert random uuid' ],
	[ ascending => 'lookup', '', 'fastbtree', 'lookup' ],
	[ clients => 'unique bigserial, by clients', 1, 'fastbtree', 'one-row INSERT' ],
	[ scaling => '1 an INSERT, growing, by clients', 1, 'fasthash', 'one-row INSERT' ],
	[ sparse => 'into a large table, by rows a statement', 20, 'btree accelerated', '20-row INSERT' ]);
#>>>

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

# A difference from btree of less than this share is not listed as a loss.
my $tolerance = 0.05;

# Given a run and a section, workload, point, contender and metric, return each
# repeat's ratio to btree.  A speed is better above 1, and all else below.
sub ratios
{
	my ($run, @key) = @_;

	return $measures{ $key[4] } eq 'speed'
	  ? $run->speedups('btree', @key)
	  : $run->ratios('btree', @key);
}

# The same, but return their median, with the extremes if those differ.
sub spread
{
	my ($run, @key) = @_;
	my @ratios = ratios($run, @key) or return '';
	my ($median, $low, $high) =
	  map { number($_) } Bench::Results::median(@ratios), min(@ratios), max(@ratios);

	return "${median}x (one run)" if @ratios == 1 && $measures{ $key[4] } eq 'speed';
	return $low eq $high ? "${median}x" : "${median}x ($low to $high)";
}

# The same for the speed of a workload, whichever way that was measured.
sub speed
{
	my ($run, @key) = @_;

	return spread($run, @key, 'ns_per_row') || spread($run, @key, 'rows_per_second');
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

# Return a table of the servers and machines, with the sections measured on each.
sub hardware_table
{
	my (@runs) = @_;
	my @rows;

	for my $run (@runs)
	{
		my %sections;

		for my $section ($run->sections)
		{
			my @facts =
			  map { $run->environment($section, $_) } qw(server processor cores);

			push @{ $sections{ join "\t", @facts } }, $section;
		}
		push @rows, [ $run->name, split(/\t/), join ', ', @{ $sections{$_} } ]
		  for sort keys %sections;
	}
	return table([ 'Run', 'Server', 'Processor', 'Cores', 'Sections' ], @rows);
}

# Return the speeds on every run, and WAL and size, which vary little, on the first.
sub headline_table
{
	my (@runs) = @_;
	my @rows;

	for my $headline (@headlines)
	{
		my ($section, $workload, $contender, $point) = (@$headline, '');
		my @key = ($section, $workload, $point, $contender);
		my @speeds = map { speed($_, @key) } @runs;

		next unless any { length } @speeds;
		push @rows,
		  [
			"$section: " . label($workload, $point),
			$contender, @speeds,
			map { spread($runs[0], @key, $_) } qw(wal_per_row bytes_per_row)
		  ];
	}
	return table([ 'Work', 'Index', (map { 'Speed, ' . $_->name } @runs), 'WAL', 'Size' ],
		@rows);
}

# Return a table with the ratios on every run of the figures with the given keys.
sub ratio_table
{
	my ($runs, @keys) = @_;

	return table(
		[ 'Work', 'Index', 'Of', map { $_->name } @$runs ],
		map {
			my @key = @$_;
			[
				"$key[0]: " . label(@key[ 1, 2 ]),
				$key[3],
				$measures{ $key[4] },
				map { spread($_, @key) } @$runs
			]
		} @keys);
}

# Return the further tables under their titles, without what was not measured.
sub detail_tables
{
	my (@runs) = @_;
	my $text = '';

	for my $detail (pairs @details)
	{
		my @keys = grep {
			my $key = $_;
			any { length spread($_, @$key) } @runs
		} @{ $detail->value };

		$text .= '### ' . $detail->key . "\n\n" . ratio_table(\@runs, @keys) if @keys;
	}
	return $text;
}

# Return the close ratios, each with btree's instructions over the contender's.
sub close_table
{
	my (@runs) = @_;
	my @rows;

	for my $ratio (@close_ratios)
	{
		my ($section, $workload, $point, $contender, $counted) = @$ratio;
		my @timed = ($section, $workload, $point, $contender);
		my @counted = (instructions => $counted, '', $contender, 'instructions_per_row');
		my @row = ("$section: " . label($workload, $point), $contender, $counted);

		for my $run (@runs)
		{
			my $saving = $run->speedup('btree', @counted);

			push @row, speed($run, @timed), $saving ? number($saving) . 'x' : '';
		}
		push @rows, \@row;
	}
	return table(
		[
			'Work', 'Index',
			'Counted as', map { ('Speed, ' . $_->name, 'By instructions') } @runs
		],
		@rows);
}

# Return every figure in which one of ours is worse than btree on some run.
sub loss_table
{
	my (@runs) = @_;
	my @losses;

	for my $run (@runs)
	{
		for my $section ($run->sections)
		{
			push @losses, map { join "\t", @$_ } grep { is_loss($run, @$_) }
			  map { [ $section, @$_{qw(workload point contender metric)} ] }
			  grep { $measures{ $_->{metric} } && is_ours($_->{contender}) }
			  $run->cells($section);
		}
	}
	return ratio_table(\@runs, map { [ split /\t/ ] } uniq @losses);
}

1;
