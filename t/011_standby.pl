# A hot standby gives right answers, or a recovery conflict, while entries move
# and go on the primary.

use strict;
use warnings FATAL => 'all';

use Faults;
use Test::More;

my $primary = new_primary('primary');
my $standby = new_standby($primary, 'standby', 'max_standby_streaming_delay = 0');

# Run SQL on the primary, and wait for its replay.
sub replay
{
	my ($sql) = @_;
	my $counters = activity($primary, $sql);

	catch_up($primary, $standby);
	return $counters;
}

sub open_reader
{
	my $reader = $standby->background_psql('postgres', on_error_stop => 0);

	$reader->query_safe(
		'SET enable_seqscan = off; SET enable_bitmapscan = off; BEGIN ISOLATION LEVEL REPEATABLE READ'
	);
	return $reader;
}

# The rows of the cursor's key stay in the bucket, move to a posting tree from
# one list or from several, or have a tree from the start.
for my $case (
	[ fasthash => 300, 'g' ],
	[ fasthash => 300, 'g % 2 * g' ],
	[ fasthash => 3000, 'g % 2 * g' ],
	[ fasthash => 5000, 'g % 2 * g' ],
	[ fastbtree => 3000, 'g % 2 * g' ])
{
	my ($method, $rows, $key) = @$case;

	replay(
		qq{
		DROP TABLE IF EXISTS t;
		CREATE TABLE t AS SELECT 0::bigint k, g v FROM generate_series(1, $rows) g;
		CREATE INDEX i ON t USING $method (k)});

	my $reader = open_reader();
	like(
		$reader->query_safe('EXPLAIN SELECT v FROM t WHERE k = 0'),
		qr/Index Scan using i/,
		"$method: the cursor uses the index");
	my $first =
	  $reader->query_safe(
		'DECLARE c SCROLL CURSOR FOR SELECT v FROM t WHERE k = 0; FETCH 10 c');

	replay("INSERT INTO t SELECT $key, -g FROM generate_series(1, 20000) g");
	my $rest = $reader->query_safe('FETCH ALL c');
	my $back = $reader->query_safe('FETCH BACKWARD ALL c');
	$reader->quit;

	is_deeply(
		[ sort { $a <=> $b } split /\n/, $_->[1] ],
		[ 1 .. $rows ],
		"$method: $_->[0], it finds $rows rows once each among new keys $key"
	) for [ forward => "$first\n$rest" ], [ backward => $back ];
}

# Only the index removes anything here: the table's one page stays too empty to
# be pruned, no catalog changes, and no VACUUM runs.  A bucket sheds before it
# splits.
my $doomed = q{
	DROP TABLE t;
	CREATE TABLE t (k bigint);
	INSERT INTO t SELECT g FROM generate_series(1, 50) g;
	CREATE INDEX i ON t USING fasthash (k);
	ALTER INDEX i SET (fillfactor = 10)};
my $shed = q{
	DELETE FROM t WHERE k + 0 <= 50;
	SET enable_seqscan = off; SET enable_bitmapscan = off;
	SELECT count(*) FROM t WHERE k = ANY (ARRAY(SELECT generate_series(1, 50::bigint)));
	INSERT INTO t SELECT g FROM generate_series(51, 180) g};

replay($doomed);
my $reader = open_reader();
my $offset = -s $standby->logfile;
is($reader->query_safe('SELECT count(*) FROM t WHERE k = 5'), 1, 'a snapshot sees a row');
is(replay($shed)->{entries_shed}, 50, 'without feedback, the primary sheds its entry');
like(
	log_since($standby, $offset),
	qr/conflict with recovery.*\n.*row versions that must be removed/,
	'which ends the snapshot');
$reader->{run}->kill_kill;

$standby->append_conf('postgresql.conf',
	"hot_standby_feedback = on\nwal_receiver_status_interval = 1");
$standby->restart;
replay($doomed);
$reader = open_reader();
$reader->query_safe('SELECT count(*) FROM t WHERE k = 5');
$primary->poll_query_until('postgres',
	'SELECT backend_xmin IS NOT NULL FROM pg_stat_replication')
  or die 'no feedback arrived';
is(replay($shed)->{entries_shed}, 0, 'with feedback, the primary sheds nothing');
is($reader->query_safe('SELECT count(*) FROM t WHERE k = 5'),
	1, 'and the snapshot lives on');
$reader->quit;

done_testing();
