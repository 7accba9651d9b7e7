# The write buffer at twenty times the standard size.  Core's hash is left out,
# as it would take longer to build than all the others.

use strict;
use warnings FATAL => 'all';

use Bench::Buffer;
use Bench::Run;
use Bench::Server;

my @indexes = ('btree', 'fasthash', 'fasthash buffered');
my $rows = rows(20);

fill_table('uuids', $rows, @indexes);
compare_reads('uuids', $rows, @indexes);
compare_rate('uuids', $rows, 0.3, @indexes);
sql('DROP TABLE uuids', 'CHECKPOINT');
