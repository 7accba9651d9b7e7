# psycopg and pgjdbc batch across their statements, as docs/drivers.md says.
#
# The settings, the Python recipe and the JDBC URL are taken from that page.

use strict;
use warnings FATAL => 'all';

use IPC::Run;
use List::Util qw(first);
use PostgreSQL::Test::Utils;
use Test::More;
use Waiting;

my $page = slurp_file('docs/drivers.md');
my ($setup) = $page =~ /^```sql\n(.*?)^```$/ms;
my ($recipe) = $page =~ /^```python\n(.*?)^```$/ms;
my ($url) = $page =~ /^(jdbc:.*)$/m;

# pgjdbc cannot use a Unix socket.
my $node = start_server('main', "listen_addresses = '127.0.0.1'");
$node->safe_psql(
	'postgres', $setup . q{
	-- Say what the session has batched and what has committed, and start afresh.
	CREATE FUNCTION report() RETURNS text LANGUAGE plpgsql SECURITY DEFINER AS $$
	DECLARE
		result text := format('%s, %s rows', (TABLE counts), (SELECT count(*) FROM orders));
	BEGIN
		CALL verify();
		TRUNCATE orders;
		RETURN result;
	END $$});

# Run a command, and return the lines that it prints, its errors included.
sub lines_of
{
	my (@command) = @_;

	IPC::Run::run(\@command, '>&', \my $output);
	return [ split /\n/, $output ];
}

sub succeeds
{
	my (@command) = @_;

	return eval { IPC::Run::run(\@command, '>&', \my $output) };
}

# Of 300 rows, each of three indexes takes 16 at once.  A session's first row goes
# uncounted if it comes alone, as it is what gets the btrees redirected.
my $by_rows = 3 * (300 - 16 - 1);
my $by_many = 3 * (300 - 16);

SKIP:
{
	my $python = first { succeeds($_, '-c', 'import psycopg') } '/usr/bin/python3',
	  'python3';

	skip 'psycopg 3 is not installed', 1 unless $python || $ENV{FASTHASH_HAS_DRIVERS};
	is_deeply(
		lines_of(
			$python // 'python3', 't/drivers/load.py',
			$node->connstr('postgres') . ' user=loader', $recipe),
		[
			(   map { "$_: ok, $by_rows entries, 3 flushes, 300 rows" }
				  qw(by_recipe one_by_one by_simple_protocol in_one_pipeline)),
			'without_begin: ok, 0 entries, 0 flushes, 300 rows',
			'with_duplicate: orders_pkey, '
			  . ($by_rows + 3)
			  . ' entries, 0 flushes, 0 rows'
		],
		'psycopg makes one batch of a transaction, in each of its ways');
}

SKIP:
{
	my $jar = $ENV{FASTHASH_PGJDBC} // '/usr/share/java/postgresql.jar';

	skip 'pgjdbc or a JDK is not installed', 1
	  unless $ENV{FASTHASH_HAS_DRIVERS} || (-r $jar && succeeds('javac', '-version'));

	$url =~ s{//.*\?}{//127.0.0.1:${\ $node->port}/postgres?};
	my $plain = $url =~ s/&reWriteBatchedInserts=true//r;

	# Each URL has a sound load, and one with a duplicate.
	my $waits = sub {
		my ($entries) = @_;

		return "ok, $entries entries, 3 flushes, 300 rows",
		  'commit 23505, ' . ($entries + 3) . ' entries, 0 flushes, 0 rows';
	};
	my $saves = sub {
		my ($counts) = @_;

		return "ok, $counts, 300 rows", "executeBatch 23505, $counts, 300 rows";
	};
	my @cases = (
		[ $url, $waits->($by_many) ],
		[ $plain, $waits->($by_rows) ],
		[ "$plain&preferQueryMode=simple", $waits->($by_rows) ],
		[ "$plain&autosave=conservative", $waits->($by_rows) ],
		[ "$plain&autosave=always", $saves->('0 entries, 0 flushes') ],
		[
			"$plain&autosave=always&cleanupSavepoints=true",
			$saves->('0 entries, 0 flushes')
		],

		# The driver makes statements of 64, 32 and 4 rows, which batch by themselves.
		[ "$url&autosave=always", $saves->(3 * 3 * (48 + 16) . ' entries, 18 flushes') ]);

	is_deeply(
		lines_of(
			'java', '-XX:TieredStopAtLevel=1',
			'-cp', $jar,
			't/drivers/Load.java', map { $_->[0] } @cases),
		[ map { @$_[ 1, 2 ] } @cases ],
		'so does pgjdbc, and with autosave it loses no row that it has acknowledged');
}

done_testing();
