# What takes many connections, a restart or a server setting to show: the count
# of short-lived sessions, the cost of dead marks, prefetching, old snapshots.

use strict;
use warnings FATAL => 'all';

use Faults;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node =
  new_primary('node', 'enable_seqscan = off', 'enable_bitmapscan = off', 'jit = off');

sub sql { return $node->safe_psql('postgres', shift) }
sub counter { return "SELECT value FROM fasthash_activity() WHERE counter = '$_[0]';" }

# Each index has its own phase, so 200 connections give 10,000 trials, whose
# total has a standard deviation of 1,130.
sql('CREATE TABLE visits (k int);' . 'CREATE INDEX ON visits USING fasthash (k);' x 50);
$node->pgbench(
	'--no-vacuum --connect --transactions=200',
	0,
	[qr{processed: 200/200}],
	[qr/^$/],
	'connections insert one row each',
	{ visit => 'INSERT INTO visits VALUES (random() * 1e9)' });
my $counted = sql(
	q{SELECT sum(counted_entries) FROM pg_index, fasthash_stats(indexrelid)
	  WHERE indrelid = 'visits'::regclass});
cmp_ok(abs($counted - 10_000), '<', 6000, "their 10000 entries are counted as $counted");

# The table's own hints and pruning are done with before the checkpoint.
sql(q{CREATE TABLE t AS SELECT g % 2 * g AS k FROM generate_series(1, 40000) g;
	  CREATE INDEX i ON t USING fasthash (k);
	  DELETE FROM t WHERE k + 0 IN (0, 7);
	  VACUUM (INDEX_CLEANUP OFF) t;
	  CHECKPOINT});
my $lookup = 'SELECT * FROM t WHERE k IN (0, 7);';
my $output = sql("EXPLAIN (ANALYZE, BUFFERS, WAL) $lookup" . counter('entries_marked'));
like($output, qr/Index Scan.*\n20001\z/s, 'a lookup marks dead entries');
unlike($output =~ s/^Planning.*//msr,
	qr/dirtied|WAL:/, 'with checksums on, that dirties no page and writes no WAL');
is(sql($lookup . counter('entries_skipped')), 20001, 'another session skips them');

# VACUUM moves the bucket's last entry into the place of its marked first one.
sql(q{CREATE TABLE moved (k int);
	  CREATE INDEX moved_k ON moved USING fasthash (k);
	  INSERT INTO moved SELECT generate_series(1, 10);
	  DELETE FROM moved WHERE k + 0 = 1});
is(activity($node, 'SELECT * FROM moved WHERE k = 1')->{entries_marked},
	1, 'an entry is marked');
sql('VACUUM (INDEX_CLEANUP ON) moved');
is( sql('SELECT count(*) FROM moved WHERE k = ANY (ARRAY(SELECT generate_series(1, 10)))'
	),
	9,
	'the entry that takes its place is found');

# The setting is gone from 17 on.
if (sql("SELECT count(*) FROM pg_settings WHERE name = 'old_snapshot_threshold'"))
{
	$node->append_conf('postgresql.conf', 'old_snapshot_threshold = 0');
	$node->restart;

	my $reader = $node->background_psql('postgres', on_error_stop => 0);

	# An absent key, so that no page of the table can raise the error.
	my $query = 'SELECT count(*) FROM t WHERE k = -1;';

	is($reader->query("BEGIN ISOLATION LEVEL REPEATABLE READ; $query"),
		0, 'a young snapshot gets an answer');
	sql('INSERT INTO t SELECT generate_series(40001, 42000)');
	wait_until('VACUUM has declared the snapshot old',
		sub { sql('VACUUM t'); $reader->query($query) eq '' });
	like($reader->{stderr}, qr/snapshot too old/, 'an old one gets an error');
	$reader->quit;
}

done_testing();
