# The statement that loads the library, too late for its start hooks, batches
# if it is safe, and loses nothing.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf(
	'postgresql.conf', q{
	search_path = 'batch_test, public'
	jit = off
	max_prepared_transactions = 1
});
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION fasthash');
$node->safe_psql('postgres', slurp_file('sql/batch_setup.psql'));

my $rows = 'SELECT g, g FROM generate_series(1, 116) g';
my $data = join('', map { "$_\t$_\n" } 1 .. 116) . "\\.\n";
my $copy = "COPY t FROM STDIN;\n$data";

$node->safe_psql(
	'postgres', qq{
	CREATE TABLE parent (LIKE t) PARTITION BY RANGE (h);
	ALTER TABLE parent ATTACH PARTITION t DEFAULT;

	CREATE TABLE log (n int);
	CREATE FUNCTION upsert_sql() RETURNS int LANGUAGE sql AS
		'INSERT INTO t $rows ON CONFLICT DO NOTHING; SELECT 1';
	CREATE FUNCTION upsert_plpgsql() RETURNS int LANGUAGE plpgsql AS
		'BEGIN INSERT INTO t $rows ON CONFLICT DO NOTHING; RETURN 1; END';

	CREATE TABLE triggering (LIKE t);
	CREATE FUNCTION upsert_trigger() RETURNS trigger LANGUAGE plpgsql AS
		'BEGIN INSERT INTO t $rows ON CONFLICT DO NOTHING; RETURN NULL; END';
	CREATE TRIGGER upsert AFTER INSERT ON triggering EXECUTE FUNCTION upsert_trigger();
});

# Run a script in a new session.  Check how many entries it batched, and how
# many rows another session then finds by each index.
sub check
{
	my ($name, $script, $batched, $expected) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	is($node->safe_psql('postgres', "$script\nSELECT counter('batch_entries');"),
		$batched, "$name batches $batched entries");
	is( $node->safe_psql(
			'postgres', 'SELECT rows, hash_rows, btree_rows FROM audit; TRUNCATE t'),
		"$expected|$expected|$expected",
		"$name leaves $expected rows");
	return;
}

check('COPY', $copy, 200, 116);
check('INSERT', "INSERT INTO t $rows;", 200, 116);
check('COPY to a parent', "COPY parent FROM STDIN;\n$data", 200, 116);
check('INSERT to a parent', "INSERT INTO parent $rows;", 200, 116);
check(
	'MERGE',
	"MERGE INTO t USING ($rows) s(x, y) ON false WHEN NOT MATCHED THEN INSERT VALUES (x, y);",
	200,
	116);
$node->safe_psql('postgres', "INSERT INTO t $rows");
check('UPDATE', 'UPDATE t SET h = -h, b = -b;', 200, 116);

check('an upsert', "INSERT INTO t $rows ON CONFLICT DO NOTHING;", 0, 116);
check(
	'an upsert in a CTE',
	"WITH w AS (INSERT INTO t $rows ON CONFLICT DO NOTHING) INSERT INTO log VALUES (1);",
	0,
	116);
check("an upsert in a $_ function", "INSERT INTO log VALUES (upsert_$_());", 0, 116)
  foreach qw(sql plpgsql);
check('an upsert under COPY', "COPY triggering FROM STDIN;\n$data", 0, 116);

# No hook of ours runs as a first COPY ends, so its batch outlives it.
check('COPY, then TRUNCATE', "BEGIN; $copy TRUNCATE t; COMMIT;", 200, 0);
check('COPY, then REINDEX', "BEGIN; $copy REINDEX TABLE t; COMMIT;", 200, 116);
check(
	'COPY, then DROP undone',
	"BEGIN; $copy SAVEPOINT s; DROP TABLE t CASCADE; ROLLBACK TO s; COMMIT;",
	200, 116);
check('COPY, then RELEASE', "BEGIN; SAVEPOINT s; $copy RELEASE s; COMMIT;", 200, 116);
check(
	'COPY, then ROLLBACK TO',
	"BEGIN; SAVEPOINT s; $copy ROLLBACK TO s; COMMIT;",
	200, 0);
check(
	'COPY, then PREPARE',
	"BEGIN; $copy PREPARE TRANSACTION 'load'; COMMIT PREPARED 'load';",
	200, 116);

is($node->safe_psql('postgres', "BEGIN; $copy SELECT * FROM found(116);"),
	'1|1', 'the next query finds the last row of a first COPY');

# Nothing would check a unique batch before the statement's triggers.
$node->safe_psql(
	'postgres', q{
	CREATE TABLE keys (h int, b int);
	CREATE UNIQUE INDEX ON keys USING fasthash (h)});
is( $node->safe_psql(
		'postgres', qq{
		SET fasthash.batch_unique = on;
		$_ SELECT counter('batch_entries');
		TRUNCATE keys;
		$_ SELECT counter('batch_entries');
		TRUNCATE keys}),
	"0\n100",
	'only the second statement batches unique keys: ' . s/ .*//sr
) foreach "INSERT INTO keys $rows;", "COPY keys FROM STDIN;\n$data";

done_testing();
