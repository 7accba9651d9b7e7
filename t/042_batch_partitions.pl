# One statement batches for 1,000 partitions, within one memory limit.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf(
	'postgresql.conf', q{
	max_locks_per_transaction = 512
	shared_buffers = 128MB
	autovacuum = off
	log_statement = none
});
$node->start;

my $btree =
  $node->safe_psql('postgres',
	"SELECT current_setting('fasthash.accelerate_btree', true)") eq 'on'
  ? 'btree'
  : 'fastbtree';
my $verify = $btree eq 'btree' ? 'bt_index_parent_check' : 'fastbtree_verify';
my $entries =
  $btree eq 'btree'
  ? 'SELECT tuple_count FROM pgstattuple(c.oid)'
  : 'SELECT entries FROM fastbtree_stats(c.oid)';

# The methods take turns, which halves the time to create the indexes.
$node->safe_psql(
	'postgres', qq{
	CREATE EXTENSION fasthash;
	CREATE EXTENSION amcheck;
	CREATE EXTENSION pgstattuple;
	CREATE TABLE t (k int) PARTITION BY RANGE (k);
	SELECT format('CREATE TABLE p%s PARTITION OF t FOR VALUES FROM (%s) TO (%s)',
				  i, i * 100, i * 100 + 100),
		   format('CREATE INDEX ON p%s USING %s (k)', i, (ARRAY['fasthash', '$btree'])[i % 2 + 1])
	FROM generate_series(0, 999) i \\gexec
});

# Each load gives each partition 30 rows, in turns, of which 14 are batched.
my %flushes;
foreach my $memory (qw(32MB 64kB))
{
	(my $batched, $flushes{$memory}) = split /\n/, $node->safe_psql(
		'postgres', qq{
		SET fasthash.batch_memory = '$memory';
		INSERT INTO t SELECT g % 1000 * 100 + g / 1000 FROM generate_series(0, 29999) g;
		SELECT value FROM fasthash_activity()
		WHERE counter IN ('batch_entries', 'batch_flushes') ORDER BY counter;
	});
	is($batched, 14_000, "all partitions batch in $memory");
}
is($flushes{'32MB'}, 1000, 'with room for all, each batch is written once');
cmp_ok($flushes{'64kB'}, '>', 2000, 'with less, they are written as memory runs out');

is( $node->safe_psql(
		'postgres', qq{
		SELECT sum((fasthash_stats(c.oid)).entries), count(fasthash_verify(c.oid, true))
		FROM pg_class c JOIN pg_am a ON a.oid = relam WHERE amname = 'fasthash';
		SELECT sum(($entries)), count($verify(c.oid, true))
		FROM pg_class c JOIN pg_am a ON a.oid = relam WHERE amname = '$btree' AND relname ~ '^p\\d';
	}),
	"30000|500\n30000|500",
	'each row has one entry');

done_testing();
