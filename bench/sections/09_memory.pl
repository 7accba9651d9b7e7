# A backend's private memory during one long INSERT, and one long join.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Measure;
use Bench::Run;
use Bench::Server;

my ($early, $late) = (rows(1 / 2), rows(5));
my $interval = rows(1 / 50);

# The numbers 1 to $late.  Every so often the query notes the backend's resident
# private memory in a setting, which needs no other statement to run meanwhile.
my $numbers = <<~"SQL";
	SELECT i FROM (SELECT generate_series(1, ${late}::int8) AS i) AS numbers
	WHERE i % $interval <> 0 OR
		set_config('bench.memory', current_setting('bench.memory') || ' ' ||
			substring(pg_read_file('/proc/self/status') FROM 'RssAnon:\\s*(\\d+)'), false) <> ''
	SQL

# Run a statement over those numbers in a new backend, and record the peaks.
sub record_peaks
{
	my ($workload, $contender, $statement) = @_;
	my ($peak, $rows) = (0, 0);

	reconnect();
	sql("SET bench.memory = ''");
	with_settings([ settings_of($contender), nested_loop_settings() ],
		sub { sql($statement) });
	for my $kb (split ' ', sql('SHOW bench.memory'))
	{
		$peak = $kb if $kb > $peak;
		$rows += $interval;
		record($workload, $rows, $contender, backend_kb => $peak)
		  if $rows - $interval < $early && $rows >= $early || $rows + $interval > $late;
	}
	return;
}

compare(
	'insert, by rows',
	[ 'fasthash unbatched', 'fasthash' ],
	sub {
		my ($contender) = @_;
		my $table = create_table($contender, 'int8', unlogged => 1);

		create_index($contender);
		record_peaks('insert, by rows', $contender, "INSERT INTO $table $numbers");
	},
	repeats => 1);

compare(
	'lookup, by rows',
	['fasthash'],
	sub {
		my ($contender) = @_;
		my $table = table_of($contender);

		record_peaks('lookup, by rows',
			$contender, "SELECT count(k) FROM ($numbers) AS p LEFT JOIN $table ON k = i");
	},
	repeats => 1);
