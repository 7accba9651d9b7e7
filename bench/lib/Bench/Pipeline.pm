# A client that sends prepared INSERTs as a driver's pipeline does.  All its
# messages are made beforehand, so that it takes next to no time itself.

package Bench::Pipeline;

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Loads;
use Bench::Server;
use Exporter 'import';
use IO::Select;
use IO::Socket::UNIX;
use Time::HiRes qw(clock_gettime CLOCK_MONOTONIC);

our @EXPORT = qw(measure_pipeline);

sub message
{
	my ($type, $body) = @_;

	return $type . pack('N', 4 + length $body) . $body;
}

sub prepare
{
	my ($name, $sql) = @_;

	return message('P', pack 'Z* Z* n', $name, $sql, 0);
}

sub execute
{
	my ($name, @values) = @_;

	return message('B', pack('Z* Z* n n/(N/a)', '', $name, 0, @values) . pack('n', 0))
	  . message('E', pack 'Z* N', '', 0);
}

# Send bytes, and return the answers up to the server's $syncs-th sign that it is ready.
sub converse
{
	my ($socket, $bytes, $syncs) = @_;
	my ($sent, $answers, $ready, $searched) = (0, '', 0, 0);
	my $select = IO::Select->new($socket);

	while ($ready < $syncs)
	{
		my ($readable, $writable) =
		  IO::Select->select($select, $sent < length $bytes ? $select : undef, undef);

		$sent += syswrite($socket, $bytes, 65536, $sent) // 0 if @$writable;
		next unless @$readable;
		sysread($socket, $answers, 65536, length $answers)
		  or die "the server has closed the connection\n";
		while ((my $found = index $answers, "Z\0\0\0\5", $searched) >= 0)
		{
			($ready, $searched) = ($ready + 1, $found + 5);
		}
	}
	die "the server reports: $1\n" if $answers =~ /SERROR\0.*?\0M([^\0]*)/s;
	return $answers;
}

sub connect_as
{
	my ($contender) = @_;
	my $socket = IO::Socket::UNIX->new("$ENV{PGHOST}/.s.PGSQL.$ENV{PGPORT}")
	  or die "could not connect: $!\n";
	my @settings = settings_of($contender);

	$socket->blocking(0);
	converse(
		$socket,
		message(
			'', pack 'N (Z*)5', 3 << 16,
			user => $ENV{PGUSER},
			database => $ENV{PGDATABASE},
			''),
		1);
	converse(
		$socket,
		message('Q', pack 'Z*', join ';', "LOAD 'fasthash'", map { "SET $_" } @settings),
		1) if @settings;
	return $socket;
}

# Return a counter of the connection's backend.
sub counter
{
	my ($socket, $name) = @_;
	my $query =
	  "SELECT '<' || value || '>' FROM fasthash_activity() WHERE counter = '$name'";

	return converse($socket, message('Q', pack 'Z*', $query), 1) =~ /<(\d+)>/;
}

# Measure how the rows numbered $first to $last get into the table "loaded".
#
# Options: statement and transaction, the rows in each; table, for another one; suffix,
# for the INSERT; and required, as counter => the least that it must rise by for a row
# if the contender is ours.
sub measure_pipeline
{
	my ($contender, $columns, $first, $last, %options) = @_;
	my $table = $options{table} // 'loaded';
	my @values = sql_list(row_query(kinds_of($columns), $first, $last));
	my ($rows, $width) = ($last - $first + 1, scalar @$columns);
	my $tuples = join ', ', map {
		my $before = $_ * $width;
		'(' . join(', ', map { '$' . ($before + $_) } 1 .. $width) . ')'
	} 0 .. $options{statement} - 1;
	my ($socket, $bytes, $syncs) = (connect_as($contender), '', 0);

	converse(
		$socket,
		prepare(
			insert => "INSERT INTO $table VALUES $tuples " . ($options{suffix} // ''))
		  . prepare(begin => 'BEGIN')
		  . prepare(commit => 'COMMIT')
		  . message('S', ''),
		1);
	for (; @values; $syncs++)
	{
		my @transaction = splice @values, 0, $options{transaction} * $width;

		$bytes .= execute('begin');
		$bytes .= execute(insert => splice @transaction, 0, $options{statement} * $width)
		  while @transaction;
		$bytes .= execute('commit') . message('S', '');
	}

	# Otherwise each write would convert the whole string anew.
	utf8::downgrade($bytes);

	my $position = sql('SELECT pg_current_wal_insert_lsn()');
	my $start = clock_gettime(CLOCK_MONOTONIC);
	converse($socket, $bytes, $syncs);
	my %result = (
		ns_per_row => (clock_gettime(CLOCK_MONOTONIC) - $start) * 1e9 / $rows,
		wal_per_row => sql("SELECT pg_current_wal_insert_lsn() - '$position'") / $rows);

	for my $name (is_ours($contender) ? sort keys %{ $options{required} // {} } : ())
	{
		my ($rise) = counter($socket, $name);

		die "$contender: $name rose by only $rise for $rows rows\n"
		  if $rise < $options{required}{$name} * $rows;
	}
	return %result;
}

1;
