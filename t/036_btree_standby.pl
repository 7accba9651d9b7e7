# Loads into accelerated btrees replay on a standby that never loads the library,
# to pages that are the primary's byte for byte.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $primary = PostgreSQL::Test::Cluster->new('primary');
$primary->init(allows_streaming => 1);
$primary->append_conf('postgresql.conf', "autovacuum = off\nshared_buffers = 16MB");
$primary->start;

# There is no CREATE EXTENSION fasthash.
$primary->safe_psql(
	'postgres', q{
	CREATE EXTENSION amcheck;
	CREATE TABLE t (id int8 PRIMARY KEY, ref uuid UNIQUE, parent int, name text);
	CREATE INDEX ON t (parent);
	CREATE INDEX ON t (name DESC, parent);
});
$primary->backup('base');

my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

my $next = 0;

# Load densely and sparsely, onto leaves where scans have set hints, and return
# the kinds of record that this wrote.
sub load
{
	my ($settings) = @_;
	my $start = $primary->lsn('insert');
	my $script = qq{LOAD 'fasthash'; SET fasthash.accelerate_btree = on;
		SET fasthash.batch_unique = on; SET enable_seqscan = off; SET enable_bitmapscan = off; $settings;};

	for my $rows (3000, 40, 1500)
	{
		my ($from, $to) = ($next + 1, $next += $rows);

		$script .= qq{
			INSERT INTO t SELECT g, md5(g::text)::uuid, hashint4(g) % 200, md5((g % 900)::text)
			FROM generate_series($from, $to) g;
			DELETE FROM t WHERE parent = $to % 200;
			SELECT count(*) FROM t WHERE parent = $to % 200;};
	}
	$primary->safe_psql('postgres', $script);

	my ($records) = run_command(
		[
			'pg_waldump', '--stats=record',
			'--path', $primary->data_dir . '/pg_wal',
			'--start', $start,
			'--end', $primary->lsn('flush')
		]);
	return $records;
}

sub check
{
	my ($node, $function, $name) = @_;
	my $contents = 'SELECT count(*), sum(id) FROM t WHERE parent > -200';

	$primary->wait_for_catchup($standby);
	is( $node->safe_psql(
			'postgres', qq{
			SELECT count($function(indexrelid, true)) FROM pg_index WHERE indrelid = 't'::regclass;
			SET enable_seqscan = off; $contents}),
		"4\n"
		  . $primary->safe_psql(
			'postgres',
			"SET enable_indexscan = off; SET enable_bitmapscan = off; $contents"),
		$name);
	return;
}

# With "all" our generic records are images.  With "btree" they are not, and the
# images of later records on the same pages are what checks them.
for my $checking ('all', 'btree')
{
	my $records = load("SET wal_consistency_checking = '$checking'");

	like($records, qr{^$_}m, "checking $checking, there are $_ records")
	  for qw(Generic Btree/SPLIT_R Btree/INSERT_LEAF Btree/DEDUP);
	check($standby, 'bt_index_check', "the standby agrees after checking $checking");
}

load('CHECKPOINT');
$primary->stop('immediate');
$primary->append_conf('postgresql.conf', 'full_page_writes = off');
$primary->start;
check($primary, 'bt_index_parent_check', 'the indexes are whole after a crash');

load('DELETE FROM t WHERE id < 5000; VACUUM t; CHECKPOINT');
$primary->stop('immediate');
$primary->start;
check($primary, 'bt_index_parent_check', 'and after one without page images');
check($standby, 'bt_index_check', 'the standby has followed');

done_testing();
