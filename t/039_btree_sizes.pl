# However keys arrive, a batched btree has the contents of a plain one, passes
# amcheck, and is not much larger.
#
# FASTHASH_TEST_SEED chooses other loads, and FASTHASH_TEST_ROUNDS their number.
# Each round draws from a seed of its own, which the tests' names give.

use strict;
use warnings FATAL => 'all';

use Distributions;
use Faults;
use List::Util qw(sum);
use PostgreSQL::Test::Utils;
use Test::More;

my $seed = $ENV{FASTHASH_TEST_SEED} // 1;
my $rounds = $ENV{FASTHASH_TEST_ROUNDS} // 4;

my $node = new_primary('main', 'session_preload_libraries = fasthash', 'jit = off');
$node->safe_psql('postgres', 'CREATE EXTENSION amcheck');
local @ENV{qw(PGHOST PGPORT PGDATABASE)} = ($node->host, $node->port, 'postgres');

# Return a query for a checksum of a table's keys, in the order of its index.
sub contents_of
{
	my ($table, $load) = @_;
	my ($keys) = $load->{index} =~ /^\((.*?)\)/;

	return "SELECT sum(hash_record_extended(key, n)) FROM"
	  . " (SELECT ROW($keys) AS key, row_number() OVER (ORDER BY $keys) n FROM $table) s";
}

# Run a load into a plain btree and into one of ours, and compare them.  The
# limit on the size holds if the plain index has at least $min_pages.
sub compare
{
	my ($load, $method, $name, $min_pages) = @_;
	my $verify =
	  $method eq 'btree'
	  ? "bt_index_parent_check('ours_btree', true)"
	  : "fastbtree_verify('ours_fastbtree', true)";

	$name = "$name, $method: " . describe_load($load);
	run_load($load, 'plain', 'off', 'btree')->{batch_entries} == 0
	  or die "the plain load was batched\n";
	cmp_ok(
		run_load($load, 'ours', $method eq 'btree' ? 'on' : 'off', $method)
		  ->{batch_entries},
		'>',
		$load->{rows} / 3,
		"$name: batched");

	my ($same, $plain, $ours) = split /\|/, $node->safe_psql(
		'postgres', qq{
		SET enable_sort = off;
		SELECT (@{[ contents_of('plain', $load) ]}) = (@{[ contents_of('ours', $load) ]}),
			pg_relation_size('plain_btree') / 8192, pg_relation_size('ours_$method') / 8192
		FROM $verify});

	is($same, 't', "$name: contents");
	cmp_ok(
		$ours, '<=',
		$plain * ($load->{limit} // 1.15),
		"$name: $ours pages against $plain") if $plain >= $min_pages;
	return;
}

my @methods = qw(btree fastbtree);
my $turn = 0;

compare($_, $methods[ $turn++ % 2 ], 'known', 0) for known_loads();
for my $number ($seed .. $seed + $rounds - 1)
{
	srand $number;
	compare(draw_load(), $methods[ $number % 2 ], "seed $number", 100);
}

# Scattered keys have no growing end, so other loaders do not cut their batches short.
my %scattered = (
	columns => "repeat(md5(g::text), 5) a",
	index => '(a)',
	rows => 8000,
	statement => 2000,
	loaders => 4,
	turn => 100);

cmp_ok(run_load(\%scattered, 'ours', 'on', 'btree')->{batch_flushes},
	'<', 40, 'four loaders of scattered keys flush seldom');

# Load a table eight times without VACUUM, and return the pages of its index.
sub reload
{
	my ($batched, $index, $hash_seed) = @_;
	my $round =
	  'DELETE FROM t; INSERT INTO t SELECT g, g % 50 FROM generate_series(1, 8000) g;';

	return $node->safe_psql(
		'postgres', qq{
		SET fasthash.accelerate_btree = $batched;
		SET fasthash.batch_unique = $batched;
		SET fasthash.debug_seed = $hash_seed;
		CREATE TEMP TABLE t (k int, v int);
		CREATE $index;
		@{[ $round x 8 ]}
		SELECT pg_relation_size('i') / 8192});
}

# A fasthash decides by samples whether to grow, so it gets several tries.
for my $case ([ 'INDEX i ON t (v)', 1 ],
	[ 'UNIQUE INDEX i ON t USING fasthash (k)', 1, 4, 6 ])
{
	my ($index, @hash_seeds) = @$case;
	my $plain = sum map { reload('off', $index, $_) } @hash_seeds;
	my $ours = sum map { reload('on', $index, $_) } @hash_seeds;

	cmp_ok(
		$ours, '<=',
		$plain * 1.1,
		"reloading without VACUUM, $index: $ours pages against $plain");
}

done_testing();
