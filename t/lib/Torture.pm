# A primary and a hot standby under load, and the faults that befall them.
#
# The clients are the pgbench scripts of t/data/torture.  They raise an error
# at any wrong answer, so the verdict is read from the servers' logs.
package Torture;

use strict;
use warnings FATAL => 'all';

use Faults;
use File::Path qw(rmtree);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Time::HiRes qw(sleep);

my $scripts = 't/data/torture';
my $tables = 'items, counters_0, counters_1, counters_2, counters_3, children';

# What crashes, lock waits and recovery conflicts make a server say.
my $expected_message = qr{
	^(?: 40001 | 40P01 | 57P0[123] | 08... ) \s
	| fault\ point\ "[\w-]+"\ fired
	| could\ not\ (?: receive\ data\ from | send\ data\ to ) \ WAL\ stream
	| could\ not\ connect\ to\ the\ primary
	| PID\ \d+\ is\ not\ a\ PostgreSQL
	| replication\ slot\ "\w+"\ is\ active
	| (?: cannot\ reindex | skipping\ reindex\ of ) \ invalid\ index
}x;

sub pick
{
	my @choices = @_;

	return $choices[ rand @choices ];
}

sub new
{
	my ($class) = @_;
	my $self = bless { clients => [], offsets => {}, totals => {} }, $class;

	# With so few buffers, pages reach the disk at all stages of their life.
	$self->{primary} = new_primary(
		'node_0',
		'shared_buffers = 2MB',
		'max_wal_size = 64MB',
		'wal_keep_size = 0',
		'deadlock_timeout = 100ms',
		'max_standby_streaming_delay = 100ms',
		'log_checkpoints = off',
		"session_preload_libraries = 'fasthash'");
	$self->{has_fault_points} = has_fault_points($self->{primary});
	$self->sql(slurp_file("$scripts/functions.sql"));
	$self->create_tables;
	$self->add_standby;
	return $self;
}

sub sql
{
	my ($self, $sql) = @_;

	return $self->{primary}->safe_psql('postgres', $sql);
}

sub create_tables
{
	my ($self) = @_;

	$self->sql(
		sprintf "\\set seed %d\n\\set fillfactor %d\n\\set buffer_pages %d\n%s",
		1 + rand 1e9,
		pick(10, 50, 100),
		pick(1, 1, 2),
		slurp_file("$scripts/tables.sql"));
}

sub add_standby
{
	my ($self) = @_;

	$self->sql("SELECT pg_create_physical_replication_slot('standby', true)");
	$self->{standby} = new_standby(
		$self->{primary},
		'node_' . ++$self->{nodes},
		"primary_slot_name = 'standby'");
	rmtree($self->{primary}->backup_dir . '/' . $self->{standby}->name);
}

# Count the checks that the servers have logged, and die at any trouble.
sub read_logs
{
	my ($self) = @_;

	for my $role (qw(primary standby))
	{
		my $node = $self->{$role};
		my $offset = \$self->{offsets}{ $node->name };
		my ($lines) = log_since($node, $$offset // 0) =~ /\A(.*\n|)/s;

		$$offset += length $lines;
		for my $line (split /\n/, $lines)
		{
			$self->{totals}{"$role $1s"}++ if $line =~ /LOG:  torture: (\w+)/;
			$self->{totals}{'recovery conflicts'}++
			  if $line =~ /conflict with recovery/;

			# REINDEX CONCURRENTLY does not wait for a standby's queries, so the
			# planner there can come to open an index that has just been dropped.
			next
			  if $role eq 'standby'
			  && $line =~ /ERROR:  could not open relation with OID/;

			die "on the $role, " . $node->name . ": $line\n"
			  if $line =~ /^TRAP:|runtime error:|Sanitizer|by signal (?!9\b)/
			  || ( $line =~ /\] (\w{5} (?:WARNING|ERROR|FATAL|PANIC): .*)/
				&& $1 !~ $expected_message);
		}
	}
}

# Run some clients, each choosing among scripts that are given with weights.
sub start_clients
{
	my ($self, $node, $clients, %weights) = @_;
	my @command = (
		'pgbench',
		'--no-vacuum',
		'--time=3600',
		"--client=$clients",
		'--random-seed=' . int(rand 1e9),
		(map { "--file=$scripts/$_.pgbench\@$weights{$_}" } sort keys %weights),
		$node->connstr('postgres'));
	my $client = { command => \@command, output => '' };

	push @{ $self->{clients} }, $client;
	$self->keep_clients_running;
}

# A recovery conflict can end a session, and pgbench with it.
sub keep_clients_running
{
	my ($self) = @_;

	local $ENV{PGOPTIONS} = $self->{options};
	local $ENV{PGAPPNAME} = 'pgbench';
	for my $client (@{ $self->{clients} })
	{
		if (my $process = $client->{process})
		{
			$process->pump_nb;
			next if $process->pumpable;
			$process->finish;
			die "pgbench failed: $client->{output}"
			  if $process->result(0) == 1
			  && $client->{output} !~ /connection/;
		}
		$client->{output} = '';
		$client->{process} =
		  IPC::Run::start($client->{command}, '<', \undef, '>&', \$client->{output});
	}
}

sub stop_clients
{
	my ($self) = @_;

	$_->kill_kill for map { $_->{process} // () } splice @{ $self->{clients} };
}

# Start all clients, and return at a random moment once each server has passed
# some comparisons, and entries have waited from one statement to the next.
sub start_load
{
	my ($self, $feedback) = @_;
	my ($primary, $standby, $totals) = @$self{qw(primary standby totals)};
	my %readers = (compare => 3, cursor => 2, verify => 2);
	my %goal =
	  map { $_ => ($totals->{$_} // 0) + 3 } 'primary comparisons', 'standby comparisons';

	$goal{'primary waits'} = ($totals->{'primary waits'} // 0) + 1;

	$standby->adjust_conf('postgresql.conf', 'hot_standby_feedback', $feedback);
	$standby->reload;

	# Checking makes fastbtree log differently, so it must be off at times.
	$self->{options} = join ' ',
	  '-c wal_consistency_checking=' . pick('', 'generic', 'generic,btree'),
	  '-c fasthash.accelerate_btree=' . pick('on', 'on', 'on', 'off'),
	  '-c fasthash.batch_unique=' . pick('on', 'on', 'on', 'off'),
	  '-c fasthash.batch_scope=' . pick('transaction', 'statement'),
	  '-c synchronous_commit=' . pick('on', 'off');

	$self->start_clients(
		$primary, 3,
		insert => 6,
		update => 4,
		backfill => 2,
		upsert => 4,
		load => 3,
		trickle => 3,
		refer => 1,
		delete => 2,
		rollback => 2,
		$self->{has_fault_points} ? (fail => 1) : ());
	$self->start_clients($primary, 1, vacuum => 3, rebuild => 1);
	$self->start_clients($_, 1, %readers) for $primary, $standby;

	sleep 0.3 + rand 1.5;
	wait_until(
		'the readers have made progress',
		sub {
			$self->read_logs;
			$self->keep_clients_running;
			!grep { ($totals->{$_} // 0) < $goal{$_} } keys %goal;
		});
}

# The faults.  Each leaves both servers running.

sub stop_primary
{
	my ($self) = @_;

	crash_and_recover($self->{primary});
}

sub stop_standby
{
	my ($self) = @_;

	crash_and_recover($self->{standby});
}

sub kill_backend
{
	my ($self) = @_;
	my $offset = -s $self->{primary}->logfile;
	my $place = rand;

	wait_until(
		'a client is connected',
		sub {
			# A parallel worker, or pgbench's first connection, could exit before the signal.
			my @pids = split /\n/, $self->sql(
				q{SELECT pid FROM pg_stat_activity
				  WHERE application_name = 'pgbench' AND backend_type = 'client backend' AND query <> ''}
			);

			@pids && kill 'KILL', $pids[ $place * @pids ];
		});
	wait_for_recovery($self->{primary}, $offset);
}

sub crash_between_records
{
	my ($self) = @_;
	my $offset = -s $self->{primary}->logfile;
	my $point = pick(
		qw(page-claimed page-unlinked file-extended step-added split-ready
		  entries-moved buffer-vacuumed hash-flush btree-flush btree-split btree-split-filled)
	);

	return $self->kill_backend unless $self->{has_fault_points};

	# These rows make every kind of page grow, but not at every attempt.
	my $status = $self->{primary}->psql(
		'postgres',
		arm($point, 'crash', int rand 3) . q{
		SET fasthash.accelerate_btree = on;
		INSERT INTO items (k) SELECT pick_key(g % 6, g) FROM generate_series(1, 5000) g;
		CALL backfill('items', 1, 0);
		SET fasthash.batch_memory = 0;
		INSERT INTO items (k) SELECT pick_key(g % 6, g) FROM generate_series(1, 1500) g;
		VACUUM (INDEX_CLEANUP ON) items});

	return $self->kill_backend if $status == 0;
	$self->read_logs;
	wait_for_recovery($self->{primary}, $offset);
}

sub promote_standby
{
	my ($self) = @_;
	my $old = $self->{primary};

	$old->stop('immediate');
	$self->{standby}->promote;
	$self->stop_clients;
	$self->read_logs;
	$old->clean_node;

	$self->{primary} = $self->{standby};
	$self->add_standby;
}

# End the load, and check every index in full on both servers.
sub audit
{
	my ($self) = @_;

	$self->stop_clients;
	$self->sql(
		qq{
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'pgbench';
		BEGIN; LOCK $tables; COMMIT;
		SELECT 'DROP INDEX ' || index FROM our_indexes WHERE NOT indisvalid \\gexec
		CALL audit()});
	catch_up(@$self{qw(primary standby)});
	$self->{standby}->safe_psql('postgres', 'CALL audit()');
	$self->read_logs;
}

# Check that VACUUM leaves nothing behind, and start again with empty tables.
sub renew_tables
{
	my ($self) = @_;

	$self->{standby}->adjust_conf('postgresql.conf', 'hot_standby_feedback', 'off');
	$self->{standby}->reload;
	wait_until(
		'the standby holds no rows back',
		sub {
			$self->sql('SELECT active AND xmin IS NULL FROM pg_replication_slots') eq 't';
		});

	# VACUUM must not pass over a page that somebody has pinned.
	$self->sql("VACUUM (FREEZE, INDEX_CLEANUP ON) $tables; CALL audit_vacuumed()");
	$self->create_tables;
	catch_up(@$self{qw(primary standby)});
}

1;
