# Reading ahead, with indexes several times the size of shared_buffers.  The
# counters show what was announced.  fasthash.debug_read_delay decides whether reads
# count as slow, so that nothing depends on this machine's disk.

use strict;
use warnings FATAL => 'all';

use Faults;
use Holding;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_primary(
	'main',
	'shared_buffers = 1MB',
	'session_preload_libraries = fasthash',
	'fasthash.accelerate_btree = on',
	'fasthash.batch_unique = on',
	'fasthash.debug_read_delay = 1000',
	'fasthash.debug_seed = 1',
	'effective_io_concurrency = 1',
	'enable_seqscan = off',
	'jit = off');
my $fast = 'SET fasthash.debug_read_delay = -1000000';
my $rows = 20_000;

sub sql
{
	my ($sql) = @_;

	return $node->safe_psql('postgres', $sql);
}

# A low fillfactor gives few rows many pages.
my %indexes = (
	btree => 'USING btree (%s) WITH (fillfactor = 10)',
	fastbtree => 'USING fastbtree (%s) WITH (fillfactor = 10)',
	fasthash => 'USING fasthash (%s) WITH (fillfactor = 10)',
	buffered => 'USING fasthash (%s) WITH (fillfactor = 10, write_buffer)');

sql(<<~"SQL");
	CREATE EXTENSION amcheck;
	CREATE FUNCTION key(n int) RETURNS int8 IMMUTABLE LANGUAGE sql RETURN hashint8extended(n, 0);
	CREATE TABLE t (n int, k int8, l int8, v int) WITH (fillfactor = 100);
	INSERT INTO t SELECT g, key(g), key(-g), 0 FROM generate_series(1, $rows) g;
	CREATE INDEX ON t USING brin (n);
	CREATE INDEX t_v ON t (v) WHERE v < 0;
	SQL

my $last = $rows;

# Return a statement that inserts $count more rows.
sub insert
{
	my ($count) = @_;

	$last += $count;
	return
		'INSERT INTO t SELECT g, key(g), key(-g), 0 FROM generate_series('
	  . ($last - $count + 1)
	  . ", $last) g";
}

sub reindex
{
	my ($kind, $unique) = @_;

	sql("DROP INDEX IF EXISTS i; CREATE $unique INDEX i ON t " . sprintf $indexes{$kind},
		'k');
}

sub is_sound
{
	my ($kind, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $verify = { btree => 'bt_index_check', fastbtree => 'fastbtree_verify' }->{$kind}
	  // 'fasthash_verify';

	is(sql("SELECT 'sound' FROM $verify('i', true)"), 'sound', $name);
}

# Run SQL in a new session, and expect a counter to reach a number.
sub announces
{
	my ($sql, $counter, $least, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	cmp_ok(activity($node, $sql)->{$counter}, '>=', $least, $name);
}

# Every flush.  A write buffer has few pages, unless keys are checked in the buckets too.
for my $kind (sort keys %indexes)
{
	for my $unique ('', 'UNIQUE')
	{
		my $few = $kind eq 'buffered' && !$unique;

		reindex($kind, $unique);
		announces(
			join(';', map { insert(500) } 1 .. ($few ? 3 : 1)),
			'prefetches',
			$few ? 10 : 150,
			"$kind $unique: an INSERT");
		announces(
			'UPDATE t SET v = v + 1 WHERE n <= 500',
			'prefetches',
			$kind eq 'buffered' ? 5 : 150,
			"$kind $unique: an UPDATE");
		is_sound($kind, "$kind $unique: the index is sound");
	}
}

# Pages of the table.  The deleted rows lie far apart, and their keys come again.
for my $kind (qw(btree fasthash))
{
	reindex($kind, 'UNIQUE');
	my $first = length $kind;

	sql("DELETE FROM t WHERE n % 50 = $first AND n <= $rows");
	announces(
		"INSERT INTO t SELECT g, key(g), key(-g), 0 FROM generate_series($first, $rows, 50) g",
		'table_prefetches', 100, "$kind: the rows that unique keys are checked against");
	is_sound($kind, "$kind: the index is sound");
}

sql('DROP INDEX i; CREATE INDEX i ON t (k) WITH (fillfactor = 100)');
sql('UPDATE t SET v = v + 1');
announces('UPDATE t SET v = v + 1',
	'table_prefetches', 5, 'the rows that a full leaf may be able to delete');

# When to announce.
reindex('btree', '');
my $counters = activity($node, "$fast;" . join ';', map { insert(500) } 1 .. 6);
is($counters->{prefetches}, 0, 'nothing is announced while reads are fast');
ok($counters->{reads_timed} > 0 && $counters->{reads_timed} < 25,
	'and few of them are timed')
  or diag $counters->{reads_timed};

my ($before, $after) = split /\n/, sql(
	join ';',
	insert(500),
	$fast,
	map {
		(   insert(500), insert(500),
			"SELECT value FROM fasthash_activity() WHERE counter = 'prefetches'")
	} 1,
	2);
ok($before > 150 && $after == $before, 'announcing stops once reads have become fast')
  or diag "$before, then $after";
announces(
	join(';',
		$fast, insert(500),
		'RESET fasthash.debug_read_delay', map { insert(500) } 1 .. 3),
	'prefetches',
	150,
	'and starts once they have become slow');

is(activity($node, 'SET effective_io_concurrency = 0;' . insert(500))->{prefetches},
	0, 'an effective_io_concurrency of 0 turns it off');
sql(<<~'SQL');
	SET allow_in_place_tablespaces = on;
	CREATE TABLESPACE quiet LOCATION '' WITH (effective_io_concurrency = 0);
	ALTER INDEX i SET TABLESPACE quiet;
	SQL
is(activity($node, insert(500))->{prefetches}, 0, "and so does the tablespace's");

# A lone row announces its other index's page.
for my $kind (qw(btree fastbtree fasthash))
{
	reindex($kind, 'UNIQUE');
	sql('DROP INDEX IF EXISTS j; CREATE INDEX j ON t ' . sprintf $indexes{$kind}, 'l');

	my @keys = map { ++$last } 1 .. 100;
	announces(join(';', map { "INSERT INTO t VALUES ($_, key($_), key(-$_), 0)" } @keys),
		'prefetches', 40, "$kind: one-row INSERTs");
	announces(join(';', map { "UPDATE t SET v = -1 WHERE k = key($_)" } @keys),
		'prefetches', 20, "$kind: one-row UPDATEs");
	is_sound($kind, "$kind: the index is sound");
}
sql('DROP INDEX j');

# Announcing a key that is too long must not hide the duplicate that comes first.
sql(<<~'SQL');
	CREATE TABLE wide (k int PRIMARY KEY, v text);
	CREATE INDEX ON wide USING fastbtree (v);
	INSERT INTO wide SELECT g, g FROM generate_series(1, 1000) g;
	SQL
like(
	(   $node->psql(
			'postgres',
			insert(500)
			  . ';INSERT INTO wide VALUES (0);'
			  . 'INSERT INTO wide SELECT 1, string_agg(md5(g::text), NULL) FROM generate_series(1, 1000) g'
		))[2],
	qr/duplicate key/,
	"a lone row gets btree's error");

# The readers of a fasthash.
my $any =
  'SELECT count(v) FROM t WHERE k = ANY (ARRAY(SELECT key(g) FROM generate_series(1, 20000, 100) g))';
for my $other (qw(bitmapscan indexscan))
{
	$counters = activity($node, "SET enable_$other = off; $any");
	cmp_ok($counters->{prefetches}, '>=', 100, "without $other, = ANY announces buckets");
	cmp_ok($counters->{table_prefetches}, '>=', 30, 'and pages of the table');
	is($counters->{lookups}, 200, 'and counts each lookup once');
	is(sql("SET enable_$other = off; $any"), 200, 'and finds its rows');
}
announces("SELECT fasthash_verify('i')", 'prefetches', 200, 'verifying the pages');
announces("SELECT fasthash_verify('i', true)", 'prefetches', 5000, 'verifying the rows');
sql('DELETE FROM t WHERE n % 100 = 1');
announces('VACUUM (INDEX_CLEANUP ON, PARALLEL 0) t', 'prefetches', 200, 'VACUUM');

# Rows of one hash go to one bucket, so all else that is announced is for splits.
# Packed, they would pay for fewer splits.
sql('SET fasthash.debug_pack = off; DROP INDEX i; CREATE INDEX i ON t USING fasthash (k) WITH (fillfactor = 20); ALTER INDEX i SET (fillfactor = 10)'
);
$node->restart;
$counters = activity($node,
	'INSERT INTO t SELECT 0, g % 4, 0, 0 FROM generate_series(1, 4 * 130) g');
cmp_ok($counters->{splits}, '>=', 10, 'an index that has too few buckets splits some');
cmp_ok($counters->{prefetches}, '>=', $counters->{splits} / 2, 'and announces them');
note "$counters->{splits} splits, $counters->{prefetches} pages announced";

# A row that verification has put off is still looked up, even the table's last.
sql(<<~'SQL');
	VACUUM FULL t;
	UPDATE pg_index SET indisready = false WHERE indexrelid = 'i'::regclass;
	INSERT INTO t VALUES (-1, -1, -1, 0);
	UPDATE pg_index SET indisready = true WHERE indexrelid = 'i'::regclass;
	SQL
like(
	($node->psql('postgres', "SELECT fasthash_verify('i', true)"))[2],
	qr/no live entry for row/,
	'verification finds a missing entry');
sql('DELETE FROM t WHERE n <= 0');

# Files that change meanwhile.
for my $kind (sort keys %indexes)
{
	reindex($kind, 'UNIQUE');
	sql(join ';',
		'CREATE TABLE kept AS TABLE t',
		insert(300),
		'TRUNCATE t',
		insert(300),
		'BEGIN',
		'TRUNCATE t',
		'INSERT INTO t TABLE kept',
		'TRUNCATE t',
		insert(300),
		'COMMIT',
		'INSERT INTO t TABLE kept',
		'DELETE FROM t WHERE n > 1000',
		'VACUUM (INDEX_CLEANUP ON) t',
		'INSERT INTO t SELECT * FROM kept WHERE n > 1000',
		'DROP TABLE kept') if $kind =~ /^(btree|fasthash)$/;
	is_sound($kind, "$kind: truncations give no error");

	next unless has_fault_points($node);
	my $held = hold_at(
		$node,
		$kind =~ /btree/ ? 'btree-flush' : 'hash-flush',
		'SET fasthash.fault_skip = 30;' . insert(500));
	sql(insert(4000));
	release($held);
	is( $held->{psql}->query_safe(
			"SELECT value > 50 FROM fasthash_activity() WHERE counter = 'prefetches'"),
		't',
		"$kind: a flush goes on after others have split and extended the index");
	$held->{psql}->quit;
	is_sound($kind, "$kind: the index is sound");
}

# Indexes in memory pay nothing.
$node->append_conf('postgresql.conf', 'shared_buffers = 64MB');
$node->restart;
reindex('btree', '');
sql(join ';', insert(5000), "SELECT bt_index_check('i')");
$counters = activity($node, insert(500));
is($counters->{prefetches} + $counters->{reads_timed},
	0, 'nothing is announced or timed in shared buffers');

done_testing();
