# Concurrent clients, running the scripts in bench/pgbench.

package Bench::Pgbench;

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Server;
use Exporter 'import';
use FindBin;
use IO::Select;
use List::Util qw(min);
use POSIX qw(ceil);

our @EXPORT = qw(run_pgbench measure_pgbench);

my $log_prefix = 'log/transactions';

# Return in order what a function makes of the fields of each line in pgbench's logs.
sub logged
{
	my ($function) = @_;
	my @values;

	for my $path (glob "$log_prefix.*")
	{
		open my $log, '<', $path or die "could not read $path: $!\n";
		push @values, map { $function->(split) } <$log>;
		close $log;
	}
	@values = sort { $a <=> $b } @values;
	return @values;
}

sub latencies
{
	my @times = logged(sub { $_[2] });

	return (p999_us => $times[ 0.999 * $#times ], p9999_us => $times[ 0.9999 * $#times ]);
}

# Return the transactions a second between the first quarter and the last tenth
# of the run.  Before that, new backends are filling their caches; after it, some
# clients have finished.
sub steady_rate
{
	my @times = logged(sub { $_[4] + $_[5] / 1e6 });
	my ($first, $last) = map { int($_ * $#times) } 0.25, 0.9;
	return ($last - $first) / ($times[$last] - $times[$first]);
}

# Until the handle has input, run a checkpoint each time that the number of
# transactions with an ID since $first reaches one of @counts.
sub run_checkpoints
{
	my ($handle, $first, @counts) = @_;
	my $select = IO::Select->new($handle);

	while (@counts && !$select->can_read(0.02))
	{
		next if next_xid() - $first < $counts[0];
		sql('CHECKPOINT');
		shift @counts;
	}
}

sub next_xid
{
	return sql('SELECT pg_snapshot_xmax(pg_current_snapshot())');
}

# Have $clients clients run a script $count times in all, and return the metrics.
#
# Options: table, for the script's :table; variables, for its others; settings;
# checkpoints, as for run_checkpoints(); and latency,
# to report the slowest runs, and the rate over the whole time, stalls and all.
sub run_pgbench
{
	my ($script, $clients, $count, %options) = @_;
	my $path = "log/$script.sql";
	my %variables = %{ $options{variables} // {} };
	my $first = next_xid();

	# pgbench would pass a variable as a parameter, which a table cannot be.
	open my $template, '<', "$FindBin::Bin/pgbench/$script.sql" or die "$script: $!\n";
	open my $file, '>', $path or die "could not write $path: $!\n";
	print {$file} map { s/:table\b/$options{table}/r } <$template>;
	close $file or die "could not write $path: $!\n";

	unlink glob "$log_prefix.*";
	local $ENV{PGOPTIONS} = join ' ', map { '-c ' . tr/ //dr } @{ $options{settings} };
	open my $pgbench, '-|', qw(pgbench --no-vacuum --protocol=prepared --log),
	  "--log-prefix=$log_prefix", (map { "--define=$_=$variables{$_}" } keys %variables),
	  "--file=$path", "--client=$clients", '--jobs=' . min($clients, 2),
	  '--transactions=' . ceil($count / $clients)
	  or die "could not run pgbench: $!\n";

	# pgbench prints its version at once, and then nothing until it has finished.
	sysread $pgbench, my $version, 1024;
	run_checkpoints($pgbench, $first, @{ $options{checkpoints} // [] });
	my $report = join '', <$pgbench>;
	close $pgbench or die "pgbench failed\n";

	return (rows_per_second => steady_rate()) unless $options{latency};
	my ($rate) = $report =~ /^tps = ([\d.]+)/m or die "pgbench reported no rate\n";
	return (rows_per_second => $rate, latencies());
}

# Have $clients clients insert $rows rows in all into the contender's table, one at a
# time.  The work is fixed and not the time, so that all indexes reach the same size.
sub measure_pgbench
{
	my ($contender, $script, $clients, $rows) = @_;

	sql('CHECKPOINT');
	return run_pgbench(
		$script, $clients, $rows,
		table => table_of($contender),
		settings => [ settings_of($contender) ]);
}

1;
