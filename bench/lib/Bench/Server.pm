# The driver's connection to the throwaway cluster, and control of that cluster.
# libpq's environment and PGDATA say where it is.

package Bench::Server;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use IPC::Open2;
use Time::HiRes qw(clock_gettime CLOCK_MONOTONIC);

our @EXPORT = qw(sql timed reconnect restart crash_and_recover);

my $end_marker = '-- end of output --';
my ($psql, $from_psql, $to_psql);

sub disconnect
{
	return unless $psql;
	close $to_psql;
	waitpid $psql, 0;
	undef $_ for $psql, $from_psql, $to_psql;
}

# Run statements, each in its own transaction, and return what they print.
# Dies at the first error.
sub sql
{
	my (@statements) = @_;
	my @lines;

	$psql //= open2($from_psql, $to_psql, qw(psql -X -q -A -t -v ON_ERROR_STOP=1));
	print {$to_psql} map({ "$_;\n" } @statements), "\\echo '$end_marker'\n";
	while (my $line = <$from_psql>)
	{
		chomp $line;
		return join "\n", @lines if $line eq $end_marker;
		push @lines, $line;
	}
	disconnect();
	die "failed: @statements\n";
}

# Run a statement, and return the nanoseconds that it took and its output.
sub timed
{
	my ($statement) = @_;
	my $start = clock_gettime(CLOCK_MONOTONIC);
	my $output = sql($statement);
	my $ns = (clock_gettime(CLOCK_MONOTONIC) - $start) * 1e9;

	return wantarray ? ($ns, $output) : $ns;
}

# Go on in a fresh backend.
sub reconnect
{
	disconnect();
	sql('SELECT');
}

# Stop in the given mode, start with extra settings, and return the new log.
sub cycle
{
	my ($mode, @settings) = @_;
	my $log = 'log/restart.log';
	my $options = join ' ', map { "-c $_" } @settings;

	disconnect();
	system(qw(pg_ctl stop --silent --timeout=600 --mode), $mode) == 0
	  or die "could not stop the server\n";
	unlink $log;
	system(qw(pg_ctl start --silent --timeout=600 --log), $log, '-o', $options) == 0
	  or die "could not start the server; see $log\n";
	reconnect();

	open my $file, '<', $log or die "could not read $log: $!\n";
	return join '', <$file>;
}

# Restart with the configured settings, overridden by the given "name=value"s.
sub restart
{
	my (@settings) = @_;

	cycle('fast', @settings);
}

# Crash, and return the nanoseconds that the server then spent replaying WAL.
sub crash_and_recover
{
	cycle('immediate') =~ /redo done .* elapsed: ([\d.]+) s/
	  or die "the server did not report the end of recovery\n";
	return $1 * 1e9;
}

1;
