# Inserts of random int8 keys by 1 to 256 clients, and what the clients wait for.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Pgbench;
use Bench::Run;
use Bench::Server;

my @contenders = ('no index', qw(btree hash fasthash));
my @clients = thorough() ? (1, 2, 4, 8, 16, 32, 64, 128, 256) : (1, 8, 64, 256);

# Give the contender an index that takes $rows more rows without splitting: one
# that has held twice as many.  Some rows stay, or btree would drop its pages.
sub create_roomy_index
{
	my ($contender, $rows) = @_;
	my $table = table_of($contender);
	my $keys = key_table('random int8', 1, 2 * $rows);

	sql("INSERT INTO $table SELECT abs(k % 4000000000000000000) FROM $keys");
	create_index($contender);
	sql("DELETE FROM $table WHERE k % 8 <> 0", "VACUUM $table");
}

sub measure_clients
{
	my ($contender, $variant, $width, $clients) = @_;
	my $rows = rows($width == 1 ? 1 / 100 : 1 / 12);

	create_table($contender, 'int8', unlogged => scalar($variant =~ /unlogged/));
	$variant =~ /no splits/
	  ? create_roomy_index($contender, $rows)
	  : create_index($contender);
	return measure_pgbench($contender, "insert_$width", $clients, $rows,
		waits => $clients == 64);
}

for my $variant ('growing', 'unlogged', 'no splits',
	thorough() ? 'unlogged, no splits' : ())
{
	for my $width (1, 10)
	{
		for my $clients ($variant eq 'growing' || thorough() ? @clients : 64)
		{
			compare(
				"$width an INSERT, $variant, by clients", \@contenders,
				sub { measure_clients($_[0], $variant, $width, $clients) },
				point => $clients,
				repeats => 1);
		}
	}
}
