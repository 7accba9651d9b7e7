# fastbtree's generic records replay, among btree's own, after a crash and on a
# standby.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $primary = PostgreSQL::Test::Cluster->new('primary');
$primary->init(allows_streaming => 1);
$primary->append_conf(
	'postgresql.conf', q{
autovacuum = off
enable_seqscan = off
enable_bitmapscan = off
jit = off
shared_buffers = 16MB
});
$primary->start;
$primary->safe_psql(
	'postgres', q{
	CREATE EXTENSION fasthash;
	CREATE TABLE t (k int8, s text);
	CREATE INDEX t_k ON t USING fastbtree (k);
	CREATE UNIQUE INDEX t_s ON t USING fastbtree (s);
	CREATE UNLOGGED TABLE u AS SELECT 1 k;
	CREATE INDEX u_k ON u USING fastbtree (k);
});

$primary->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'base', has_streaming => 1);
$standby->start;

my $contents = q{SELECT count(*), md5(string_agg(k || s, '' ORDER BY s)) FROM t};
my $by_table = "SET enable_seqscan = on; SET enable_indexscan = off; $contents";
my $next = 0;

# Append in batches and row by row, onto leaves where scans have set hints.
sub load
{
	my ($settings, $rows) = @_;
	my $script = "$settings;\n";

	foreach my $memory (0, 1024, 0, 1024)
	{
		my ($from, $to) = ($next + 1, $next += $rows);

		$script .= qq{
			SET fasthash.batch_memory = $memory;
			INSERT INTO t SELECT g + g * 7 % 5, to_char(g, '0000000')
			FROM generate_series($from, $to) g;
			DELETE FROM t WHERE k > $to - 50 AND k % 3 = 0;
			DO 'BEGIN PERFORM max(s) FROM t WHERE k > $to - 50; END';
		};
	}
	$script .= "SELECT value FROM fasthash_activity() WHERE counter = 'cache_hits'";
	return $primary->safe_psql('postgres', $script) / (8 * $rows);
}

sub check
{
	my ($node, $name) = @_;
	my $expected = $primary->safe_psql('postgres', $by_table);

	$primary->wait_for_catchup($standby) if $node == $standby;
	is( $node->safe_psql(
			'postgres', qq{
			DO \$\$ BEGIN PERFORM fastbtree_verify('t_k', true), fastbtree_verify('t_s', true); END \$\$;
			$contents WHERE k > 0; $contents WHERE s > ''}),
		"$expected\n$expected",
		$name);
	return;
}

# With "all" our records are images.  With "btree" they are not, and the images
# of core's later records on the same pages are what checks them.
foreach my $checking ('all', 'btree')
{
	cmp_ok(load("SET wal_consistency_checking = '$checking'", 500),
		'>', 0.9, "the cache serves inserts while checking $checking");
	check($standby, "the standby agrees after checking $checking");
}

$primary->safe_psql('postgres', 'DELETE FROM t WHERE k BETWEEN 500 AND 3000; VACUUM t');
load('CHECKPOINT', 1000);
check($standby, 'the standby agrees after VACUUM and a checkpoint');

load('CHECKPOINT', 1000);
my $before = $primary->safe_psql('postgres', $by_table);
$primary->stop('immediate');
$primary->append_conf('postgresql.conf', 'full_page_writes = off');
$primary->start;
is($primary->safe_psql('postgres', $by_table), $before, 'a crash loses no row');
check($primary, 'the indexes are whole after a crash');

is( $primary->safe_psql(
		'postgres', q{
		INSERT INTO u VALUES (2);
		ALTER TABLE u SET LOGGED;
		SELECT k, fastbtree_verify('u_k', true) FROM u WHERE k > 0}),
	'2|',
	'an unlogged index starts afresh');

load('CHECKPOINT', 1000);
$primary->stop('immediate');
$primary->start;
check($primary, 'the indexes are whole after a crash without page images');
check($standby, 'the standby has followed');

$standby->promote;
is( $standby->safe_psql(
		'postgres', q{
		INSERT INTO t SELECT g, g FROM generate_series(100001, 101000) g;
		SELECT count(*), fastbtree_verify('t_k', true) FROM t WHERE k > 100000}),
	'1000|',
	'the promoted standby takes inserts');

done_testing();
