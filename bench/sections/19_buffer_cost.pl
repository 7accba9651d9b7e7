# What the write buffer costs where it cannot help: in a load that is not batched, and
# in a small index, all of whose pages change between checkpoints anyway.

use strict;
use warnings FATAL => 'all';

use Bench::Buffer;
use Bench::Contenders;
use Bench::Measure;
use Bench::Pgbench;
use Bench::Run;

my @indexes = ('btree', 'fasthash', 'fasthash buffered');

compare('INSERT ... SELECT, unique',
	\@indexes, sub { measure_load($_[0], 'random uuid', rows(1 / 4), unique => 1) });

# Below 200,000 rows, the smallest buffer would not reach its steady state.
fill_table(table_of($_), 200_000 + rows(1 / 40), $_) for @indexes;
for my $clients (1, 64)
{
	compare(
		'one-row transactions, by clients',
		\@indexes,
		sub {
			measure_pgbench($_[0], 'insert_uuid', $clients,
				rows($clients == 1 ? 1 / 400 : 1 / 100));
		},
		point => $clients,
		repeats => 5);
}
