# Indexes of more than five times shared_buffers: on a model of a slow disk, on
# the real one with the kernel's cache dropped, and in that cache.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Loads;
use Bench::Measure;
use Bench::Pipeline;
use Bench::Run;
use Bench::Server;
use Cwd qw(abs_path);
use List::Util qw(max);

my $size = rows(1 / 2);
my $columns = four_indexes($size);

# Few connections leave each enough buffers for the server's own reading ahead.
my @server = ('max_connections=10');

# All contenders take turns on one table, whose random indexes are as full as inserts leave them.
create_loaded('btree', $columns);
with_settings([ settings_of('btree batch_unique') ],
	sub { sql(copy_statement($columns, 1, $size)) });
sql('ALTER TABLE loaded ADD added int8', 'VACUUM (FREEZE, ANALYZE) loaded');

for my $contender (qw(btree fasthash))
{
	sql('CREATE TABLE ' . table_of($contender) . ' AS SELECT k1 AS k, k0 FROM loaded');
	create_index($contender);
	sql('VACUUM (FREEZE, ANALYZE) ' . table_of($contender));
}

# 18 would otherwise leave some reads to other processes, which the model does not connect.
push @server, 'io_method=sync' if sql("SELECT current_setting('io_method', true)");
my $pages = sql("SELECT pg_indexes_size('loaded') / 8192");
my $hash_pages = index_size('fasthash') / 8192;
my ($inserted, $updated, $looked_up) = ($size, 0, 0);

# Measure $rows further rows, given the options of measure_pipeline().
sub measure_inserts
{
	my ($contender, $rows, %options) = @_;

	$inserted += $rows;
	return measure_pipeline($contender, $columns, $inserted - $rows + 1, $inserted,
		%options);
}

sub measure_copy
{
	my ($contender, $rows) = @_;
	my $copy = copy_statement($columns, $inserted + 1, $inserted + $rows) =~
	  s/loaded/loaded (k0, k1, k2, k3)/r;

	$inserted += $rows;
	return measure_insert($contender, $copy, $rows, prefetches => 0.1);
}

sub measure_backfill
{
	my ($contender, $rows) = @_;
	my @updates;

	for (my $end = $updated + $rows; $updated < $end; $updated += 2000)
	{
		push @updates,
		  "UPDATE loaded SET added = k2 WHERE k0 > $updated AND k0 <= $updated + 2000";
	}
	return measure_insert($contender, \@updates, $rows, prefetches => 0.1);
}

sub measure_any
{
	my ($contender, $rows) = @_;
	my @queries = map {
		my $keys = join ',',
		  sql_list(
			"SELECT md5((i * 2654435761 % $size + 1)::text) FROM generate_series($looked_up + 1::int8, $looked_up + 500) AS i"
		  );

		$looked_up += 500;
		'SELECT count(k0) FROM ' . table_of($contender) . " WHERE k = ANY ('{$keys}')"
	} 1 .. $rows / 500;

	check_plan($queries[0], index_of($contender));
	my ($ns, $found) = timed(@queries);
	$found == 500 or die "$contender found $found rows\n";
	return (ns_per_row => $ns / $rows);
}

# Each is a name, our contender and a function of a contender and a number of rows.
my %announced = (required => { prefetches => 0.1 });
my @writes = (
	[ 'COPY', 'btree batch_unique', \&measure_copy ],
	[
		'1,000 rows a statement',
		'btree batch_unique',
		sub { measure_inserts(@_, statement => 1000, transaction => 1000, %announced) }
	],
	[
		'one row a statement, 1,000 a transaction',
		'btree batch_scope',
		sub { measure_inserts(@_, statement => 1, transaction => 1000, %announced) }
	],
	[ 'a backfill in chunks of 2,000', 'btree accelerated', \&measure_backfill ],
	[
		'upserts of 1,000 rows',
		'btree batch_unique',
		sub {
			measure_inserts(
				@_,
				statement => 1000,
				transaction => 1000,
				suffix => 'ON CONFLICT (k1) DO NOTHING',
				%announced);
		}
	],
	[
		'one row a transaction',
		'btree accelerated',
		sub { measure_inserts(@_, statement => 1, transaction => 1, %announced) }
	]);

system(qw(cc -O2 -shared -fPIC -o log/slow_disk.so bench/slow_disk.c -ldl)) == 0
  or die "could not build the model of a disk\n";

for my $latency (200, 100, 1000)
{
	local $ENV{LD_PRELOAD} = abs_path('log/slow_disk.so');
	local $ENV{SLOW_DISK_MICROSECONDS} = $latency;
	my $rows = $latency < 1000 ? 4000 : 2000;

	restart(@server, 'shared_buffers=' . max(16, int($pages / 5.5)));

	# Fill the buffers, as they are in a server that has been running.
	measure_inserts('btree batch_unique', 10_000, statement => 1000, transaction => 1000);
	for my $write (@writes)
	{
		my ($name, $ours, $measure) = @$write;

		compare(
			"model: $name, by microseconds a read", [ 'btree', $ours ],
			sub { $measure->($_[0], $rows) },
			point => $latency,
			repeats => $latency == 200 ? 3 : 1);
	}

	restart(@server, 'shared_buffers=' . max(16, int($hash_pages / 5.5)));
	compare(
		'model: = ANY of 500 keys, by microseconds a read', [qw(btree fasthash)],
		sub { measure_any($_[0], $rows / 2) },
		point => $latency,
		repeats => $latency == 200 ? 3 : 1);
}

# Have the kernel forget the database's files.  dd asks with POSIX_FADV_DONTNEED.
sub drop_cache
{
	my @files = sql_list(<<~'SQL');
		SELECT pg_relation_filepath(oid) FROM pg_class WHERE relname LIKE 'loaded%'
		SQL

	sync_cluster();
	for my $file (@files)
	{
		system(qw(dd iflag=nocache count=0 status=none), "if=$ENV{PGDATA}/$file") == 0
		  or die "could not drop $file from the kernel's cache\n";
	}
}

restart('max_connections=10', 'shared_buffers=' . max(16, int($pages / 5.5)));
my @btrees = ('btree', 'btree batch_unique');
my %large = (statement => 1000, transaction => 1000);

compare(
	'real disk, cold: 1,000 rows a statement',
	\@btrees,
	sub { drop_cache(); measure_inserts($_[0], 3000, %large) },
	repeats => 7);

sql("CREATE EXTENSION pg_prewarm",
	"SELECT pg_prewarm(oid, 'read') FROM pg_class WHERE relname LIKE 'loaded%'");
compare(
	"in the kernel's cache: 1,000 rows a statement",
	\@btrees,
	sub { measure_inserts($_[0], 20_000, %large) },
	repeats => 5);
compare(
	"in the kernel's cache: one row a transaction",
	[ 'btree', 'btree accelerated' ],
	sub { measure_inserts($_[0], 10_000, statement => 1, transaction => 1) },
	repeats => 9);
restart();
