# Loads into ordinary btrees, with and without fasthash.accelerate_btree.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Loads;
use Bench::Measure;
use Bench::Run;
use Bench::Server;
use List::Util qw(max sum);

my @btrees = ('btree', 'btree accelerated');
my $uuids = ['random uuid'];
my $foreign_key = rows(1 / 20) . ' values';

sub compare_copies
{
	my ($workload, $columns, $rows, @others) = @_;

	compare(
		$workload,
		[ @btrees, @others ],
		sub { measure_copies($_[0], $columns, $rows) },
		repeats => 1);
}

# Measure four COPYs that run at once.
sub measure_loaders
{
	my ($contender) = @_;
	my $share = rows(1 / 8);
	my @copies =
	  map { copy_statement($uuids, $_ * $share + 1, ($_ + 1) * $share) } 0 .. 3;
	my @sessions = map { new_session() } @copies;

	create_loaded($contender, $uuids);
	sql('CHECKPOINT');
	for my $session (@sessions)
	{
		$session->do("SET $_") for settings_of($contender);
	}

	my $position = wal_since();
	my $ns = timed_together(\@sessions, @copies);
	my $batched = sum map {
		$_->selectrow_array(
			"SELECT value FROM fasthash_activity() WHERE counter = 'batch_entries'")
	} @sessions;

	die "$contender batched only $batched entries\n"
	  if is_ours($contender) && $batched < 3 * $share;
	return (
		ns_per_row => $ns / 4 / $share,
		wal_per_row => wal_since($position) / 4 / $share);
}

# Measure an INSERT whose trigger searches the index for every $interval-th row,
# and so forces out what has been batched.
sub measure_trigger
{
	my ($contender, $interval) = @_;
	my $rows = rows(1 / 40);
	my $keys = key_table('random int8', 1, $rows);

	create_loaded($contender, ['random int8']);
	sql(<<~"SQL");
		CREATE TRIGGER search BEFORE INSERT ON loaded FOR EACH ROW
		WHEN (NEW.k0 % $interval = 0) EXECUTE FUNCTION search_loaded()
		SQL
	return measure_insert(
		$contender, "INSERT INTO loaded SELECT k FROM $keys",
		$rows, accelerated_entries => 1 / $rows);
}

sub measure_transactions
{
	my ($contender) = @_;
	my @inserts = map { "INSERT INTO loaded VALUES ('$_')" }
	  sql_list(key_query('random uuid', 1, rows(1 / 400)));

	# pg_stat_wal leaves out the page headers, whose number depends on the start.
	create_loaded($contender, $uuids);
	sql('CHECKPOINT',
		"INSERT INTO loaded VALUES (NULL)",
		'SELECT pg_stat_force_next_flush()');
	my $written = 'SELECT wal_bytes FROM pg_stat_wal';
	my $before = sql($written);

	with_settings([ settings_of($contender) ],
		sub { sql(@inserts, 'SELECT pg_stat_force_next_flush()') });
	return (wal_per_row => (sql($written) - $before) / @inserts);
}

compare_copies('random UUIDs', $uuids, rows());
compare_copies('a foreign key', [$foreign_key], rows());
compare_copies(
	'UUID, foreign key and timestamp',
	[ 'random uuid', $foreign_key, 'ascending timestamptz' ],
	rows(), 'btree rebuilt');
compare_copies('URLs', ['url'], rows(1 / 4));
compare('four loaders at once', \@btrees, \&measure_loaders, repeats => 1);
compare('one-row transactions', \@btrees, \&measure_transactions, repeats => 1);

sql(<<~'SQL');
	CREATE FUNCTION search_loaded() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off
	AS 'BEGIN PERFORM FROM loaded WHERE k0 = NEW.k0; RETURN NEW; END'
	SQL
for my $interval (1, 30, 1000)
{
	compare(
		'a trigger reads the index, by rows between reads',
		\@btrees,
		sub { measure_trigger($_[0], $interval) },
		point => $interval);
}

# The index takes 40 bytes a row.
my $rows = rows(1 / 2);
restart('shared_buffers=' . max(16, int($rows * 40 / 8192 / 5)));
compare_copies('an index of five times shared_buffers', $uuids, $rows);
restart();
