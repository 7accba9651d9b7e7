#!/usr/bin/perl
#
# What "make demo" shows: a load, a backfill and a slow disk, each with plain
# btrees and with the extension's settings.  Start it through scripts/demo.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib "$FindBin::Bin/lib";

use Bench::Contenders;
use Bench::Disk;
use Bench::Loads;
use Bench::Measure;
use Bench::Pipeline;
use Bench::Server;
use IO::Handle;

my $size = 500_000;
my $columns = four_indexes($size);

# Die unless amcheck finds every row in every index, and return a digest of the rows.
sub check_table
{
	my $checked = sql(<<~'SQL');
		SELECT count(bt_index_check(indexrelid, true)) FROM pg_index
		WHERE indrelid = 'loaded'::regclass
		SQL

	$checked == @$columns or die "amcheck has seen $checked indexes\n";
	return sql(
		"SELECT count(*) || ' ' || sum(hash_record_extended(loaded, 0)) FROM loaded");
}

# Call a function for our contender and for plain btrees, and print both times.  It
# returns the metrics of its work on $rows rows, and as "digest" that of check_table().
sub show
{
	my ($title, $ours, $rows, $measure) = @_;
	my %results;

	print "\n$title\n", map { "    SET $_;\n" } settings_of($ours);
	for my $contender ($ours, 'btree')
	{
		$results{$contender} = { $measure->($contender) };
		printf "  %-20s %6.2f s\n",
		  $contender eq $ours ? 'with these settings' : 'plain btrees',
		  $results{$contender}{ns_per_row} * $rows / 1e9;
	}
	$results{$ours}{digest} eq $results{btree}{digest}
	  or die "the two tables have different rows\n";
	printf
	  "  %.1f times as fast. The rows are the same, and amcheck finds them in every index.\n",
	  $results{btree}{ns_per_row} / $results{$ours}{ns_per_row};
}

die "run this through scripts/demo\n" unless $ENV{PGDATA};
STDOUT->autoflush;
reconnect();
sql('CREATE SCHEMA bench', 'CREATE EXTENSION amcheck', 'CREATE EXTENSION pg_prewarm');
print
  "\nThe table has four ordinary btrees: two are unique, and three have random keys.\n";

show(
	'1. A load: COPY of 500,000 rows',
	'btree batch_unique',
	$size, sub { (measure_copies($_[0], $columns, $size), digest => check_table()) });

# The rest write to copies of the table that plain btrees have left.
sql('ALTER TABLE loaded ADD added int8', 'VACUUM (FREEZE, ANALYZE) loaded');

sub backfill
{
	my ($contender) = @_;

	return (
		measure_insert(
			$contender, 'UPDATE loaded SET added = k2',
			$size, batch_entries => 3.5),
		digest => check_table());
}

show(
	'2. A backfill: one UPDATE fills a new column in all of them',
	'btree accelerated',
	$size, sub { on_copy($_[0], $columns, \&backfill, "SELECT pg_prewarm('loaded')") });

sub insert_slowly
{
	my ($contender) = @_;

	restart_on_slow_disk(small_memory());
	my %result = measure_pipeline(
		$contender, $columns, $size + 1, $size + 5000,
		statement => 1000,
		transaction => 1000,
		required => { prefetches => 0.1 });
	restart();
	return (%result, digest => check_table());
}

show(
	"3. A slow disk: five INSERTs of 1,000 rows, with indexes of 5.5 times shared_buffers\n"
	  . '   The disk is a model: a read takes 200 microseconds, and 16 can be in flight.',
	'btree batch_unique',
	5000,
	sub { on_copy($_[0], $columns, \&insert_slowly) });

print
  "\nEach time is of a single run. docs/benchmarks.md has repeated ones, and the losses.\n";
