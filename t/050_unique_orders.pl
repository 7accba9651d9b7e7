# Two transactions work on one key, in every order.  With a unique fasthash
# index the second waits, fails and succeeds exactly as it does with btree.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf(
	'postgresql.conf', q{
	client_min_messages = warning
	enable_seqscan = off
	jit = off
	autovacuum = off
});
$node->start;

# Each table has a schema, so that messages name the same index.
$node->safe_psql('postgres', 'CREATE EXTENSION fasthash');
$node->safe_psql(
	'postgres', qq{
	CREATE SCHEMA $_;
	CREATE TABLE $_.t (k int, v text);
	CREATE UNIQUE INDEX ON $_.t USING $_ (k);
}) foreach qw(btree fasthash);
$node->safe_psql(
	'postgres', q{
	CREATE FUNCTION attempt(statement text) RETURNS text LANGUAGE plpgsql AS $$
	DECLARE
		detail text;
	BEGIN
		EXECUTE statement;
		RETURN 'done';
	EXCEPTION WHEN OTHERS THEN
		GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
		RETURN concat_ws(' ', SQLSTATE, SQLERRM, detail);
	END $$;

	-- A session that has finished says so with an advisory lock.
	CREATE FUNCTION waits(other int) RETURNS boolean LANGUAGE plpgsql AS $$
	BEGIN
		WHILE pg_blocking_pids(other) = '{}' LOOP
			IF EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory') THEN
				RETURN false;
			END IF;
			PERFORM pg_sleep(0.001);
		END LOOP;
		RETURN true;
	END $$;
});

my %actions = (
	insert => q{INSERT INTO t VALUES (1, 'WHO')},
	delete => q{DELETE FROM t WHERE k = 1},
	update => q{UPDATE t SET v = v || 'WHO' WHERE k = 1},
	move_away => q{UPDATE t SET k = 3 WHERE k = 1},
	move_in => q{UPDATE t SET k = 1 WHERE k + 0 = 2},
	skip => q{INSERT INTO t VALUES (1, 'WHO') ON CONFLICT (k) DO NOTHING},
	upsert =>
	  q{INSERT INTO t VALUES (1, 'WHO') ON CONFLICT (k) DO UPDATE SET v = t.v || 'WHO'},
	read => q{SELECT FROM t WHERE k = 1});

# What the first transaction can do, with the key absent and present.
my @openings = (
	(map { [ 0, $_ ] } 'insert', 'move_in', 'upsert', 'insert delete', 'read insert'),
	(map { [ 1, $_ ] } 'delete', 'update', 'move_away', 'delete insert', 'update delete')
);
my @replies = ('insert', 'move_in', 'skip', 'upsert', 'delete insert', 'read insert');

my ($first, $second) = map { $node->background_psql('postgres') } 1 .. 2;
my $second_pid = $second->query_safe('SELECT pg_backend_pid()');

sub statements
{
	my ($names, $who) = @_;
	return join('; ', @actions{ split / /, $names }) =~ s/WHO/$who/gr;
}

# Return all that the two sessions can observe.
sub play
{
	my ($method, $level, $opening, $reply, $ending) = @_;
	my ($present, $moves) = @$opening;
	my $begin = "SET search_path = $method, public; BEGIN ISOLATION LEVEL $level;";

	$_->set_query_timer_restart foreach $first, $second;
	$first->query_safe(
		qq{
		DELETE FROM $method.t;
		INSERT INTO $method.t SELECT g, 'old' FROM generate_series(2 - $present, 2) g;
		$begin ${\ statements($moves, 'first')};
	});
	$second->query_until(
		qr/started/, qq{
		$begin
		\\echo started
		SELECT attempt(\$\$${\ statements($reply, 'second')}\$\$) AS outcome \\gset
		DO 'BEGIN PERFORM pg_advisory_xact_lock(1); END';
	});
	my $waited = $first->query_safe("SELECT waits($second_pid); $ending;");
	my $outcome = $second->query_safe(
		q{
		SELECT :'outcome' = 'done' AS done \gset
		\if :done
		COMMIT;
		\else
		ROLLBACK;
		\endif
		SELECT :'outcome', string_agg(t::text, ' ' ORDER BY k) FROM t;
	});
	return "waited=$waited $outcome";
}

my %seen;
foreach my $level ('READ COMMITTED', 'SERIALIZABLE')
{
	foreach my $opening (@openings)
	{
		foreach my $reply (@replies)
		{
			foreach my $ending ('COMMIT', 'ROLLBACK')
			{
				my @game = ($level, $opening, $reply, $ending);
				my $expected = play('btree', @game);

				is(play('fasthash', @game),
					$expected, "$level: $opening->[1], $reply, $ending");
				$seen{$_}++ foreach $expected =~ /^(\S+) (\w+)/;
			}
		}
	}
}
ok($seen{$_}, "some order ends in $_") foreach qw(waited=t done 23505 40001);

$_->quit foreach $first, $second;
done_testing();
