# A table of ten times the standard size, inside shared_buffers and far beyond.
#
# Loading it once for each contender would take longer than all other sections
# together, so they take turns to index one table and add rows to it.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Measure;
use Bench::Run;
use Bench::Server;

my $rows = rows(10);
my ($inserts, $lookups) = (rows(1 / 8), rows(1 / 20));

# About a fifth of the smallest index.
my $small_buffers = 128 + int($rows / 2500);

# Measure an insert, and take its rows back.
sub measure_addition
{
	my ($contender, $kind, $first, $count) = @_;
	my $keys = key_table($kind, $first, $first + $count - 1);

	sql('BEGIN');
	my %result =
	  measure_insert($contender, "INSERT INTO large SELECT k FROM $keys", $count);
	sql('ROLLBACK');
	return %result;
}

# Index the table, and measure lookups and inserts in both sizes of cache.
sub take_turn
{
	my ($contender, $kind) = @_;
	my $indexed = method_of($contender) ne 'none';
	my $probes = probe_table($kind, $rows, $lookups);
	my $index = index_of($contender);
	my $next = $rows + 1;

	record("$kind: CREATE INDEX",
		'', $contender, measure_build($contender, 'large', $rows))
	  if $indexed;
	for my $cache ('cached', 'small shared_buffers')
	{
		if ($cache eq 'cached')
		{
			sql("SELECT pg_prewarm('large'), pg_prewarm(to_regclass('$index'))")
			  if $indexed;
		}
		else
		{
			restart("shared_buffers=$small_buffers");
		}
		record("$kind: lookup, $cache",
			'', $contender,
			measure_lookups($contender, $probes, $lookups, table => 'large'))
		  if $indexed;
		record("$kind: insert, $cache",
			'', $contender, measure_addition($contender, $kind, $next, $inserts));
		$next += $inserts;
	}
	sql("DROP INDEX IF EXISTS $index", 'VACUUM large');
	restart();
	sql("SELECT pg_prewarm('large')");
	return;
}

sub compare_on
{
	my ($kind, @indexes) = @_;

	sql('DROP TABLE IF EXISTS large',
		'CREATE TABLE large AS ' . key_query($kind, 1, $rows),
		'VACUUM (ANALYZE) large',
		"SELECT pg_prewarm('large')");
	compare(
		$kind,
		[ 'no index', @indexes ],
		sub { take_turn($_[0], $kind) },
		repeats => 1);
}

sql('CREATE EXTENSION pg_prewarm');
compare_on('random int8', qw(btree hash fasthash));
compare_on('ascending int8', qw(btree fastbtree));
