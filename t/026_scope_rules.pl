# Under fasthash.batch_scope = transaction: whose entries wait, what makes them be
# written, and which statement reports a duplicate.
#
# Table t has an index of each kind, so 40 rows give 3 * (40 - 16) = 72 entries to
# batches, and writing them all once counts as 3 flushes.

use strict;
use warnings FATAL => 'all';

use Faults qw(has_fault_points arm);
use Test::More;
use Waiting;

my $node = start_server(
	'main',
	'session_preload_libraries = fasthash',
	'fasthash.accelerate_btree = on',
	'fasthash.batch_scope = transaction',
	'max_locks_per_transaction = 10');
my ($host, $port) = ($node->host, $node->port);

$node->safe_psql(
	'postgres', qq{
	CREATE TABLE t (a int, b int, c int);
	CREATE TABLE parted (LIKE t, part int) PARTITION BY LIST (part);
	SELECT format('CREATE TABLE part_%s PARTITION OF parted FOR VALUES IN (%1\$s)', g)
	FROM generate_series(0, 3) g \\gexec
	CREATE TABLE parent (k int PRIMARY KEY);
	INSERT INTO parent VALUES (0);
	CREATE TABLE child (LIKE t, parent int REFERENCES parent);
	SELECT format('CREATE INDEX %s_a ON %1\$s (a)', name),
		   format('CREATE INDEX ON %s USING fastbtree (b)', name),
		   format('CREATE INDEX ON %s USING fasthash (c)', name)
	FROM unnest('{t, parted, child}'::text[]) name \\gexec

	CREATE TABLE other (k int);
	CREATE TABLE ruled (k int);
	CREATE RULE also AS ON INSERT TO ruled DO ALSO INSERT INTO t VALUES (new.k, new.k, new.k);
	CREATE FUNCTION put(k int) RETURNS int LANGUAGE plpgsql
		AS 'BEGIN INSERT INTO t VALUES (k, k, k); RETURN k; END';
	CREATE FUNCTION same(k int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN k; END';

	-- Only a trigger can run a query that fails, in a statement that entries may outlive.
	CREATE TABLE catching (query text);
	CREATE FUNCTION catch() RETURNS trigger LANGUAGE plpgsql
		AS 'BEGIN EXECUTE new.query; RETURN new; EXCEPTION WHEN others THEN RETURN new; END';
	CREATE TRIGGER catch BEFORE INSERT ON catching FOR EACH ROW EXECUTE FUNCTION catch();
	CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN new; END';

	CREATE EXTENSION postgres_fdw;
	CREATE SERVER loopback FOREIGN DATA WRAPPER postgres_fdw
		OPTIONS (host '$host', port '$port', dbname 'postgres');
	CREATE USER MAPPING FOR CURRENT_USER SERVER loopback;
	CREATE TABLE remote_rows (k int);
	CREATE FOREIGN TABLE remote (k int) SERVER loopback OPTIONS (table_name 'remote_rows');
	CREATE ROLE stranger;
});

# Run lines of SQL in a new session, and then verify all indexes.  Returns what they
# print, and each message after the first word of the line that caused it.
#
# An ordinary btree is redirected only after a session's first row, so one comes before.
sub run
{
	my (@lines) = @_;

	unshift @lines, '\set VERBOSITY sqlstate',
	  'BEGIN; INSERT INTO t DEFAULT VALUES; INSERT INTO child DEFAULT VALUES; '
	  . 'INSERT INTO parted (part) SELECT generate_series(0, 3); ROLLBACK;';
	my (undef, $output, $messages) =
	  $node->psql('postgres', join("\n", @lines, 'CALL verify();'), on_error_stop => 0);

	$messages =~
	  s/^psql:<stdin>:(\d+): +/($lines[$1 - 1] || 'verify') =~ s{\W.*}{}sr . ': '/gme;
	return join "\n", grep { length } $messages =~ s/  / /gr, $output;
}

sub counts
{
	my (@lines) = @_;

	return run(@lines, 'TABLE counts;');
}

sub rows
{
	my ($count) = @_;

	return inserts($count, 'INSERT INTO t VALUES (KEY, KEY, KEY)');
}

my $waited = '72 entries, 3 flushes';
my $direct = '0 entries, 0 flushes';

# What waits

is(counts('BEGIN;', rows(40), 'COMMIT;'), $waited, 'one-row INSERTs make one batch');
is( counts(
		'BEGIN;',
		inserts(
			8, 'INSERT INTO t SELECT k, k, k FROM generate_series(KEY + 4, KEY, -1) k'),
		'COMMIT;'),
	$waited,
	'so do INSERTs of a few rows');
is( counts(
		'PREPARE p (int) AS INSERT INTO t VALUES ($1, $1, $1);',
		'START TRANSACTION;',
		inserts(40, 'EXECUTE p (KEY)'), 'END;'),
	$waited,
	'and EXECUTE');
is( counts(
		'BEGIN;',
		inserts(40, 'INSERT INTO t VALUES (KEY, KEY, KEY) RETURNING a') =~
		  s/;/ \\gset\n/gr,
		'COMMIT;'),
	$waited,
	'and INSERTs with RETURNING');
is( counts('BEGIN;', rows(40), 'COMMIT AND CHAIN;', rows(40), 'COMMIT;'),
	'144 entries, 6 flushes',
	'a chained transaction counts its own first entries');
is( counts(
		'BEGIN;',
		(map { inserts(20, "INSERT INTO parted VALUES (KEY, KEY, KEY, $_)") } 0, 1, 0, 1),
		'COMMIT;'),
	'144 entries, 6 flushes',
	'each partition has its batches');
is( counts(
		'BEGIN;', inserts(40, 'INSERT INTO child VALUES (KEY, KEY, KEY, 0)'),
		'COMMIT;'),
	$waited,
	'the check of a foreign key leaves them waiting');
is(counts('BEGIN;', 'SAVEPOINT s;', 'RELEASE s;', rows(40), 'COMMIT;'),
	$waited, 'a savepoint that is released no longer counts');
is(counts('BEGIN;', rows(40), "PREPARE TRANSACTION 'p';", "COMMIT PREPARED 'p';"),
	$waited, 'a prepared transaction has its entries');
is( counts('BEGIN;', rows(40), 'ROLLBACK;'),
	'72 entries, 0 flushes',
	'ROLLBACK writes none');

my %never = (
	'with the default scope' =>
	  [ 'SET fasthash.batch_scope = statement;', 'BEGIN;', rows(20), 'COMMIT;' ],
	'outside a block' => [ rows(20) ],
	'in an implicit block' => [ rows(20) =~ s/; /\\; /gr ],
	'in one that follows a block' => [ 'BEGIN\; COMMIT\; ' . rows(20) =~ s/; /\\; /gr ],
	'in a savepoint' => [ 'BEGIN;', 'SAVEPOINT s;', rows(20), 'COMMIT;' ],
	'in transactions of 16 rows' => [ map { ('BEGIN;', rows(16), 'COMMIT;') } 1, 2 ],
	map { ("for $_" => [ 'BEGIN;', inserts(20, $_), 'COMMIT;' ]) } (
		'INSERT INTO t VALUES (KEY, KEY, KEY) ON CONFLICT DO NOTHING',
		'INSERT INTO t VALUES (same(KEY), KEY, KEY)',
		'WITH w AS (INSERT INTO other VALUES (1)) INSERT INTO t VALUES (KEY, KEY, KEY)',
		'INSERT INTO other VALUES (put(KEY))',
		'INSERT INTO ruled VALUES (KEY)',
		"INSERT INTO catching VALUES ('INSERT INTO t VALUES (KEY, KEY, KEY)')",
		'DO $$BEGIN FOR i IN 1..1 LOOP EXECUTE $q$EXECUTE p (KEY)$q$; END LOOP; END$$'));
is(counts('PREPARE p (int) AS INSERT INTO t VALUES ($1, $1, $1);', @{ $never{$_} }),
	$direct, "nothing waits $_")
  for sort keys %never;

like(
	counts('BEGIN;', (map { "INSERT INTO t VALUES ($_, $_, $_);" } 1 .. 100), 'COMMIT;'),
	qr/^100 entries, 3 flushes$/,
	'ascending keys stop waiting after 8 entries, but for fasthash');
is( counts(
		'BEGIN;', rows(16),
		(map { (rows(2), 'SET work_mem = 1000;') } 1 .. 10), 'COMMIT;'),
	'24 entries, 12 flushes',
	'all keys do after four small flushes');
is( counts(
		'BEGIN;', rows(40),
		'SELECT set_config($$fasthash.batch_memory$$, $$0$$, true) \gset',
		rows(40), 'COMMIT;'),
	$waited,
	'each statement passes the policy again');

# A waiting batch shows by its lock on the index.
my $held = q{SELECT count(*) FROM pg_locks JOIN pg_class c ON c.oid = relation }
  . q{WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock' AND relkind = 'i';};
is( run('BEGIN;',
		(map { inserts(20, "INSERT INTO parted VALUES (KEY, KEY, KEY, $_)") } 0 .. 3),
		$held, 'SET work_mem = 1000;',
		$held, 'COMMIT;'),
	"10\n0",
	'of 12 batches max_locks_per_transaction wait, and a written one lets go of its index'
);

# What flushes

# Put a statement between two runs of rows, and return the number of flushes.
sub flushes_with
{
	my ($statement, @before) = @_;

	return counts(@before, 'BEGIN;', rows(26), $statement, rows(10), 'COMMIT;') =~
	  s/^60 entries, (\d+) flushes$/$1/r;
}

is(flushes_with($_), 3, "entries outlive $_")
  for 'SELECT 1 AS one \gset', 'SELECT count(*) FROM other \gset',
  'INSERT INTO other VALUES (1);',
  'INSERT INTO remote_rows SELECT k FROM other WHERE k < 0;',
  "INSERT INTO catching VALUES ('SELECT 1 / 0');";

is(flushes_with($_), 6, "they are written before $_")
  for 'SELECT count(*) FROM t \gset', 'INSERT INTO other SELECT max(a + b) FROM t;',
  'SELECT same(1) \gset', 'SELECT bt_index_check($$t_a$$, true) \gset',
  'UPDATE other SET k = 2;', 'DELETE FROM other;',
  'MERGE INTO other USING (SELECT) s ON false WHEN NOT MATCHED THEN INSERT VALUES (1);',
  'INSERT INTO other VALUES (1) ON CONFLICT DO NOTHING;',
  'WITH w AS (DELETE FROM other) SELECT 1 AS one \gset', 'SAVEPOINT s; RELEASE s;',
  'REINDEX TABLE t;', 'TRUNCATE t;', "INSERT INTO catching VALUES ('TABLE t');",
  q{SELECT set_config('role', 'stranger', true) \gset}
  . qq{\nSELECT set_config('role', 'none', true) \\gset};

is( flushes_with(
		'SELECT count(*) FROM other \gset',
		'SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;',
		'SET min_parallel_table_scan_size = 0;',
		'INSERT INTO other SELECT generate_series(1, 2000); ANALYZE other;'),
	6,
	'and before a parallel plan');

is( counts(
		'SET fasthash.batch_unique = on;',
		'BEGIN;',
		rows(40),
		inserts(20, 'INSERT INTO parent VALUES (KEY)'),
		'INSERT INTO parent VALUES (-1);',
		'INSERT INTO child (parent) VALUES (-1);',
		$held,
		'ROLLBACK;'),
	"3\n76 entries, 1 flushes",
	'a foreign key has the referenced table written, and no other');

# The planner looks for the highest key, and then fails, so that no hook sees a query.
# Meanwhile another session has invalidated the index, as we learn on locking a table.
is( counts(
		'ANALYZE t;',
		'BEGIN; ' . rows(1) . 'ROLLBACK;',
		'BEGIN;',
		rows(40),
		"\\! psql -Xq -h $host -p $port -d postgres -c 'ALTER INDEX t_a SET (fillfactor = 80)'",
		'SELECT count(*) FROM ruled WHERE false \gset',
		'SELECT * FROM (SELECT FROM t WHERE a > 200000 OFFSET 0) x, (SELECT 1 / 0 OFFSET 0) y;',
		'ROLLBACK;'),
	"SELECT: ERROR: 22012\n72 entries, 1 flushes",
	"the planner's probe of an ordinary btree has it written, also after an invalidation"
);
is( $node->safe_psql('postgres', "SELECT reloptions FROM pg_class WHERE relname = 't_a'"),
	'{fillfactor=80}',
	'which took place');

SKIP:
{
	skip 'this build has no fault points', 3 unless has_fault_points($node);

	is( run('TRUNCATE t;', arm('hash-flush', 'cancel'),
			'BEGIN;', rows(40),
			'COMMIT;', 'SELECT count(*) FROM t;'),
		"COMMIT: ERROR: 57014\n0",
		'a COMMIT that is cancelled as it writes rolls back');
	is( run(arm('btree-flush', 'error'),
			'BEGIN;', rows(40), "INSERT INTO catching VALUES ('TABLE t');",
			rows(10), 'COMMIT;', 'SELECT count(*) FROM t;'),
		50,
		'a flush whose error is caught resumes later');
	is( run(arm('lose-batches', 'error'), 'BEGIN;',
			rows(40), 'COMMIT;',
			'REINDEX TABLE t;'),
		join("\n", ('COMMIT: WARNING: XX002') x 3),
		'batches that are left after the commit are reported');
}

# Unique keys

for my $method (qw(btree fastbtree fasthash))
{
	$node->safe_psql(
		'postgres', qq{
		DROP TABLE IF EXISTS u;
		CREATE TABLE u (k text);
		ALTER TABLE u ALTER k SET STORAGE EXTERNAL;
		CREATE UNIQUE INDEX ON u USING $method (k);
		GRANT INSERT ON u TO stranger;
		INSERT INTO u VALUES ('taken')});

	my $unique = 'SET fasthash.batch_unique = on;';
	my @load = ('BEGIN;', inserts(20, "INSERT INTO u VALUES ('KEY')"));
	my $duplicate = "INSERT INTO u VALUES ('taken');";
	my $size = 'SELECT count(*) FROM u;';

	# Each case must leave the table with its one row.
	my $fails = sub {
		my ($reporter, $name, @lines) = @_;
		local $Test::Builder::Level = $Test::Builder::Level + 1;

		is(run(@lines, $size), "$reporter: ERROR: 23505\n1", "$method: $name");
	};

	$fails->(
		'INSERT', 'without batch_unique, a duplicate fails its own statement',
		@load, $duplicate, 'COMMIT;');
	$fails->(
		'INSERT', 'as it does with the default scope',
		$unique, 'SET fasthash.batch_scope = statement;',
		@load, $duplicate, 'COMMIT;');
	$fails->(
		'INSERT',
		'and if the table has an AFTER trigger',
		$unique,
		'BEGIN;',
		'CREATE TRIGGER after AFTER INSERT ON u FOR EACH ROW EXECUTE FUNCTION nothing();',
		$load[1],
		$duplicate,
		'COMMIT;');
	$fails->(
		'INSERT',
		'and once batch_unique is off again',
		$unique,
		@load,
		"INSERT INTO u VALUES ('twice');",
		q{SELECT set_config('fasthash.batch_unique', 'off', true) \gset},
		"INSERT INTO u VALUES ('twice');",
		'COMMIT;');

	$fails->(
		'COMMIT', 'otherwise it fails the COMMIT, which ends the transaction',
		$unique, @load, $duplicate, 'COMMIT;');
	$fails->(
		'COMMIT', 'also if both rows wait',
		$unique, @load, ("INSERT INTO u VALUES ('twice');") x 2, 'COMMIT;');
	$fails->(
		'COMMIT', 'and if their key has to be read from TOAST',
		$unique, @load, ("INSERT INTO u VALUES (repeat('long', 600));") x 2, 'COMMIT;'
	) if $method eq 'fasthash';
	$fails->(
		'PREPARE', 'or PREPARE TRANSACTION',
		$unique, @load, $duplicate,
		"PREPARE TRANSACTION 'p';",
		'SELECT gid FROM pg_prepared_xacts;');
	$fails->(
		'COMMIT', 'before a foreign server commits',
		$unique, 'BEGIN;', 'INSERT INTO remote VALUES (1);',
		$load[1], $duplicate, 'COMMIT;', 'TABLE remote_rows;');
	$fails->($_ =~ s/ .*//r, "or $_", $unique, @load, $duplicate, $_, 'COMMIT;')
	  for 'TABLE u;', 'SAVEPOINT s;', "DELETE FROM u WHERE k = 'taken';",
	  "INSERT INTO catching VALUES ('DELETE FROM u');";

	is( counts($unique, @load, $duplicate, 'ROLLBACK;') =~ s/^[45] /some /r,
		'some entries, 0 flushes',
		"$method: ROLLBACK does not look for it");

	my @verbose = ('\set VERBOSITY default', $unique);
	like(
		run(@verbose, @load, $duplicate, 'COMMIT;'),
		qr/^DETAIL: Key \(k\)=\(taken\) already exists.\nCONTEXT: checking keys that earlier INSERT/m,
		"$method: the error says that the key has waited");
	like(
		run(@verbose, 'BEGIN;',
			(map { "INSERT INTO u VALUES ('$_');" } 10 .. 30), $duplicate,
			(map { "INSERT INTO u VALUES ('z$_');" } 1 .. 3), 'COMMIT;'),
		qr/^CONTEXT: checking keys that earlier INSERT/m,
		"$method: also among ascending keys");
	like(
		run(@verbose, 'SET ROLE stranger;',
			@load, $duplicate, q{SELECT set_config('role', 'none', false) \gset},
			'COMMIT;', 'RESET ROLE;'),
		qr/^COMMIT: ERROR: duplicate key.*\nCONTEXT/,
		"$method: it shows no key that the inserting role may not read");

	# This is what a driver does that wraps each statement in a savepoint.
	is( run($unique, 'BEGIN;',
			inserts(20, "SAVEPOINT s; INSERT INTO u VALUES ('KEY'); RELEASE s"),
			'SAVEPOINT s;', $duplicate, 'ROLLBACK TO s;',
			'COMMIT;', $size),
		"INSERT: ERROR: 23505\n21",
		"$method: in a savepoint it fails its own statement, and takes no other row along"
	);
	like(
		counts($unique, 'BEGIN;', inserts(40, "INSERT INTO u VALUES ('KEY')"), 'COMMIT;'),
		qr/^2[34] entries, 1 flushes$/,
		"$method: distinct keys make one batch");
}

done_testing();
