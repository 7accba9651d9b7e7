# The figures that the project aims for.  A benchmark run ends by printing whether
# it reached them, which shows a regression at a glance.

package Bench::Targets;

use strict;
use warnings FATAL => 'all';

use Bench::Tables;
use Exporter 'import';
use List::Util qw(max min);

our @EXPORT = qw(target_table);

# Each of these returns a function that takes a figure from a run's results,
# or nothing if it was not measured.  A case is [section, workload].  Where a
# workload has several points, the worst one counts.

sub speedup
{
	my ($case, $contender, $rival) = @_;
	my $metric = $case->[1] =~ /clients|bigserial/ ? 'rows_per_second' : 'ns_per_row';

	return sub {
		my ($results) = @_;
		min grep { defined }
		  map { $results->speedup($rival, @$case, $_, $contender, $metric) }
		  $results->points(@$case);
	};
}

# The contender's time over a rival's.
sub slowdown
{
	my ($case, $contender, $rival) = @_;

	return sub {
		my ($results) = @_;
		max grep { defined }
		  map { $results->speedup($contender, @$case, $_, $rival, 'ns_per_row') }
		  $results->points(@$case);
	};
}

sub largest
{
	my ($case, $contender, $metric) = @_;

	return sub {
		my ($results) = @_;
		max grep { defined }
		  map { $results->value(@$case, $_, $contender, $metric) }
		  $results->points(@$case);
	};
}

# The contender's metric over a rival's.
sub excess
{
	my ($case, $contender, $rival, $metric) = @_;

	return sub {
		my ($results) = @_;
		max map {
			my $point = $_;
			my ($ours, $theirs) =
			  map { $results->value(@$case, $point, $_, $metric) } $contender, $rival;
			$ours && $theirs ? $ours / $theirs : ()
		} $results->points(@$case);
	};
}

# The same for the worst of the sizes whose workload matches, of 100 pages or more.
sub worst_size
{
	my ($pattern) = @_;

	return sub {
		my ($results) = @_;
		max map {
			excess([ sizes => $_ ], 'btree accelerated', 'btree', 'pages')->($results)
		  }
		  grep { /$pattern/ && $results->value(sizes => $_, '', 'btree', 'pages') >= 100 }
		  map { $_->{workload} } $results->cells('sizes', contender => 'btree');
	};
}

# Return the targets of a load: its speed, WAL and, if given, size, over btree's.
sub load_targets
{
	my ($case, $contender, $speed, $wal, $size) = @_;
	my $title = "$contender, " . $case->[1] =~ s/, by .*//r;

	return (
		[ "$title: speed over btree", ">= $speed", speedup($case, $contender, 'btree') ],
		[
			"$title: WAL over btree",
			"<= $wal", excess($case, $contender, 'btree', 'wal_per_row')
		],
		$size
		? [
			"$title: size over btree",
			"<= $size", excess($case, $contender, 'btree', 'bytes_per_row')
		  ]
		: ());
}

# The ratio of a metric between two [point, contender] pairs of a case.  Points
# are given by their position.
sub ratio
{
	my ($case, $metric, @pairs) = @_;

	return sub {
		my ($results) = @_;
		my @points = $results->points(@$case);
		my ($over, $under) =
		  map { $results->value(@$case, $points[ $_->[0] ] // '', $_->[1], $metric) }
		  @pairs;
		$over && $under ? $over / $under : undef;
	};
}

# Return the write buffer's targets in a section, whose table has the given size.
sub buffer_targets
{
	my ($section, $size) = @_;
	my ($title, $ours) = ("write buffer, $size", 'fasthash buffered');
	my @inserts = ($section, 'one-row inserts, by percent between checkpoints', 0.3);
	my $saving = sub {
		my ($metric) = @_;
		sub { $_[0]->speedup('btree', @inserts, $ours, $metric) };
	};

	return (
		[ "$title: btree's index WAL over its", '>= 8', $saving->('index_wal_per_row') ],
		[
			"$title: btree's pages dirtied over its",
			'>= 12',
			$saving->('dirtied_per_100')
		],
		[
			"$title: lookup speed over btree",
			'>= 1.6',
			speedup([ $section, 'lookup' ], $ours, 'btree')
		],
		[
			"$title: bytes a row",
			'<= 17', largest([ $section, 'size' ], $ours, 'bytes_per_row')
		]);
}

my $load = [ uuid => 'INSERT ... SELECT' ];
my $copy = [ uuid => 'COPY' ];
my $lookup = [ uuid => 'lookup' ];
my $build = [ uuid => 'CREATE INDEX' ];
my $clients = [ clients => '10 random int8 rows an INSERT, 64 clients' ];
my $skew = [ repeated => 'half of the rows share a key' ];
my $urls = [ url => 'INSERT ... SELECT' ];
my $ascending = [ ascending => 'ascending int8' ];
my $random = [ ascending => 'random int8' ];
my $updates = [ churn => 'updates without VACUUM, by round' ];
my $singles = [ buffer_cost => 'one-row transactions, by clients' ];
my ($hash, $hash_rows) = ('fasthash', 'fasthash unbatched');
my ($btree, $btree_rows) = ('fastbtree', 'fastbtree unbatched');
my $fast = 'btree accelerated';

#<<< one target a line
my @targets = (
	[ 'fasthash, unbatched load: speed over btree', '>= 2', speedup($load, $hash_rows, 'btree') ],
	[ 'fasthash, unbatched load: speed over hash', '>= 1.35', speedup($load, $hash_rows, 'hash') ],
	[ 'fasthash, unbatched load: WAL bytes a row', '<= 85', largest($load, $hash_rows, 'index_wal_per_row') ],
	[ 'fasthash, unbatched load: metapage locks per 100 rows', '<= 2', largest($load, $hash_rows, 'metapage_locks') ],
	[ 'fasthash, INSERT ... SELECT: speed over btree', '>= 3.5', speedup($load, $hash, 'btree') ],
	[ 'fasthash, INSERT ... SELECT: speed over hash', '>= 2.2', speedup($load, $hash, 'hash') ],
	[ 'fasthash, INSERT ... SELECT: time over no index', '<= 1.25', slowdown($load, $hash, 'no index') ],
	[ 'fasthash, INSERT ... SELECT: WAL bytes a row', '<= 32', largest($load, $hash, 'index_wal_per_row') ],
	[ 'fasthash, COPY: speed over btree', '>= 3.5', speedup($copy, $hash, 'btree') ],
	[ 'fasthash, COPY: speed over hash', '>= 2.2', speedup($copy, $hash, 'hash') ],
	[ 'fasthash, COPY: time over no index', '<= 1.25', slowdown($copy, $hash, 'no index') ],
	[ 'fasthash, COPY: WAL bytes a row', '<= 32', largest($copy, $hash, 'index_wal_per_row') ],
	[ 'fasthash, lookups: speed over btree', '>= 1.6', speedup($lookup, $hash, 'btree') ],
	[ 'fasthash, lookups: speed over hash', '>= 1.25', speedup($lookup, $hash, 'hash') ],
	[ 'fasthash, lookups: index pages each', '<= 1.1', largest($lookup, $hash, 'pages_per_lookup') ],
	[ 'fasthash, lookups in a small cache: speed over hash', '>= 1.25', speedup([ large => 'random int8: lookup, small shared_buffers' ], $hash, 'hash') ],
	[ 'fasthash, CREATE INDEX: speed over btree', '>= 5', speedup($build, $hash, 'btree') ],
	[ 'fasthash, CREATE INDEX: speed over hash', '>= 5', speedup($build, $hash, 'hash') ],
	[ 'fasthash, 64 clients: speed over btree', '>= 1', speedup($clients, $hash, 'btree') ],
	[ 'fasthash, 64 clients: speed over hash', '>= 1.4', speedup($clients, $hash, 'hash') ],
	[ 'fasthash, 64 clients: speed over unbatched', '>= 1', speedup($clients, $hash, $hash_rows) ],
	[ 'fasthash, half one key, unbatched: speed over btree', '>= 1', speedup($skew, $hash_rows, 'btree') ],
	[ 'fasthash, half one key: time a row at 10 times the rows', '<= 1.25', ratio($skew, 'ns_per_row', [ -1, $hash_rows ], [ 0, $hash_rows ]) ],
	[ 'fasthash, VACUUM: speed over hash', '>= 1', speedup([ uuid => 'VACUUM after deleting 5%' ], $hash, 'hash') ],
	[ 'fasthash, bytes a row: built', '<= 16.5', largest($build, $hash, 'bytes_per_row') ],
	[ 'fasthash, bytes a row: most while growing', '<= 17', largest([ growth => 'random int8, by rows' ], $hash, 'bytes_per_row') ],
	[ 'fasthash, bytes a row: one key', '<= 7', largest([ repeated => 'all rows share a key' ], $hash, 'bytes_per_row') ],
	[ 'fasthash, pages for 100 rows', '<= 8', largest([ repeated => '100 rows' ], $hash, 'pages') ],
	[ 'fasthash, unbatched: memory at 10 times the inserts', '<= 1.1', ratio([ memory => 'insert, by rows' ], 'backend_kb', [ -1, $hash_rows ], [ 0, $hash_rows ]) ],
	[ 'fasthash, memory at 10 times the lookups', '<= 1.1', ratio([ memory => 'lookup, by rows' ], 'backend_kb', [ -1, $hash ], [ 0, $hash ]) ],
	[ 'fasthash, updates: size at round 20 over round 10', '<= 1.15', ratio($updates, 'bytes_per_row', [ -1, $hash ], [ 2, $hash ]) ],
	[ 'fasthash, updates: final size over btree', '<= 1', ratio($updates, 'bytes_per_row', [ -1, $hash ], [ -1, 'btree' ]) ],
	[ 'fasthash, refills: growth, distinct keys', '<= 1.2', ratio([ churn => 'refills with random uuid, by round' ], 'bytes_per_row', [ -1, $hash ], [ 0, $hash ]) ],
	[ 'fasthash, refills: growth, repeated keys', '<= 1.2', ratio([ churn => 'refills with ten keys, by round' ], 'bytes_per_row', [ -1, $hash ], [ 0, $hash ]) ],
	[ 'fasthash, unique URLs: insert speed over btree', '>= 2', speedup($urls, $hash, 'btree') ],
	[ 'fasthash, unique URLs: lookup speed over btree', '>= 1.6', speedup([ url => 'lookup' ], $hash, 'btree') ],
	[ 'fasthash, unique URLs: size over btree', '<= 0.2', ratio($urls, 'bytes_per_row', [ 0, $hash ], [ 0, 'btree' ]) ],
	[ 'fastbtree, ascending, unbatched: speed over btree', '>= 1.25', speedup($ascending, $btree_rows, 'btree') ],
	[ 'fastbtree, ascending: speed over btree', '>= 1.6', speedup($ascending, $btree, 'btree') ],
	[ 'fastbtree, ascending: time over no index', '<= 1.25', slowdown($ascending, $btree, 'no index') ],
	[ 'fastbtree, ascending: WAL bytes a row', '<= 30', largest($ascending, $btree, 'index_wal_per_row') ],
	[ 'fastbtree, bigserial, 1 to 16 clients: speed over btree', '>= 1', speedup([ clients => 'unique bigserial, by clients' ], $btree, 'btree') ],
	[ 'fastbtree, random keys, unbatched: speed over btree', '>= 0.95', speedup($random, $btree_rows, 'btree') ],
	[ 'fastbtree, random keys: size over btree', '<= 1.05', ratio($random, 'bytes_per_row', [ 0, $btree ], [ 0, 'btree' ]) ],
	[ 'fastbtree, lookups: speed over btree', '>= 0.95', speedup([ ascending => 'lookup' ], $btree, 'btree') ],
	[ 'fasthash, = ANY, index scan: time over btree', '<= 1.5', slowdown([ lookups => '= ANY, index scan, by keys' ], $hash, 'btree') ],
	[ 'fasthash, = ANY, bitmap scan: time over btree', '<= 1.5', slowdown([ lookups => '= ANY, bitmap scan, by keys' ], $hash, 'btree') ],
	[ 'fasthash, lookup behind dead entries: time over btree', '<= 2', slowdown([ lookups => 'one lookup, by dead entries' ], $hash, 'btree') ],
	load_targets([ accelerated => 'random UUIDs' ], $fast, 2.5, 0.7, 1.1),
	load_targets([ accelerated => 'a foreign key' ], $fast, 2.2, 0.7, 1.1),
	load_targets([ accelerated => 'UUID, foreign key and timestamp' ], $fast, 3, 0.6, 1.1),
	load_targets([ sparse => 'into a large table, by rows a statement' ], $fast, 1, 1.05),
	[ "$fast, drawn distributions: size over btree", '<= 1.15', worst_size(qr/^seed/) ],
	[ "$fast, 10 rows a value: size over btree", '<= 1.1', worst_size(qr/10 rows a value;/) ],
	[ "$fast, 10 rows a value, in turn: size over btree", '<= 1.1', worst_size(qr/10 rows a value, in turn/) ],
	[ "$fast, a trigger reads the index: speed over btree", '>= 1', speedup([ accelerated => 'a trigger reads the index, by rows between reads' ], $fast, 'btree') ],
	[ "$fast, four loaders: speed over btree", '>= 1', speedup([ accelerated => 'four loaders at once' ], $fast, 'btree') ],
	[ "$fast, one-row statements: WAL over btree", '<= 1.001', excess([ accelerated => 'one-row transactions' ], $fast, 'btree', 'wal_per_row') ],
	[ "$fast, one-row statements: instructions over btree", '<= 1.02', excess([ instructions => 'one-row INSERT' ], $fast, 'btree', 'instructions_per_row') ],
	load_targets([ unique => 'a table with four indexes' ], 'btree batch_unique', 3.5, 0.55),
	load_targets([ unique => 'unique UUIDs' ], 'fasthash batch_unique', 3.5, 0.5),
	load_targets([ unique => 'unique URLs' ], 'fasthash batch_unique', 3.5, 0.5),
	load_targets([ unique => 'upsert with four indexes' ], 'mixed', 1.7, 0.65),
	[ 'btree batch_unique, 10% more rows: speed over rebuilding', '>= 1.5', speedup([ unique => '10% more rows' ], 'btree batch_unique', 'btree rebuilt') ],
	buffer_targets(buffer => 'small table'),
	buffer_targets(buffer_large => 'large table'),
	[ 'write buffer, COPY: time over none', '<= 1.15', slowdown([ buffer_cost => 'COPY' ], 'fasthash buffered', $hash) ],
	[ 'write buffer, unique load: time over none', '<= 1.15', slowdown([ buffer_cost => 'INSERT ... SELECT, unique' ], 'fasthash buffered', $hash) ],
	[ 'write buffer, small index, 1 client: time over none', '<= 1.15', ratio($singles, 'rows_per_second', [ 0, $hash ], [ 0, 'fasthash buffered' ]) ],
	[ 'write buffer, small index, 64 clients: time over none', '<= 1.15', ratio($singles, 'rows_per_second', [ -1, $hash ], [ -1, 'fasthash buffered' ]) ],
	load_targets([ application => 'orders, 8 clients' ], 'advised', 1, 0.5));
#>>>

sub verdict
{
	my ($target, $value) = @_;
	my ($operator, $limit) = split ' ', $target;

	return '' unless defined $value;
	my $reached = $operator eq '>=' ? $value >= $limit : $value <= $limit;
	return number($value) . ($reached ? '' : ' (missed)');
}

# Return a table of the targets that were measured, with a column for each run.
sub target_table
{
	my (@runs) = @_;
	my @rows;

	for my $row (@targets)
	{
		my ($title, $target, $figure) = @$row;
		my @verdicts = map { verdict($target, scalar $figure->($_)) } @runs;

		push @rows, [ $title, $target, @verdicts ] if grep { length } @verdicts;
	}
	return @rows ? table([ 'Figure', 'Target', map { $_->name } @runs ], @rows) : '';
}

1;
