# Concurrent inserts, by the scripts in bench/pgbench.

package Bench::Pgbench;

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Server;
use Exporter 'import';
use FindBin;
use IO::Select;
use List::Util qw(min sum);
use POSIX qw(ceil);

our @EXPORT = qw(measure_pgbench);

my %rows_per_statement = (insert_1 => 1, insert_10 => 10, insert_serial => 1);
my $log_prefix = 'log/transactions';

# Read pgbench's logs, and return the transactions a second between the first
# quarter and the last tenth of the run.  Before that, new backends are filling
# their caches; after it, some clients have finished.
sub steady_rate
{
	my @times;

	for my $path (glob "$log_prefix.*")
	{
		open my $log, '<', $path or die "could not read $path: $!\n";
		push @times, map { /(\d+) (\d+)$/ ? $1 + $2 / 1e6 : () } <$log>;
		close $log;
	}
	@times = sort { $a <=> $b } @times;

	my ($first, $last) = map { int($_ * $#times) } 0.25, 0.9;
	return ($last - $first) / ($times[$last] - $times[$first]);
}

# Sample what the busy clients wait for until the handle has input, and return
# the percentage of samples for each wait event.
sub sample_waits
{
	my ($handle) = @_;
	my $select = IO::Select->new($handle);
	my %samples;

	until ($select->can_read(0.02))
	{
		$samples{$_}++ for sql_list(<<~'SQL');
			SELECT coalesce(wait_event, 'CPU') FROM pg_stat_activity
			WHERE application_name = 'pgbench' AND state = 'active'
			SQL
	}
	my $total = sum values %samples;
	return map { ("wait $_" => 100 * $samples{$_} / $total) } keys %samples;
}

# Have $clients clients insert $rows rows in all into the contender's table.
# The work is fixed and not the time, so that all indexes reach the same size.
# With the option waits, also sample wait events.
sub measure_pgbench
{
	my ($contender, $script, $clients, $rows, %options) = @_;
	my $width = $rows_per_statement{$script};
	my $table = table_of($contender);
	my $path = "log/$script.sql";

	# pgbench would pass a variable as a parameter, which a table cannot be.
	open my $template, '<', "$FindBin::Bin/pgbench/$script.sql" or die "$script: $!\n";
	open my $file, '>', $path or die "could not write $path: $!\n";
	print {$file} map { s/:table\b/$table/r } <$template>;
	close $file or die "could not write $path: $!\n";

	unlink glob "$log_prefix.*";
	sql('CHECKPOINT');
	local $ENV{PGOPTIONS} = join ' ', map { '-c ' . tr/ //dr } settings_of($contender);
	open my $pgbench, '-|', qw(pgbench --no-vacuum --protocol=prepared --log),
	  "--log-prefix=$log_prefix",
	  "--file=$path", "--client=$clients", '--jobs=' . min($clients, 2),
	  '--transactions=' . ceil($rows / $width / $clients)
	  or die "could not run pgbench: $!\n";

	# pgbench prints its version at once, and then nothing until it has finished.
	sysread $pgbench, my $version, 1024;
	my %result = $options{waits} ? sample_waits($pgbench) : ();
	1 while <$pgbench>;
	close $pgbench or die "pgbench failed\n";
	return (%result, rows_per_second => steady_rate() * $width);
}

1;
