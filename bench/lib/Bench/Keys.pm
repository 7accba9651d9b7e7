# Generated keys.  The i-th key of each kind is a function of i alone, so every
# run and every contender sees the same ones.

package Bench::Keys;

use strict;
use warnings FATAL => 'all';

use Bench::Server;
use Exporter 'import';

our @EXPORT = qw(key_type key_query row_query row_file key_table probe_table);

my $random = 'hashint8extended(i, 0)';
my $digest = 'md5(i::text)';

my %kinds = (
	'random int8' => [ int8 => $random ],
	'random uuid' => [ uuid => "${digest}::uuid" ],
	'ascending int8' => [ int8 => 'i' ],
	'ascending timestamptz' =>
	  [ timestamptz => "timestamptz '2025-01-01Z' + i * interval '1 ms'" ],

	# Four keys and five values, of which some are common and some rare.
	'document' => [
		jsonb => "jsonb_build_object('status', i % 5, 'country', $random & 127,"
		  . " 'source', i % 20, 'tags', ARRAY[$random >> 8 & 8191, $random >> 24 & 8191])"
	],

	# Three words of six letters.
	'title' => [
		text => "translate(concat_ws(' ', substr($digest, 1, 6), substr($digest, 7, 6),"
		  . " substr($digest, 13, 6)), '0123456789', 'ghilmnorst')"
	],

	# 85 bytes.
	'url' => [
		text => "'https://www.example.com/catalog/' || left($digest, 8) || '/items/'"
		  . " || $digest || '?ref=1'"
	]);

# Return a kind's type and expression.  Besides those above, "N values" has the
# numbers below N equally often in scattered order, and "runs of N" has
# ascending numbers, each N times in a row.  "TYPE scattered N of ROWS" has a key,
# from 1 up, for each N of so many rows, at random places; with "together" they are
# neighbors.
sub definition
{
	my ($kind) = @_;

	return (int8 => "i * 2654435761 % $1") if $kind =~ /^(\d+) values$/;
	return (int8 => "i / $1") if $kind =~ /^runs of (\d+)$/;
	if (my ($type, $order, $times, $rows) =
		$kind =~ /^(\w+) (scattered|together) (\d+) of (\d+)$/)
	{
		# Each round through the keys is shifted at random, and so has each key once.
		my $keys = int($rows / $times);
		my $number =
		  $order eq 'together'
		  ? "1 + (i - 1) / $times % $keys"
		  : "1 + (i * 2654435761 + abs(hashint8((i - 1) / $keys)::int8)) % $keys";

		return ($type => $number);
	}
	return @{ $kinds{$kind} };
}

sub key_type
{
	my ($kind) = @_;

	return (definition($kind))[0];
}

sub key_expression
{
	my ($kind) = @_;

	return sprintf '(%2$s)::%1$s', definition($kind);
}

# Return a query for the keys whose numbers a set-returning expression gives.
sub numbered_keys
{
	my ($kind, $numbers) = @_;

	return
		'SELECT '
	  . key_expression($kind)
	  . " AS k FROM (SELECT $numbers AS i) AS numbers";
}

# Return a query for the keys numbered $first to $last.
sub key_query
{
	my ($kind, $first, $last) = @_;

	return numbered_keys($kind, "generate_series(${first}::int8, $last)");
}

# The same for rows with a key of each kind, in the columns k0, k1 and so on.
sub row_query
{
	my ($kinds, $first, $last) = @_;
	my $keys = join ', ', map { key_expression($kinds->[$_]) . " AS k$_" } 0 .. $#$kinds;

	return
	  "SELECT $keys FROM (SELECT generate_series(${first}::int8, $last) AS i) AS numbers";
}

# Return a file of those rows for COPY.  It is written once for all sections.
sub row_file
{
	my ($kinds, $first, $last) = @_;
	my $file = "$ENV{PGDATA}/" . join('_', @$kinds, $first, $last) =~ tr/ /_/r . '.copy';

	sql('COPY (' . row_query($kinds, $first, $last) . ") TO '$file'") unless -e $file;
	return $file;
}

# Store a query's rows, unless that has been done, and return the table's name.
sub stored
{
	my ($name, $query) = @_;

	$name =~ tr/ -/_/;
	sql("CREATE UNLOGGED TABLE $name AS $query", "VACUUM (FREEZE, ANALYZE) $name")
	  unless sql("SELECT to_regclass('$name')");
	return $name;
}

# Return a table of the keys numbered $first to $last, so that generating them
# is no part of a measurement.
sub key_table
{
	my ($kind, $first, $last) = @_;

	return stored("keys $kind $first $last", key_query($kind, $first, $last));
}

# Return a table of $count keys, scattered over those numbered 1 to $rows.
sub probe_table
{
	my ($kind, $rows, $count) = @_;
	my $scattered = "generate_series(1, ${count}::int8) * 2654435761 % $rows + 1";

	return stored("probes $kind $rows $count", numbered_keys($kind, $scattered));
}

1;
