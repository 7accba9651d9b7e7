# One-row inserts of random int8 keys by many clients.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Pgbench;
use Bench::Run;

for my $clients (8, 256)
{
	compare(
		'1 an INSERT, growing, by clients',
		[qw(btree fasthash)],
		sub {
			my ($contender) = @_;

			create_table($contender, 'int8');
			create_index($contender);
			return measure_pgbench($contender, 'insert_1', $clients, rows(1 / 100));
		},
		point => $clients,
		repeats => 5);
}
