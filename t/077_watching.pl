# fasthash_verify_all(), the view fasthash_indexes, and the counters of all sessions.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(allows_streaming => 1);
$node->append_conf('postgresql.conf', "jit = off\nautovacuum = off");
$node->start;

sub query
{
	my ($sql) = @_;

	return $node->safe_psql('postgres', $sql);
}

query(
	q{
	CREATE EXTENSION fasthash;
	CREATE TABLE t AS SELECT g AS k, g % 150 AS often, g % 1000 AS several, g::text AS v FROM generate_series(1, 120000) g;
	CREATE INDEX t_hash ON t USING fasthash (k) WITH (fillfactor = 80);
	CREATE INDEX t_often ON t USING fasthash (often);
	CREATE INDEX t_some ON t USING fasthash (several);
	CREATE INDEX t_tree ON t USING fastbtree (v, k);
	ANALYZE t});

is( query(
		q{SELECT index, table_name, method, valid, size = pg_relation_size(index), entries, options,
		         format_version, features, reindex_would_shrink
		  FROM fasthash_indexes ORDER BY index::text}),
	join("\n",
		't_hash|t|fasthash|t|t|120000|{fillfactor=80}|1|{seeded,packed}|f',
		't_often|t|fasthash|t|t|120000||1|{seeded,packed}|f',
		't_some|t|fasthash|t|t|120000||1|{seeded,packed}|f',
		't_tree|t|fastbtree|t|t|120000||4|{}|f'),
	'the view describes new indexes');
is( query(
		q{SELECT abs(fill - 0.8 * ln(2)) < 0.02 FROM fasthash_indexes WHERE index = 't_hash'::regclass UNION ALL
		  SELECT abs(fill - leaf_fill) < 0.05 FROM fasthash_indexes, fastbtree_stats(index)
		  WHERE index = 't_tree'::regclass}),
	"t\nt",
	'and how full they are');
cmp_ok(
	query(
		q{BEGIN;
		  SELECT FROM fasthash_indexes WHERE entries < 0;
		  SELECT max(pg_stat_get_xact_blocks_fetched(indexrelid)) + pg_stat_get_xact_blocks_fetched('t'::regclass)
		  FROM pg_index WHERE indrelid = 't'::regclass}),
	'<=',
	2,
	'from their metapages alone');

query(
	'DELETE FROM t WHERE k > 6000 OR often > 0 AND k > 3000; VACUUM (INDEX_CLEANUP ON) t'
);
my $shrinking = q{
	SELECT string_agg(index::text, ' ' ORDER BY index::text) FROM fasthash_indexes WHERE reindex_would_shrink};
my $size = q{SELECT pg_indexes_size('t')};
my $before = query($size);
is(query($shrinking), 't_hash t_tree', 'after a mass delete, REINDEX is due');
is(query("REINDEX TABLE t; $shrinking"), '', 'and then no longer');
cmp_ok(query($size), '<', $before / 8, 'as it has shrunk them');

my $repeats = query(
	qq{CREATE TABLE old AS SELECT g AS k, g % 5000 AS often FROM generate_series(1, 120000) g;
	   SET fasthash.debug_pack = off;
	   CREATE INDEX old_k ON old USING fasthash (k);
	   CREATE INDEX old_often ON old USING fasthash (often);
	   RESET fasthash.debug_pack;
	   $shrinking; REINDEX TABLE old; $shrinking; DROP TABLE old});
is($repeats =~ s/\n\z//r, 'old_often', 'it is due for repeated keys that are not packed');

# One of each that cannot be read, and a damaged partition in each method.
query(
	q{
	DROP TABLE t;
	CREATE TABLE p (k int) PARTITION BY RANGE (k);
	CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (100);
	CREATE TABLE p2 PARTITION OF p DEFAULT PARTITION BY RANGE (k);
	CREATE TABLE p20 PARTITION OF p2 DEFAULT;
	INSERT INTO p SELECT generate_series(0, 199);
	CREATE FUNCTION f(k int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN k; END';
	CREATE INDEX p_hash ON p USING fasthash (f(k));
	CREATE INDEX p_tree ON p USING fastbtree (f(k));
	CREATE UNLOGGED TABLE u AS SELECT 1 AS k FROM generate_series(1, 2);
	CREATE INDEX u_k ON u USING fasthash (k);
	CREATE ROLE reader;
	GRANT SELECT ON p TO reader});
$node->psql('postgres',
	'CREATE UNIQUE INDEX CONCURRENTLY u_failed ON u USING fasthash (k)');

is( query(
		q{SET ROLE reader; SELECT fasthash_verify('p_hash'), fastbtree_verify('p_tree', false, true)}
	),
	'|',
	'a partitioned index is verified, with SELECT on its table');
query(
	q{CREATE OR REPLACE FUNCTION f(k int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN least(k, 198); END'}
);
like(
	($node->psql('postgres', $_))[2],
	qr/index "p20_f_idx1?" is corrupted/,
	'down to its last partition')
  foreach "SELECT fasthash_verify('p_hash', true)",
  "SELECT fastbtree_verify('p_tree', true)";
like(
	($node->psql('postgres', "SELECT fasthash_verify('p_tree')"))[2],
	qr/"p_tree" is not a fasthash index/,
	'if it has the right method');

my $verdicts =
  q{SELECT string_agg(index || ' ' || verdict, ', ') FROM fasthash_verify_all(true)};
my $partitions = 'p1_f_idx ok, p1_f_idx1 ok, p20_f_idx corrupt, p20_f_idx1 corrupt';
is( query($verdicts),
	"$partitions, u_failed unchecked, u_k ok",
	'fasthash_verify_all() goes on after a failure');
like(
	query('SELECT problem FROM fasthash_verify_all(true) WHERE problem IS NOT NULL'),
	qr/no live entry for row.*\n.*no matching entry.*\n.*"u_failed" is not valid$/,
	'and says what it was');
is( query('SET ROLE reader;' . $verdicts =~ s/true/false/r),
	$partitions =~ s/corrupt/ok/gr . ', u_failed unchecked, u_k unchecked',
	'it checks only what the user may');
is( query(
		q{BEGIN; SELECT FROM fasthash_verify_all() WHERE verdict = '';
	SELECT count(*) FROM pg_locks WHERE relation IN ('p1'::regclass, 'u'::regclass)}),
	0,
	'and keeps no lock');

my $unread = q{
	SELECT string_agg(index::text, ' ' ORDER BY index::text COLLATE "C") FROM fasthash_indexes WHERE format_version IS NULL};
is( query("SET ROLE reader; $unread"),
	'p2_f_idx p2_f_idx1 p_hash p_tree u_failed',
	'the view lists indexes that have no metapage to read');

$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;
is( $standby->safe_psql('postgres', "$verdicts; $unread"),
	"$partitions, u_failed unchecked, u_k unchecked\np2_f_idx p2_f_idx1 p_hash p_tree u_failed u_k",
	'both work on a standby');
$standby->stop;

is( query(
		q{CREATE TABLE tiny (k int); CREATE INDEX tiny_k ON tiny USING fasthash (k) WITH (write_buffer);
		  SELECT reindex_would_shrink FROM fasthash_indexes WHERE index = 'tiny_k'::regclass}),
	'f',
	'the pages that a write buffer starts with are not taken for bloat');

my $inserts = q{SELECT value FROM fasthash_server_activity() WHERE counter = 'inserts'};
if ($node->pg_version < 17)
{
	like(
		($node->psql('postgres', $inserts))[2],
		qr/need PostgreSQL 17/,
		'this server has no shared counters');
	done_testing();
	exit;
}

foreach my $preload ('', 'fasthash')
{
	$node->append_conf('postgresql.conf', "shared_preload_libraries = '$preload'");
	$node->restart;
	query('INSERT INTO u VALUES (2)') foreach 1 .. 5;
	query('BEGIN; INSERT INTO u VALUES (2), (3); ROLLBACK');
	is(query($inserts), 7,
		"preloading '$preload': sessions that have ended are counted, and failed work");
	is( query(
			qq{INSERT INTO u VALUES (4); BEGIN; INSERT INTO u VALUES (5); $inserts; COMMIT; $inserts;
			   SELECT value FROM fasthash_activity() WHERE counter = 'inserts'}),
		"9\n9\n2",
		"preloading '$preload': so is this one, once");
}

done_testing();
