# Logical replication changes the right row through a fasthash index, although
# it does not recheck what an index returns.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(allows_streaming => 'logical');
$node->append_conf('postgresql.conf', "search_path = 'unique_test, public'");
$node->start;
my $version = int($node->safe_psql('postgres', 'SHOW server_version_num') / 10_000);

my @tables = qw(keyed pairs whole);
$node->safe_psql('postgres', 'CREATE DATABASE subscriber');
foreach my $database (qw(postgres subscriber))
{
	# On 17 a subscriber needs a btree; see docs/versions.md.
	my $btree = $database eq 'subscriber' && $version == 17;
	my ($method, $class) = $btree ? ('btree', '') : ('fasthash', 'colliding_ops');

	$node->safe_psql($database, 'CREATE EXTENSION fasthash SCHEMA public');
	$node->safe_psql($database, slurp_file('sql/unique_setup.psql'));
	$node->safe_psql(
		$database, qq{
		CREATE TABLE keyed (k text NOT NULL, v int);
		CREATE UNIQUE INDEX keyed_k ON keyed USING $method (k $class);
		ALTER TABLE keyed REPLICA IDENTITY USING INDEX keyed_k;

		CREATE TABLE pairs (a int NOT NULL, k text NOT NULL, v int);
		CREATE UNIQUE INDEX pairs_ka ON pairs USING $method (k $class, a);
		ALTER TABLE pairs REPLICA IDENTITY USING INDEX pairs_ka;

		-- From 18 on, a subscriber looks whole rows up in any index that it has.
		CREATE TABLE whole (a int, k text, v int);
		CREATE INDEX ON whole USING fasthash (k colliding_ops, a);
		ALTER TABLE whole REPLICA IDENTITY FULL;
	});
}

$node->safe_psql(
	'postgres', q{
	CREATE PUBLICATION changes FOR ALL TABLES;
	SELECT pg_create_logical_replication_slot('changes', 'pgoutput');
});
my $publisher = $node->connstr('postgres');
$node->safe_psql(
	'subscriber', qq{
	CREATE SUBSCRIPTION changes CONNECTION \$\$$publisher\$\$ PUBLICATION changes
	WITH (create_slot = false, copy_data = false);
});

sub compare
{
	my ($table, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $contents =
	  "SELECT string_agg(right(t::text, 20), ' ' ORDER BY t::text) FROM $table t";

	$node->wait_for_catchup('changes');
	is($node->safe_psql('subscriber', $contents),
		$node->safe_psql('postgres', $contents), $name);
	return;
}

$node->safe_psql(
	'postgres', q{
	INSERT INTO keyed SELECT g, 0 FROM generate_series(10, 99) g;
	INSERT INTO pairs SELECT g % 2, g / 2, 0 FROM generate_series(20, 99) g;
	INSERT INTO whole TABLE pairs;
});
foreach my $table (@tables)
{
	$node->safe_psql(
		'postgres', qq{
		UPDATE $table SET v = 1 WHERE k IN ('15', '49');
		UPDATE $table SET k = 'xx' WHERE k = '30';
		DELETE FROM $table WHERE k IN ('20', '48');
		UPDATE $table SET v = 2 WHERE k = 'xx';
	});
	compare($table, "updates and deletions in $table, whose hashes collide");
}

$node->safe_psql(
	'postgres', q{
	INSERT INTO whole VALUES (NULL, 'a', 1), (1, NULL, 2), (NULL, NULL, 3), (2, NULL, 4);
	UPDATE whole SET v = v + 10 WHERE a IS NULL OR k IS NULL;
	UPDATE whole SET v = v + 10 WHERE a IS NULL OR k IS NULL;
	DELETE FROM whole WHERE a = 2;
});
compare('whole', 'rows with nulls in the indexed columns');

SKIP:
{
	skip 'only 18 takes such an index', 5 if $version < 18;

	# The subscriber gives no key for the expression.
	$node->safe_psql(
		$_, q{
		CREATE TABLE partly (id int, region text, v int) WITH (fillfactor = 90, autovacuum_enabled = off);
		ALTER TABLE partly REPLICA IDENTITY FULL;
	}) for qw(subscriber postgres);
	$node->safe_psql(
		'subscriber', q{
		CREATE INDEX partly_key ON partly USING fasthash (id, lower(region));
		ALTER SUBSCRIPTION changes REFRESH PUBLICATION WITH (copy_data = false);
	});
	$node->safe_psql(
		'postgres', q{
		INSERT INTO partly SELECT nullif(g / 2, 100), 'R' || g % 2, 0 FROM generate_series(1, 10000) g;
		UPDATE partly SET v = v + 1 WHERE id % 500 = 0 OR id IS NULL;
		UPDATE partly SET v = v + 1 WHERE id % 500 = 0 OR id IS NULL;
	});
	compare('partly', 'rows, in HOT chains too, that are looked for by part of a key');

	# Statistics come late, so wait for those of the updates.
	$node->poll_query_until('subscriber',
		"SELECT n_tup_upd = 44 FROM pg_stat_user_tables WHERE relname = 'partly'")
	  or die 'the updates were not counted';
	my ($searches, $buffers, $pages) = split /\|/, $node->safe_psql(
		'subscriber', q{
		SELECT idx_scan, heap_blks_hit + heap_blks_read + idx_blks_hit + idx_blks_read,
		       pg_relation_size(relid) / 8192
		FROM pg_stat_user_tables JOIN pg_statio_user_tables io USING (relid)
		WHERE io.relname = 'partly'});
	is($searches, 44, 'the subscriber chose the index');
	cmp_ok(
		$buffers, '<',
		3 * 10_000 + 44 * $pages,
		'besides the inserts, each search cost no more than reading the table');

	# The search passes both versions of rows that are being updated here.
	my $local = $node->background_psql('subscriber');
	$local->query_safe('BEGIN; UPDATE partly SET v = 7 WHERE id = 1');
	$node->safe_psql(
		'postgres', q{
		INSERT INTO partly VALUES (1, 'R2', 0);
		UPDATE partly SET v = 8 WHERE region = 'R2';
	});
	compare('partly', 'a row behind others of its key that are being updated');
	$local->query_safe('ROLLBACK');
	$local->quit;

	$node->safe_psql(
		$_, q{
		CREATE TABLE wide (region text, k text, v int);
		ALTER TABLE wide REPLICA IDENTITY FULL;
	}) for qw(subscriber postgres);
	$node->safe_psql(
		'subscriber', q{
		CREATE INDEX ON wide USING fasthash (k, lower(region));
		ALTER SUBSCRIPTION changes REFRESH PUBLICATION WITH (copy_data = false);
	});
	$node->safe_psql(
		'postgres', q{
		INSERT INTO wide SELECT 'R', long_key(g::text), g FROM generate_series(1, 5) g;
		UPDATE wide SET v = 40 WHERE v = 4;
		DELETE FROM wide WHERE v = 3;
	});
	compare('wide', 'part of a key that is stored out of line');
}

SKIP:
{
	skip 'a btree cannot hold these keys', 2 if $version == 17;

	$node->safe_psql(
		'postgres', q{
		INSERT INTO keyed SELECT long_key(g::text), 0 FROM generate_series(1, 5) g;
		UPDATE keyed SET v = 1 WHERE k = long_key('4');
		DELETE FROM keyed WHERE k = long_key('3');
	});
	compare('keyed', 'keys that are stored out of line');

	# Such a key cannot be read until its inserter is done, which here has
	# moved the row to a new entry by then.
	my $local = $node->background_psql('subscriber');
	$local->query_safe(
		q{
		DELETE FROM keyed WHERE k = long_key('1');
		BEGIN;
		INSERT INTO keyed VALUES (long_key('1') || 'xxx', 0);
	});
	$node->safe_psql('postgres', "UPDATE keyed SET v = 3 WHERE k = long_key('1')");
	$node->poll_query_until('postgres',
		"SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'transactionid'")
	  or die 'the subscriber did not wait';
	$local->query_safe(
		"UPDATE keyed SET k = long_key('1') WHERE k = long_key('1') || 'xxx'; COMMIT");
	$local->quit;
	compare('keyed', 'a row that got its key while the subscriber waited');
}

SKIP:
{
	skip 'only 18 looks for conflicts after an insert', 2 if $version < 18;

	$node->safe_psql($_, 'CREATE TABLE twice (k int, filler text)')
	  for qw(subscriber postgres);
	$node->safe_psql(
		'subscriber', q{
		CREATE UNIQUE INDEX ON twice USING fasthash (k) WHERE k > 0;
		ALTER SUBSCRIPTION changes REFRESH PUBLICATION WITH (copy_data = false);
		INSERT INTO twice VALUES (0), (-1);
		DELETE FROM twice WHERE k = 0;
	});

	# The applied row gets the first TID, so the search has returned it by the
	# time that it waits for the local one, and starts over.
	my $offset = -s $node->logfile;
	my $local = $node->background_psql('subscriber');
	$local->query_safe("BEGIN; INSERT INTO twice VALUES (1, long_key(''))");
	$node->safe_psql('subscriber', 'VACUUM (INDEX_CLEANUP ON) twice');
	$node->safe_psql('postgres', 'INSERT INTO twice VALUES (1)');
	$node->poll_query_until('postgres',
		"SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'transactionid'")
	  or die 'the subscriber did not wait';
	$local->query_safe('ROLLBACK');
	$local->quit;

	$node->wait_for_catchup('changes');
	is($node->safe_psql('subscriber', 'SELECT ctid FROM twice WHERE k = 1'),
		'(0,1)', 'a key is applied once its rival has rolled back');
	unlike(
		slurp_file($node->logfile, $offset),
		qr/multiple times/,
		'at the first attempt');
}

$node->stop;
done_testing();
