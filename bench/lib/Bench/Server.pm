# The driver's connection to the throwaway cluster, and control of that cluster.
# libpq's environment and PGDATA say where it is.

package Bench::Server;

use strict;
use warnings FATAL => 'all';

use DBI;
use Exporter 'import';
use POSIX qw(sysconf _SC_CLK_TCK);
use Time::HiRes qw(clock_gettime CLOCK_MONOTONIC);

our @EXPORT = qw(sql sql_list timed new_session reconnect in_database_copy restart
  while_stopped crash_and_recover sync_cluster server_cpu_seconds);

my $session;

# Return a connection whose backend has the library loaded, and dies at an error.
sub new_session
{
	my $new = DBI->connect('dbi:Pg:', undef, undef,
		{ RaiseError => 1, PrintError => 0, ShowErrorStatement => 1 });

	$new->do("LOAD 'fasthash'");
	return $new;
}

# Run a statement, and return all values of its rows in one list.
sub sql_list
{
	my ($statement) = @_;
	my $handle = $session->prepare($statement, { pg_direct => 1 });

	$handle->execute;
	return $handle->{NUM_OF_FIELDS} ? map { @$_ } @{ $handle->fetchall_arrayref } : ();
}

# Run statements, each in its own transaction, and return the last one's first value.
sub sql
{
	my (@statements) = @_;
	my $value;

	($value) = sql_list($_) for @statements;
	return $value;
}

sub nanoseconds
{
	return clock_gettime(CLOCK_MONOTONIC) * 1e9;
}

# The same, but return the nanoseconds that they took, and then that value.
sub timed
{
	my (@statements) = @_;
	my $start = nanoseconds();
	my $value = sql(@statements);
	my $ns = nanoseconds() - $start;

	return wantarray ? ($ns, $value) : $ns;
}

# Go on in a fresh backend.
sub reconnect
{
	$session = new_session();
}

# Call a function in a copy of the database, which is then dropped.  No other session
# may be connected.  Copying takes a checkpoint, and leaves nothing in shared_buffers.
sub in_database_copy
{
	my ($function) = @_;

	sql('DROP DATABASE IF EXISTS copy WITH (FORCE)',
		"CREATE DATABASE copy TEMPLATE $ENV{PGDATABASE} STRATEGY file_copy");
	my @result = do
	{
		local $ENV{PGDATABASE} = 'copy';
		reconnect();
		$function->();
	};
	reconnect();
	sql('DROP DATABASE copy WITH (FORCE)');
	return @result;
}

sub stop
{
	my ($mode) = @_;

	undef $session;
	system(qw(pg_ctl stop --silent --timeout=600 --mode), $mode) == 0
	  or die "could not stop the server\n";
}

# Start with extra settings, and return the new log.
sub start
{
	my (@settings) = @_;
	my $log = 'log/restart.log';
	my $options = join ' ', map { "-c $_" } @settings;

	unlink $log;
	system(qw(pg_ctl start --silent --timeout=600 --log), $log, '-o', $options) == 0
	  or die "could not start the server; see $log\n";
	reconnect();

	open my $file, '<', $log or die "could not read $log: $!\n";
	return join '', <$file>;
}

# Call a function while the server is down.
sub while_stopped
{
	my ($function) = @_;

	stop('fast');
	my $error = eval { $function->(); 1 } ? undef : $@;
	start();
	die $error if $error;
}

# Restart with the configured settings, overridden by the given "name=value"s.
sub restart
{
	my (@settings) = @_;

	stop('fast');
	start(@settings);
}

# Crash, start with the given settings, and return the nanoseconds that the server
# spent replaying WAL.
sub crash_and_recover
{
	my (@settings) = @_;

	stop('immediate');
	start(@settings) =~ /redo done .* elapsed: ([\d.]+) s/
	  or die "the server did not report the end of recovery\n";
	return $1 * 1e9;
}

# Put on disk what was written with fsync off, or the next measurement would.
sub sync_cluster
{
	system('sync', '--file-system', $ENV{PGDATA}) == 0 or die "sync failed\n";
}

# Return the CPU time of all processes that the server has had since it started.
sub server_cpu_seconds
{
	my ($postmaster) = sql("SELECT pg_read_file('postmaster.pid')") =~ /^(\d+)/;
	my $ticks = 0;

	# A backend's time passes to the postmaster as it exits, so let it finish that.
	Time::HiRes::sleep(0.3);
	for my $path (glob '/proc/[0-9]*/stat')
	{
		open my $file, '<', $path or next;
		my ($pid, $rest) = (<$file> // '') =~ /^(\d+) \(.*\) (.*)/ or next;
		my ($parent, @times) = (split ' ', $rest)[ 1, 11 .. 14 ];

		next unless $pid == $postmaster || $parent == $postmaster;
		$ticks += $_ for @times;
	}
	return $ticks / sysconf(_SC_CLK_TCK);
}

1;
