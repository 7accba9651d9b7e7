# A subscriber's first copy of a table with four btrees.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Loads;
use Bench::Measure;
use Bench::Run;
use Bench::Server;
use Time::HiRes qw(sleep time);

my $columns = four_indexes(rows());

# The publisher is another database of the same server.  The time is that for which
# the table's state says that it is being copied.
sub measure_synchronization
{
	my ($contender, $publisher) = @_;
	my $copied =
	  "SELECT count(*) FROM pg_subscription_rel WHERE srsubstate NOT IN ('i', 'd')";
	my $copying = "SELECT count(*) FROM pg_subscription_rel WHERE srsubstate <> 'i'";

	create_loaded($contender, $columns);
	$publisher->do("SELECT pg_create_logical_replication_slot('copying', 'pgoutput')");
	sql('CHECKPOINT', map { "ALTER DATABASE postgres SET $_" } settings_of($contender));

	my $position = wal_since();
	sql(    "CREATE SUBSCRIPTION copying CONNECTION 'host=$ENV{PGHOST} dbname=publisher'"
		  . ' PUBLICATION everything WITH (create_slot = false)');
	sleep(0.005) until sql($copying);
	my $start = time;
	sleep(0.02) until sql($copied);
	my %result = (
		ns_per_row => (time - $start) * 1e9 / rows(),
		wal_per_row => wal_since($position) / rows());

	sql('DROP SUBSCRIPTION copying', 'ALTER DATABASE postgres RESET ALL');
	sql('SELECT count(*) FROM loaded') == rows() or die "the copy is incomplete\n";
	return %result;
}

restart(
	'wal_level=logical',
	'shared_preload_libraries=fasthash',
	'wal_retrieve_retry_interval=100ms');
sql('CREATE DATABASE publisher');
{
	local $ENV{PGDATABASE} = 'publisher';
	my $publisher = new_session();

	$publisher->do($_)
	  for 'CREATE SCHEMA bench',
	  'CREATE TABLE loaded AS ' . row_query(kinds_of($columns), 1, rows()),
	  'VACUUM (FREEZE) loaded', 'CREATE PUBLICATION everything FOR TABLE loaded';
	compare(
		"a subscriber's first copy",
		[ 'no index', 'btree', 'btree batch_unique' ],
		sub { measure_synchronization($_[0], $publisher) });
}
sql('DROP DATABASE publisher WITH (FORCE)');
restart();
