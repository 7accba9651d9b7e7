# A unique index on URLs of 85 bytes.

use strict;
use warnings FATAL => 'all';

use Bench::Keys;
use Bench::Measure;
use Bench::Run;
use Bench::Server;

my @indexes = qw(btree fasthash);

compare(
	'INSERT ... SELECT',
	[ 'no index', @indexes ],
	sub { measure_load($_[0], 'url', rows(), unique => 1) });

my $count = rows(1 / 10);
my $probes = probe_table('url', rows(), $count);
sql('VACUUM (ANALYZE)');
compare('lookup', \@indexes, sub { measure_lookups($_[0], $probes, $count) });
