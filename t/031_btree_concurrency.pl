# Writers race for fastbtree's cached leaves, while VACUUM deletes and reuses
# them and fastbtree_verify() looks on.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf(
	'postgresql.conf', q{
autovacuum = off
enable_seqscan = off
jit = off
log_statement = none
});
$node->start;
$node->safe_psql('postgres', 'CREATE EXTENSION fasthash; CREATE EXTENSION amcheck');

sub pgbench
{
	my ($name, $transactions, $scripts) = @_;

	$node->pgbench(
		"--no-vacuum --client=6 --transactions=$transactions --random-seed=1",
		0, [qr{processed: (\d+)/\1}], [qr{\A(?!.*(?:error|ERROR))}s],
		$name, $scripts);
	return;
}

# Core's amcheck accepts the index while it poses as a btree.
sub check
{
	my ($index) = @_;
	my (undef, undef, $errors) = $node->psql(
		'postgres', qq{
		SELECT fastbtree_verify('$index', true);
		BEGIN;
		UPDATE pg_class SET relam = (SELECT oid FROM pg_am WHERE amname = 'btree')
		WHERE oid = '$index'::regclass;
		SELECT bt_index_parent_check('$index', true, true);
		ROLLBACK;});

	is($errors, '', "$index is sound");
	return;
}

# Each key is drawn four times in a row, so writers meet at the right edge.
$node->safe_psql(
	'postgres', q{
	CREATE SEQUENCE s MINVALUE 0;
	CREATE TABLE counts (k int8, n int);
	CREATE UNIQUE INDEX counts_k ON counts USING fastbtree (k);
});
pgbench(
	'racing upserts',
	600,
	{
		'031_upsert' => q{
		INSERT INTO counts VALUES (nextval('s') / 4, 1)
		ON CONFLICT (k) DO UPDATE SET n = counts.n + 1}
	});
is($node->safe_psql('postgres', 'SELECT count(*), min(n), max(n) FROM counts'),
	'900|4|4', 'each key has one row, which counted all of its writers');
check('counts_k');

# A queue.  Its wide keys make a tall tree, whose internal pages die as well.
$node->safe_psql(
	'postgres', q{
	CREATE TABLE queue (k bigserial, pad text DEFAULT '');
	ALTER TABLE queue ALTER pad SET STORAGE PLAIN;
	CREATE INDEX queue_k ON queue USING fastbtree (k);
	CREATE INDEX queue_wide ON queue USING fastbtree ((pad || lpad(k::text, 7, '0')));
});
pgbench(
	'a queue',
	120,
	{
		'031_row@8' => q{INSERT INTO queue (pad) VALUES (repeat('x', 400))},
		'031_batch@6' =>
		  q{INSERT INTO queue (pad) SELECT repeat('x', 400) FROM generate_series(1, 60)},
		'031_abort@1' => q{
		BEGIN;
		INSERT INTO queue (pad) SELECT repeat('x', 400) FROM generate_series(1, 200);
		ROLLBACK;},
		'031_consume@2' => q{
		DELETE FROM queue WHERE ctid = ANY (array(
			SELECT ctid FROM queue WHERE k < (SELECT last_value - 500 FROM queue_k_seq)
			FOR UPDATE SKIP LOCKED));
		SET client_min_messages = error;
		VACUUM (SKIP_LOCKED, TRUNCATE OFF, INDEX_CLEANUP ON) queue;},
		'031_verify@2' =>
		  q{SELECT fastbtree_verify('queue_k', true), fastbtree_verify('queue_wide')}
	});
check('queue_k');
check('queue_wide');

# Among other writers, batches shrink so that their entries do not come late.
$node->safe_psql('postgres',
	'CREATE TABLE events (k bigserial); CREATE INDEX ON events USING fastbtree (k)');
my $elsewhere = "psql -X -q -d '" . ($node->connstr('postgres') =~ s/'//gr) . "' -c";
my $load = q{
	INSERT INTO events SELECT FROM generate_series(1, 2000);
	SELECT value FROM fasthash_activity() WHERE counter = 'batch_flushes';};
my ($alone, $total) = split /\n/,
  $node->safe_psql('postgres',
	"$load\n\\! $elsewhere 'INSERT INTO events DEFAULT VALUES'\n$load");
cmp_ok($alone, '<', 10, 'a lone writer writes few batches');
cmp_ok($total - $alone, '>', 100, 'and many once it has seen another');

# A backend's cached leaf is deleted, and then reused in another key range.
$node->safe_psql(
	'postgres', q{
	CREATE TABLE t (k int);
	CREATE INDEX t_k ON t USING fastbtree (k);
	INSERT INTO t SELECT g * 10 FROM generate_series(1, 2000) g;
});
is( $node->safe_psql(
		'postgres', qq{
		INSERT INTO t SELECT generate_series(10970, 10979);
		DELETE FROM t WHERE k BETWEEN 3000 AND 17000;
		VACUUM t;
		SELECT free_pages FROM fastbtree_stats('t_k');
		DO 'BEGIN PERFORM pg_current_xact_id(); END';
		DELETE FROM t WHERE k = 10;
		VACUUM (INDEX_CLEANUP ON) t;
		\\! $elsewhere 'INSERT INTO t SELECT generate_series(30001, 32000)'
		SELECT free_pages FROM fastbtree_stats('t_k');
		INSERT INTO t VALUES (10980), (10981);
		SELECT array_agg(k) FROM t WHERE k BETWEEN 3000 AND 17000;}),
	"3\n0\n{10980,10981}",
	'a reused leaf is not mistaken for the old one');
check('t_k');

done_testing();
