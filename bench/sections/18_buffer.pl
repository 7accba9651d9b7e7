# The write buffer at twice the standard size: lookups, size, and the WAL and
# pages that one-row inserts cost at each rate.

use strict;
use warnings FATAL => 'all';

use Bench::Buffer;
use Bench::Run;

my @indexes = ('btree', 'hash', 'fasthash', 'fasthash buffered');
my $rows = rows(2);

fill_table('uuids', $rows, @indexes);
compare_reads('uuids', $rows, @indexes);
compare_rate('uuids', $rows, $_, @indexes) for 0.01, 0.03, 0.1, 0.3, 1, 3, 10;
