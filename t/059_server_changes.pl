# What PostgreSQL 19 does differently, and its new commands.  Older servers run all that they can.

use strict;
use warnings FATAL => 'all';

use Batching qw(all_kinds counter method_of settings_of);
use Faults;
use Holding;
use IndexFile;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_primary('main', 'jit = off', 'wal_level = logical',
	'client_min_messages = warning');

sub query
{
	my ($sql) = @_;

	return $node->safe_psql('postgres', $sql);
}

# Return the SQLSTATE with which a script fails, or else its output.
sub outcome
{
	my ($sql) = @_;
	my (undef, $output, $error) =
	  $node->psql('postgres', "\\set VERBOSITY sqlstate\n$sql");

	return $error =~ /ERROR:  (\w+)/ ? $1 : $output;
}

query('CREATE EXTENSION pageinspect; CREATE EXTENSION pg_buffercache');

{
	query(
		'CREATE TABLE waited (k int); CREATE UNIQUE INDEX ON waited USING fasthash (k)');
	my $rival = $node->background_psql('postgres');
	$rival->query_safe('BEGIN; INSERT INTO waited VALUES (1)');
	my $waiter = start_session($node, 'INSERT INTO waited VALUES (1)');

	wait_for_event($waiter, "wait_event = 'transactionid'");
	ok( $node->poll_query_until(
			'postgres',
			"SELECT sum(pinning_backends) = 0 FROM pg_buffercache WHERE relfilenode = pg_relation_filenode('waited')"
		),
		'an insert that waits for a rival pins no page of the table');
	$_->quit for $rival, $waiter->{psql};
}

# A standby must not lock a page twice, whatever a damaged link says.
{
	query(
		q{
		CREATE TABLE linked (k int);
		CREATE INDEX linked_k ON linked USING fasthash (k);
		INSERT INTO linked VALUES (1)});
	my $standby = new_standby($node, 'standby', 'ignore_checksum_failure = on');

	catch_up($node, $standby);
	$standby->stop;
	my $file = IndexFile->load(
		$standby->data_dir . '/' . query("SELECT pg_relation_filepath('linked_k')"));
	$file->set($_, next => $_) for $file->blocks_of_kind('bucket');
	$file->save;
	$standby->start;

	like(
		(   $standby->psql(
				'postgres', 'SET enable_seqscan = off; SELECT * FROM linked WHERE k = 1')
		)[2],
		qr/index "linked_k" is corrupted/,
		'a standby reports a page that links to itself');
	query('INSERT INTO linked VALUES (1)');
	catch_up($node, $standby);
	is($standby->safe_psql('postgres', 'SELECT count(*) FROM linked'),
		2, 'and goes on to replay that page');
	$standby->stop;
}

if (query('SHOW server_version_num') < 190000)
{
	done_testing();
	exit;
}

# Scans tell by the LSN that a leaf has changed, also in an unlogged index.
query(
	'CREATE UNLOGGED TABLE unlogged (k int); CREATE INDEX unlogged_k ON unlogged USING fastbtree (k)'
);
for my $load (
	[ 'a first load', 5000, 'hashint4(g)' ],
	[ 'a scattered batch', 300, 'hashint4(-g)' ],
	[ 'a batch that splits one leaf', 1000, '-g' ],
	[ 'a single entry', 1, '2147483647' ])
{
	my ($name, $rows, $key) = @$load;

	is( query(
			qq{
			CREATE TEMP VIEW pages AS SELECT b, page, (page_header(page)).lsn
			FROM generate_series(1, pg_relation_size('unlogged_k') / 8192 - 1) b, get_raw_page('unlogged_k', b) page;
			CREATE TEMP TABLE before AS TABLE pages;
			INSERT INTO unlogged SELECT $key FROM generate_series(1, $rows) g;
			SELECT bool_and(pages.lsn > coalesce(before.lsn, '0/0')) FROM pages LEFT JOIN before USING (b)
			WHERE substr(pages.page, 11) IS DISTINCT FROM substr(before.page, 11)}),
		't',
		"each page that $name changes has a new LSN");
}

# Run a script on each kind of index, and expect what it gives on a plain btree.
sub same_as_btree
{
	my ($name, $expected, $script) = @_;

	for my $kind (all_kinds())
	{
		query('DROP TABLE IF EXISTS t, child');
		is(outcome(settings_of($kind) . $script =~ s/METHOD/${\ method_of($kind)}/gr),
			$expected, "$kind: $name");
	}
}

# Row 100 leaves a part of the length that the row after it has.
my $periods = q{
	CREATE TABLE t (id int, r int4range, length int GENERATED ALWAYS AS (upper(r) - lower(r)) STORED, v int);
	CREATE UNIQUE INDEX ON t USING METHOD (id, length);
	INSERT INTO t (id, r) SELECT g, '[0, 10)' FROM generate_series(1, 100) g;};
same_as_btree(
	'FOR PORTION OF finds a duplicate that it would go on to delete',
	23505,
	"$periods INSERT INTO t (id, r) VALUES (100, '[4, 9)'); DELETE FROM t FOR PORTION OF r FROM 5 TO 20"
);
same_as_btree(
	'and indexes the rows that it leaves', '300|100',
	"$periods UPDATE t FOR PORTION OF r FROM 1 TO 4 SET v = 1; SET enable_seqscan = off;
	SELECT count(*), count(v) FROM generate_series(1, 100) i, generate_series(1, 10) l,
	LATERAL (SELECT v FROM t WHERE id = i AND length = l OFFSET 0) s");

same_as_btree(
	'ON CONFLICT DO SELECT returns rows of the same statement', '1000|500',
	q{
	CREATE TABLE t (k int, v int);
	CREATE UNIQUE INDEX ON t USING METHOD (k);
	CREATE INDEX ON t USING METHOD (v);
	WITH i AS (INSERT INTO t SELECT g % 500, g FROM generate_series(1, 1000) g ON CONFLICT (k) DO SELECT RETURNING v)
	SELECT count(*), count(DISTINCT v) FROM i});

# These timestamps have one hash, under any seed.
my $key = "timestamp '2000-01-01' + ((g::bigint << 32) | g) * interval '1 us'";
my $parents = qq{
	CREATE TABLE t (k timestamp);
	CREATE UNIQUE INDEX ON t USING METHOD (k);
	CREATE TABLE child (k timestamp REFERENCES t (k));
	SET fasthash.batch_scope = transaction;
	BEGIN;
	INSERT INTO t SELECT $key FROM generate_series(1, 99) n, LATERAL (SELECT n * 37 % 100 AS g) s;};
same_as_btree(
	'a foreign key finds parents that wait',
	99,
	"$parents INSERT INTO child SELECT $key FROM generate_series(1, 99) g; COMMIT; SELECT count(*) FROM child"
);
same_as_btree('and none that only has the hash',
	23503, "$parents INSERT INTO child SELECT $key FROM generate_series(99, 100) g");

same_as_btree(
	'SPLIT and MERGE PARTITION keep every row indexed', "1000\n1000",
	q{
	CREATE TABLE t (k int) PARTITION BY RANGE (k);
	CREATE TABLE t_all PARTITION OF t FOR VALUES FROM (0) TO (1000);
	CREATE UNIQUE INDEX ON t USING METHOD (k);
	INSERT INTO t SELECT g * 37 % 1000 FROM generate_series(1, 1000) g;
	SET enable_seqscan = off;
	PREPARE found AS SELECT count(*) FROM generate_series(0, 999) g, LATERAL (SELECT FROM t WHERE k = g OFFSET 0) s;
	ALTER TABLE t SPLIT PARTITION t_all INTO
		(PARTITION t_low FOR VALUES FROM (0) TO (500), PARTITION t_high FOR VALUES FROM (500) TO (1000));
	EXECUTE found;
	ALTER TABLE t MERGE PARTITIONS (t_low, t_high) INTO t_all;
	EXECUTE found});

# REPACK finds the rows that were changed meanwhile by the replica identity, and batches nothing.
for my $kind (all_kinds())
{
	my $changes = 'UPDATE t SET v = -v WHERE v % 2 = 0; DELETE FROM t WHERE v % 3 = 0;'
	  . "INSERT INTO t SELECT $key, g FROM generate_series(201, 300) g;";

	query(
		qq{
		DROP TABLE IF EXISTS t, child, model;
		CREATE TABLE t (k timestamp NOT NULL, v int);
		CREATE UNIQUE INDEX t_k ON t USING ${\ method_of($kind)} (k);
		CREATE INDEX t_v ON t USING fasthash (v);
		ALTER TABLE t REPLICA IDENTITY USING INDEX t_k;
		INSERT INTO t SELECT $key, g FROM generate_series(1, 200) g});
	my $writer = $node->background_psql('postgres');
	$writer->query_safe('BEGIN; LOCK t IN ACCESS SHARE MODE');
	my $repack = start_session($node, 'REPACK (CONCURRENTLY) t', settings_of($kind));

	wait_for_event($repack, "wait_event = 'relation'");
	$writer->query_safe("$changes CREATE TABLE model AS TABLE t; COMMIT");
	is($repack->{psql}->query_safe('SELECT ' . counter('batch_entries')),
		0, "$kind: REPACK CONCURRENTLY ends, unbatched");
	is( query(
			'(TABLE t EXCEPT ALL TABLE model) UNION ALL (TABLE model EXCEPT ALL TABLE t)'
		),
		'',
		'with the right rows');
	is(check_index($node, 't_v'), 234, 'all of them indexed');
	$_->quit for $writer, $repack->{psql};
}

# A subscriber tells a row that it has deleted from one that has only the hash.
{
	my $subscriber =
	  new_primary('subscriber', 'wal_level = logical', 'track_commit_timestamp = on');
	my $table =
	  'CREATE TABLE copied (k timestamp PRIMARY KEY WITH (method = fasthash), v int);';

	query(
		"$table INSERT INTO copied SELECT $key FROM generate_series(1, 2) g; CREATE PUBLICATION p FOR TABLE copied"
	);
	$subscriber->safe_psql(
		'postgres', qq{
		$table INSERT INTO copied SELECT $key FROM generate_series(1, 1) g;
		CREATE SUBSCRIPTION s CONNECTION '${\ $node->connstr} dbname=postgres' PUBLICATION p
		WITH (copy_data = off, retain_dead_tuples = on)});
	$subscriber->poll_query_until('postgres',
		"SELECT xmin IS NOT NULL FROM pg_replication_slots WHERE slot_name = 'pg_conflict_detection'"
	);
	$subscriber->safe_psql('postgres', 'ALTER SUBSCRIPTION s DISABLE');
	$subscriber->poll_query_until('postgres',
		'SELECT pid IS NULL FROM pg_stat_subscription');
	query('UPDATE copied SET v = 1');
	$subscriber->safe_psql('postgres', 'DELETE FROM copied; ALTER SUBSCRIPTION s ENABLE');
	$node->wait_for_catchup('s');
	is( join(' ', slurp_file($subscriber->logfile) =~ /conflict=(\w+)/g),
		'update_deleted update_missing',
		'a subscriber finds the deletion of a key, and of no other');
}

done_testing();
