# Batched updates bloat an index no more than row by row, and do not try to delete
# versions where none can go.  An upsert of new rows descends once for each.

use strict;
use warnings FATAL => 'all';

use Faults;
use Test::More;

my $node = new_primary(
	'main',
	'session_preload_libraries = fasthash',
	'fasthash.debug_seed = 1',
	'shared_buffers = 64MB',
	'max_wal_size = 1GB',
	'client_min_messages = warning',
	'jit = off');
$node->safe_psql('postgres', 'CREATE EXTENSION amcheck');

my $rows = 8000;
my $batched = 'SET fasthash.accelerate_btree = on;';
my $row_by_row = 'SET fasthash.batch_memory = 0;';

my %indexes = (
	ascending => 'UNIQUE INDEX %s USING btree (id)',
	scattered => 'UNIQUE INDEX %s USING fastbtree (k)',
	distinct_text => 'INDEX %s USING btree (md5(k::text))',
	repeated => 'INDEX %s USING fastbtree ((k %% 100))',
	included => 'INDEX %s USING btree (k) INCLUDE (v)',
	unique_hash => 'UNIQUE INDEX %s USING fasthash (k)',
	hash => 'INDEX %s USING fasthash (id)');

# Return SQL that makes a table with the given indexes.  No update of v is HOT.
sub create_table
{
	my ($table, @names) = @_;

	return join ";\n", "DROP TABLE IF EXISTS $table",
	  "CREATE TABLE $table AS SELECT g AS id, hashint4(g)::bigint * 10000 + g AS k, 0 AS v
	   FROM generate_series(1, $rows) g", "CREATE INDEX ON $table (v) WHERE v < 0",
	  (map { sprintf "CREATE $indexes{$_}", "${table}_$_ ON $table" } @names), '';
}

# Return SQL for eight rounds of updates, each in transactions of so many rows.
sub rounds
{
	my ($table, $chunk) = @_;
	my @chunks = map {
		sprintf "UPDATE $table SET v = v + 1 WHERE id > %d AND id <= %d;", $_ * $chunk,
		  ($_ + 1) * $chunk
	} 0 .. $rows / $chunk - 1;

	return join "\n", 'SET enable_indexscan = off; SET enable_bitmapscan = off;',
	  (@chunks) x 8;
}

for my $chunk ($rows, $rows / 8)
{
	my @names = sort keys %indexes;

	$node->safe_psql('postgres',
			create_table('model', @names)
		  . create_table('ours', @names)
		  . $row_by_row
		  . rounds('model', $chunk));
	my $counters = activity($node, $batched . rounds('ours', $chunk));

	cmp_ok(
		$counters->{batch_entries},
		'>',
		0.95 * 8 * $rows * @names,
		"updates of $chunk rows are batched");
	cmp_ok($counters->{deletion_passes}, '>', 0, 'and delete old versions');
	for my $name (@names)
	{
		my ($method) = $indexes{$name} =~ /USING (\w+)/;
		my $verify = $method eq 'btree' ? 'bt_index_parent_check' : "${method}_verify";
		my $ratio = $node->safe_psql(
			'postgres',
			"SELECT round(1.0 * pg_relation_size('ours_$name') / pg_relation_size('model_$name'), 2)
			 FROM $verify('ours_$name', true)");

		cmp_ok($ratio, '<=', 1.15,
			"$name is sound, and $ratio times its size row by row");
	}
}

# Only the 16 rows that went in directly give a leaf any key twice.
my $counters = activity($node,
	create_table('ours', 'distinct_text') . "$batched UPDATE ours SET v = 1");
cmp_ok($counters->{leaf_splits}, '>', 40, 'a first backfill splits its leaves');
cmp_ok($counters->{deletion_passes},
	'<=', 16, 'and looks for old versions only where some are');

# Here there are old versions, but none can go before the commit.
$counters = activity($node,
	create_table('ours', 'included')
	  . "$batched BEGIN; UPDATE ours SET v = 1; UPDATE ours SET v = 2; UPDATE ours SET v = 3; COMMIT"
);
cmp_ok($counters->{deletion_passes},
	'>', 0, 'a transaction tries to delete its own versions');
cmp_ok($counters->{deletion_passes}, '<', $counters->{leaf_splits} / 3,
	"but seldom: $counters->{deletion_passes} times for $counters->{leaf_splits} splits");

# Return how many pages of its arbiter an upsert of new rows reads, and the counters.
sub upsert
{
	my ($method, $settings) = @_;
	my $counted = activity(
		$node, qq{
		DROP TABLE IF EXISTS t, pages;
		CREATE TABLE t AS SELECT hashint4(g) AS k FROM generate_series(1, 5000) g;
		CREATE UNIQUE INDEX t_k ON t USING $method (k) WITH (fillfactor = 50);
		$settings BEGIN;
		INSERT INTO t SELECT hashint4(g) FROM generate_series(5001, 7000) g ON CONFLICT (k) DO NOTHING;
		CREATE TABLE pages AS SELECT pg_stat_get_xact_blocks_fetched('t_k'::regclass);
		COMMIT});

	is($node->safe_psql('postgres', 'SELECT count(*) FROM t'),
		7000, "$method takes the rows");
	return ($node->safe_psql('postgres', 'TABLE pages'), $counted);
}

# A descent reads the root and a leaf.
my ($plain_pages) = upsert('btree', '');
for my $method (qw(btree fastbtree))
{
	my ($pages, $counted) = upsert($method, $batched);

	cmp_ok($counted->{descents_saved},
		'>', 1950, 'the check leaves its leaf to the insertion');
	cmp_ok(
		$pages, '<',
		0.8 * $plain_pages,
		"which reads $pages pages for btree's $plain_pages");
}

$counters = activity(
	$node, qq{
	DROP TABLE t;
	CREATE TABLE t AS SELECT generate_series(1, 1000) AS k;
	ALTER TABLE t ADD PRIMARY KEY (k);
	$batched
	INSERT INTO t SELECT generate_series(1001, 1100) ON CONFLICT DO NOTHING;
	RESET fasthash.accelerate_btree;
	INSERT INTO t SELECT generate_series(1101, 2000) ON CONFLICT DO NOTHING});
cmp_ok($counters->{descents_saved},
	'<', 100, 'with the setting off, the check is btree\'s again');

done_testing();
