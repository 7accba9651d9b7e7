# pg_stat_statements and auto_explain use the same executor and utility hooks.
# In whichever order the libraries are loaded, each of them does its job.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', 'auto_explain.log_analyze = on');

my @orders = (
	'pg_stat_statements, auto_explain',
	'fasthash, pg_stat_statements, auto_explain',
	'pg_stat_statements, fasthash');

for my $number (0 .. $#orders)
{
	my ($preload, $database) = ($orders[$number], "db$number");

	$node->append_conf('postgresql.conf', "shared_preload_libraries = '$preload'");
	$node->start;
	$node->safe_psql('postgres', "CREATE DATABASE $database");
	$node->safe_psql($database,
		'CREATE EXTENSION fasthash; CREATE EXTENSION pg_stat_statements');
	$node->safe_psql($database, slurp_file('t/data/sample.sql'));

	my $log_start = -s $node->logfile;
	my $copy_data = join '', map { "$_\t$_\n" } 1 .. 5000;
	my $scattered = join '', map { $_ * 7919 % 10007 . "\n" } 1 .. 5000;
	my $flushes =
	  q{SELECT value FROM fasthash_activity() WHERE counter = 'batch_flushes'};
	my ($after_copy, $after_insert) = split /\n/, $node->safe_psql(
		$database, qq{
		LOAD 'auto_explain';
		SET auto_explain.log_min_duration = 0;
		COPY events FROM STDIN;\n$copy_data\\.
		$flushes;
		INSERT INTO events SELECT i, i FROM generate_series(1, 7000) AS i;
		$flushes;
	});
	cmp_ok($after_copy, '>', 0, "$preload: COPY is batched");
	cmp_ok($after_insert, '>', $after_copy, "$preload: INSERT is batched");

	is( $node->safe_psql(
			$database, q{
			SELECT rows FROM pg_stat_statements s JOIN pg_database d ON d.oid = s.dbid
			WHERE datname = current_database() AND query ~ '^(COPY|INSERT INTO) events'
			ORDER BY rows}),
		"5000\n7000",
		"$preload: pg_stat_statements counts both");

	# Most of these statements' WAL is that of their last flush.
	my @shares = split /\n/, $node->safe_psql(
		$database, qq{
		CREATE TABLE scattered (k int);
		SELECT 'CREATE INDEX ON scattered USING fastbtree (k)' FROM generate_series(1, 5) \\gexec
		CREATE FUNCTION share(bytes numeric, since pg_lsn) RETURNS numeric
		RETURN bytes / (pg_current_wal_insert_lsn() - since);
		CREATE FUNCTION explained(statement text, OUT plan json) LANGUAGE plpgsql AS
			\$\$ BEGIN EXECUTE 'EXPLAIN (ANALYZE, WAL, FORMAT JSON) ' || statement INTO plan; END \$\$;
		SELECT pg_current_wal_insert_lsn() AS lsn \\gset
		COPY scattered FROM STDIN;\n$scattered\\.
		SELECT share(sum(wal_bytes), :'lsn') FROM pg_stat_statements s JOIN pg_database d ON d.oid = s.dbid
		WHERE datname = current_database() AND query ~ '^COPY scattered';
		SELECT pg_current_wal_insert_lsn() AS lsn \\gset
		INSERT INTO scattered TABLE scattered;
		SELECT share(sum(wal_bytes), :'lsn') FROM pg_stat_statements s JOIN pg_database d ON d.oid = s.dbid
		WHERE datname = current_database() AND query ~ '^INSERT INTO scattered';
		SELECT pg_current_wal_insert_lsn() AS lsn \\gset
		SELECT share((plan -> 0 -> 'Plan' ->> 'WAL Bytes')::numeric, :'lsn')
		FROM explained('INSERT INTO scattered TABLE scattered');
	});
	cmp_ok(shift @shares, '>', 0.85, "$preload: $_ sees the last flush")
	  for 'pg_stat_statements of COPY', 'pg_stat_statements of INSERT', 'EXPLAIN';

	like(
		slurp_file($node->logfile, $log_start),
		qr/Function Scan on generate_series .* rows=7000[. ]/,
		"$preload: auto_explain logs the plan");

	my (undef, undef, $errors) = $node->psql($database, 'CALL check_sample()');
	is($errors, '', "$preload: the indexes work");
	$node->stop;
}

done_testing();
