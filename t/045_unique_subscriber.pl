# A subscriber that applies a load before it commits never meets a duplicate that
# the publisher has yet to find.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my ($publisher, $subscriber) =
  map { PostgreSQL::Test::Cluster->new($_) } qw(publisher subscriber);

for my $node ($publisher, $subscriber)
{
	$node->init(allows_streaming => 'logical');
	$node->append_conf('postgresql.conf', 'logical_decoding_work_mem = 64kB');
	$node->start;
	$node->safe_psql('postgres',
		'CREATE TABLE t (k int PRIMARY KEY, v int); CREATE INDEX ON t (v)');
}

my $streaming =
  $subscriber->safe_psql('postgres', 'SHOW server_version_num') >= 160000
  ? 'parallel'
  : 'on';
$publisher->safe_psql('postgres', 'CREATE PUBLICATION everything FOR ALL TABLES');
$subscriber->safe_psql(
	'postgres', qq{
	CREATE SUBSCRIPTION s CONNECTION '${\ $publisher->connstr} dbname=postgres'
	PUBLICATION everything WITH (streaming = $streaming, copy_data = off, disable_on_error)}
);

my (undef, undef, $errors) = $publisher->psql(
	'postgres', q{
	LOAD 'fasthash';
	SET fasthash.accelerate_btree = on;
	SET fasthash.batch_unique = on;
	INSERT INTO t SELECT CASE g WHEN 100 THEN -50 ELSE -g END, g FROM generate_series(1, 20000) g;
	SET client_min_messages = debug1;
	INSERT INTO t SELECT -g, g FROM generate_series(1, 20) g;
	RESET client_min_messages;
	INSERT INTO t SELECT g * 7919 % 20011, g FROM generate_series(1, 20000) g;
}, on_error_stop => 0);
like($errors, qr/Key \(k\)=\(-50\) already exists/, 'the first load fails');
like($errors, qr/"t_pkey" is not batched\n.*published/, 'the key goes row by row');
unlike($errors, qr/"t_v_idx" is not batched/, 'the other index does not');

$publisher->wait_for_catchup('s');
is($subscriber->safe_psql('postgres', 'SELECT count(*) FROM t'),
	20020, 'the subscriber has the others');
unlike(slurp_file($subscriber->logfile), qr/duplicate key/, 'and has met no duplicate');
ok( $publisher->poll_query_until(
		'postgres', 'SELECT stream_txns > 0 FROM pg_stat_replication_slots'),
	'a load was streamed');

done_testing();
