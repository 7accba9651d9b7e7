# Extensions such as pg_squeeze scan any unique index as if it were a btree, and
# never look at xs_recheck.  They must get only the rows that have their key.

use strict;
use warnings FATAL => 'all';

use Faults;
use Test::More;

my $node = new_primary('main', 'jit = off');
need_fault_points($node);

# These timestamps have one hash, under any seed.
$node->safe_psql(
	'postgres', q{
	CREATE FUNCTION scan(regclass, regoperator, int, anyelement, text) RETURNS SETOF tid
		LANGUAGE c STRICT AS 'fasthash', 'fasthash_test_scan';
	CREATE FUNCTION key(g int) RETURNS timestamp LANGUAGE sql IMMUTABLE
		RETURN timestamp '2000-01-01' + ((g::bigint << 32) | g) * interval '1 us';
	CREATE TABLE t AS SELECT g, key(g) AS k FROM generate_series(1, 20) g;
	CREATE UNIQUE INDEX by_btree ON t (k);
	CREATE UNIQUE INDEX by_column ON t USING fasthash (k);
	CREATE UNIQUE INDEX by_expression ON t USING fasthash (key(g));
	CREATE UNIQUE INDEX by_two_columns ON t USING fasthash (k, g);
	DELETE FROM t WHERE g % 4 = 0;
	UPDATE t SET g = g WHERE g % 3 = 0});

# Return each key from 1 to 25 with the rows that an index finds for it.
sub found
{
	my ($index, $snapshot) = @_;

	return $node->safe_psql(
		'postgres', qq{
		SELECT n, ARRAY(SELECT scan('$index', '=(timestamp, timestamp)', 3, key(n), '$snapshot'))
		FROM generate_series(1, 25) n});
}

for my $snapshot (qw(mvcc self))
{
	my $expected = found('by_btree', $snapshot);

	is(scalar(() = $expected =~ /\(/g), 15, 'the btree finds each live row once');
	is(found($_, $snapshot), $expected, "so does $_, under $snapshot")
	  for qw(by_column by_expression by_two_columns);
}

like(
	(   $node->psql(
			'postgres',
			"SELECT scan('by_column', '>(timestamp, timestamp)', 5, key(1), 'mvcc')"))[2],
	qr/"by_column" can be searched only for equal keys/,
	'a range is refused, and not answered wrongly');

like(
	$node->safe_psql(
		'postgres', q{
		DROP INDEX by_btree, by_expression, by_two_columns;
		SET enable_seqscan = off;
		SET enable_bitmapscan = off;
		EXPLAIN (ANALYZE) SELECT * FROM t WHERE k = key(1)}),
	qr/Rows Removed by Index Recheck: 14/,
	'the executor is left to recheck, which spares it a second fetch');

# Such a scan starts no executor, and can see the rows of the running statement.
for my $method (qw(btree fastbtree fasthash))
{
	is( $node->safe_psql(
			'postgres', qq{
			LOAD 'fasthash';
			SET fasthash.accelerate_btree = on;
			CREATE TEMP TABLE loading (k int);
			CREATE INDEX loading_k ON loading USING $method (k);
			INSERT INTO loading SELECT CASE WHEN g <= 100 THEN g
				ELSE (SELECT -count(*) FROM scan('loading_k', '=(int, int)', 3, g - 1, 'self')) END
			FROM generate_series(1, 101) g;
			SELECT -min(k), (SELECT value > 80 FROM fasthash_activity() WHERE counter = 'batch_entries')
			FROM loading}),
		'1|t',
		"a $method finds a row whose entry was in a batch");
}

# A subscriber looks for deleted rows by SnapshotAny.  Their TOAST data may have gone.
my $long = "(SELECT string_agg(md5(g::text), '') FROM generate_series(1, 200) g)";
my $scan_any = "SELECT scan('long_k', '=(text, text)', 3, $long, 'any')";

$node->safe_psql(
	'postgres', qq{
	CREATE TABLE long (k text);
	CREATE UNIQUE INDEX long_k ON long USING fasthash (k);
	BEGIN; INSERT INTO long VALUES ($long); ROLLBACK});
$node->safe_psql('postgres',
	"SELECT 'VACUUM ' || reltoastrelid::regclass FROM pg_class WHERE relname = 'long' \\gexec"
);
is($node->safe_psql('postgres', $scan_any),
	'', 'a dead row whose key is gone is passed over');

$node->safe_psql('postgres', "INSERT INTO long VALUES ($long)");
my $reader = $node->background_psql('postgres');
$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
is($node->safe_psql('postgres', "DELETE FROM long; $scan_any"),
	'(0,2)', 'one that somebody can still see is found');
$reader->quit;

# Another table access method can have offsets that no heap has.
my $last = $node->safe_psql('postgres', 'SHOW block_size') / 4;

$node->safe_psql(
	'postgres', q{
	CREATE FUNCTION add_entry(regclass, anyelement, tid) RETURNS void LANGUAGE c AS 'fasthash', 'fasthash_test_insert';
	CREATE TABLE other (k int);
	CREATE INDEX other_k ON other USING fasthash (k)});
like(
	($node->psql('postgres', "SELECT add_entry('other_k', 1, '(0,$_)')"))[2],
	$_ == $last ? qr/\A\z/ : qr/cannot hold the address \(0,$_\)/,
	"offset $_") for $last, $last + 1, 65535;
is($node->safe_psql('postgres', "SELECT entries FROM fasthash_stats('other_k')"),
	1, 'the highest is stored');

done_testing();
