# Sessions that stand still at a fault point, and others that run into them.
package Holding;

use strict;
use warnings FATAL => 'all';

use Exporter 'import';
use Faults;

our @EXPORT = qw(start_session wait_for_event hold_at waits_for_page release);

sub wait_for_event
{
	my ($session, $condition) = @_;

	wait_until(
		"a session waits with $condition",
		sub {
			$session->{node}->safe_psql('postgres',
				"SELECT count(*) FROM pg_stat_activity WHERE pid = $session->{pid} AND ($condition)"
			);
		});
}

# Start SQL in a new session, after some that prepares it.
sub start_session
{
	my ($node, $sql, $preparation) = @_;
	my $psql = $node->background_psql('postgres', on_error_stop => 0);
	my $pid = $psql->query_safe(($preparation // '') . 'SELECT pg_backend_pid()');

	$psql->query_until(qr/started/, "\\echo started\n$sql;\n");
	return { node => $node, psql => $psql, pid => $pid };
}

# Run SQL in a new session, up to a fault point.
sub hold_at
{
	my ($node, $point, $sql) = @_;
	my $session = start_session($node, $sql, arm($point, 'wait'));

	wait_for_event($session, "wait_event_type = 'Extension'");
	return $session;
}

# Does a session come to wait for a page's lock, rather than finish?
sub waits_for_page
{
	my ($session) = @_;
	my $page_lock = "wait_event ~ '^Buffer(Content|Shared|Exclusive)'";

	wait_for_event($session,
		"$page_lock OR state = 'idle' AND query !~ 'pg_backend_pid'");
	return $session->{node}->safe_psql('postgres',
		"SELECT $page_lock FROM pg_stat_activity WHERE pid = $session->{pid}") eq 't';
}

sub release
{
	my ($session) = @_;

	$session->{node}->safe_psql('postgres', "SELECT pg_cancel_backend($session->{pid})");
}

1;
