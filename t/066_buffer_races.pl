# While one backend stands still between a buffer page and its bucket, no entry
# escapes it.  A standby's readers have the same protection from redo.

use strict;
use warnings FATAL => 'all';

use Faults;
use Holding;
use IndexFile;
use Operations;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_primary('node', 'enable_seqscan = off');
need_fault_points($node);

sub sql { return $node->safe_psql('postgres', shift) }
sub buffered { return sql("SELECT entries FROM fasthash_buffer_stats('i')") }

# Make an index whose only buffer page is full, of the keys 1 to 800.
sub fill_buffer
{
	sql(q{SET client_min_messages = warning;
		  SET fasthash.debug_buffer_pages = 1;
		  SET fasthash.batch_memory = 0;
		  DROP TABLE IF EXISTS t;
		  CREATE TABLE t (k bigint);
		  CREATE UNIQUE INDEX i ON t USING fasthash (k);
		  INSERT INTO t SELECT generate_series(1, 800)});
}

# Let a session end, and return what it has printed.
sub finish
{
	my ($session) = @_;
	my $psql = $session->{psql};

	$psql->quit;
	return "$psql->{stdout}$psql->{stderr}";
}

fill_buffer();
my $reader = hold_at($node, 'buffer-locked', 'SELECT count(*) FROM t WHERE k = 7');
my $mover = start_session($node, 'INSERT INTO t VALUES (0)');
ok(waits_for_page($mover), 'a move waits for a reader that lacks its bucket yet');
release($reader);
like(finish($reader), qr/^1$/m, 'which finds its row once');
finish($mover);
cmp_ok(buffered(), '<', 800, 'and then the move takes place');

# The first writer has checked its key and made room, but not added its entry.
# The second has its row in the table and its batch pending by then.
for my $case (
	[ 'a single row', 0, 0 ],
	[ 'a sparse batch', 20, 1 ],
	[ 'a dense batch', 2000, 1 ])
{
	my ($name, $others, $batched) = @$case;
	my $gate = $node->background_psql('postgres');

	fill_buffer();
	$gate->query_safe('SELECT pg_advisory_lock(0)');
	my $second = start_session(
		$node, qq{
		INSERT INTO t SELECT k FROM generate_series(-$others, 0) k
		WHERE k < 0 OR pg_advisory_xact_lock(k) IS NOT NULL;
		SELECT 'batched', (value > 0)::int FROM fasthash_activity() WHERE counter = 'batch_entries'},
		"LOAD 'fasthash'; SET fasthash.batch_unique = on;");
	wait_for_event($second, "wait_event = 'advisory'");

	# Its first rows were not batched, and have made room already.
	sql('SET fasthash.batch_memory = 0; INSERT INTO t SELECT generate_series(1001, 1800 - '
		  . buffered()
		  . ')');
	my $first = hold_at($node, 'entries-moved', 'INSERT INTO t VALUES (0)');

	$gate->quit;
	ok(waits_for_page($second), "$name waits for the other writer of its key");
	release($first);
	unlike(finish($first), qr/ERROR/, 'who succeeds');
	like(
		finish($second),
		qr/batched\|$batched.*Key \(k\)=\(0\) already exists/s,
		'and then it fails');
}

# Entries move after VACUUM has cleaned their buffer page, and before it comes to
# their buckets.
fill_buffer();
sql('DELETE FROM t WHERE k + 0 <= 400');
my $vacuum =
  hold_at($node, 'buffer-vacuumed', 'VACUUM (INDEX_CLEANUP ON, TRUNCATE OFF) t');
my $counters = activity($node,
	'SET fasthash.batch_memory = 0; INSERT INTO t SELECT generate_series(1001, 2600)');
cmp_ok($counters->{entries_moved}, '>', 1000, 'entries move during a VACUUM');
release($vacuum);
finish($vacuum);
is(stats($node, 'i')->{entries}, 2000, 'no dead one escapes it');
is(check_index($node, 'i'), 2000, 'and every live one is found');

# Redo locks a record's pages in their order.  Here an overflow page receives the
# entries, and the bucket's first page does not change.
sql(define_neighbors());
sql(setup_sql(grep { $_->{name} eq 'move to a chain' } operations()));
my $start = sql('SELECT pg_current_wal_insert_lsn()');
sql('INSERT INTO t VALUES (7)');
my $end = sql('SELECT pg_current_wal_flush_lsn()');
my $file = IndexFile->load(
	$node->data_dir . '/' . sql("CHECKPOINT; SELECT pg_relation_filepath('i')"));
my ($dump) = run_command(
	[
		'pg_waldump', '--rmgr=Generic',
		"--start=$start", "--end=$end",
		'--path=' . $node->data_dir . '/pg_wal'
	]);
my @records = map {
	join ' ',
	  map { $file->kind($_) }
	  /\bblk (\d+)/g
} split /\n/, $dump;

is_deeply(
	[ grep { /buffer/ } @records ],
	[ 'buffer bucket', 'buffer bucket overflow', 'buffer' ],
	'each record of a move has the pages that a reader locks, in its order');

done_testing();
