# Keys that repeat, and a tiny index.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Measure;
use Bench::Run;
use Bench::Server;

my @indexes = ('btree', 'fasthash unbatched', 'fasthash');

# Core's hash takes quadratic time here, so it gets only the smaller loads.
for my $rows (map { rows($_) } 1 / 20, 1 / 10, 1 / 2)
{
	compare(
		'half of the rows share a key',
		[ @indexes, $rows <= rows(1 / 10) ? 'hash' : () ],
		sub { measure_load($_[0], 'half one key', $rows) },
		point => $rows,
		repeats => 5);
}
compare('all rows share a key',
	\@indexes, sub { measure_load($_[0], 'one key', rows(1 / 2)) });

compare(
	'100 rows',
	[qw(btree hash fasthash)],
	sub {
		measure_load($_[0], 'random uuid', 100);
		return (pages => index_size($_[0]) / sql('SHOW block_size'));
	},
	repeats => 1);
