# Servers to crash, replicate and examine.
package Faults;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(time usleep);

our @EXPORT = qw(
  new_primary new_standby catch_up crash_and_recover
  wait_until log_since wait_for_recovery
  has_fault_points need_fault_points arm
  activity stats check_index);

# Start a server that has checksums, the extension and t/data/compare.sql.
sub new_primary
{
	my ($name, @settings) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);

	$node->init(allows_streaming => 1, extra => ['--data-checksums']);
	$node->append_conf(
		'postgresql.conf',
		join "\n",
		'autovacuum = off',
		'restart_after_crash = on',
		'shared_buffers = 16MB',
		'max_connections = 20',
		'wal_keep_size = 1GB',
		'wal_retrieve_retry_interval = 50ms',
		'log_statement = none',
		'log_replication_commands = off',
		"log_line_prefix = '%m [%p] %e '",
		@settings);
	$node->start;
	$node->safe_psql('postgres',
		'CREATE EXTENSION fasthash;' . slurp_file('t/data/compare.sql'));
	return $node;
}

# Start a hot standby that streams from a primary.
sub new_standby
{
	my ($primary, $name, @settings) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);

	$primary->backup($name);
	$node->init_from_backup($primary, $name, has_streaming => 1);
	$node->append_conf('postgresql.conf', join "\n", @settings);
	$node->start;
	return $node;
}

# Poll until a function returns true.
sub wait_until
{
	my ($what, $condition) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	until ($condition->())
	{
		die "timed out waiting until $what\n" if time > $deadline;
		usleep(20_000);
	}
}

sub log_since
{
	my ($node, $offset) = @_;

	return slurp_file($node->logfile, $offset);
}

# Wait until a standby has replayed all that its primary has done.  Dies at
# once if the standby does.
sub catch_up
{
	my ($primary, $standby) = @_;

	# Committing a message flushes all that comes before it.
	my $lsn = $primary->safe_psql('postgres',
		"SELECT pg_logical_emit_message(true, 'catch up', '')");

	wait_until(
		'the standby has caught up',
		sub {
			$standby->safe_psql('postgres', "SELECT pg_last_wal_replay_lsn() > '$lsn'")
			  eq 't';
		});
}

sub crash_and_recover
{
	my ($node) = @_;

	$node->stop('immediate');
	$node->start;
}

# Wait for the restart that follows a backend's death after a log offset.
sub wait_for_recovery
{
	my ($node, $offset) = @_;

	wait_until(
		'the server has recovered',
		sub {
			my $log = log_since($node, $offset);

			die "recovery failed:\n$log" if $log =~ /database system is shut down/;
			$log =~ /reinitializing.*ready to accept connections/s;
		});
}

sub has_fault_points
{
	my ($node) = @_;

	return $node->safe_psql('postgres',
		"LOAD 'fasthash'; SELECT count(*) FROM pg_settings WHERE name = 'fasthash.fault_point'"
	);
}

# Skip the whole test file in a release build.
sub need_fault_points
{
	my ($node) = @_;

	plan skip_all => 'fault points need a build with -DFASTHASH_FAULTS'
	  unless has_fault_points($node);
}

# Return SQL that makes a fault point act, after letting some passes through.
sub arm
{
	my ($point, $action, $skip) = @_;

	$skip //= 0;
	return "LOAD 'fasthash'; SET fasthash.fault_action = '$action';"
	  . "SET fasthash.fault_skip = $skip; SET fasthash.fault_point = '$point';";
}

# Run SQL in a new session, and return a hash of that session's counters.
sub activity
{
	my ($node, $sql) = @_;
	my $output =
	  $node->safe_psql('postgres', "$sql;\nSELECT 'counter', * FROM fasthash_activity()");

	return { $output =~ /^counter\|(\w+)\|(\d+)$/mg };
}

# Return fasthash_stats() as a hash.
sub stats
{
	my ($node, $index) = @_;
	my $output = $node->safe_psql('postgres',
		"SELECT key, value FROM fasthash_stats('$index') s, json_each_text(to_json(s))");

	return { $output =~ /^(\w+)\|(.*)$/mg };
}

# Verify an index, compare it with its table, and return its number of rows.
sub check_index
{
	my ($node, $index) = @_;

	return $node->safe_psql('postgres', "SELECT check_index('$index')");
}

1;
