# One index on random UUIDs: COPY, lookups and builds.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Measure;
use Bench::Run;
use Bench::Server;

my $kind = 'random uuid';

compare(
	'COPY',
	[ 'no index', qw(btree hash fasthash) ],
	sub { measure_load($_[0], $kind, rows(), copy => 1) });

# The rest works on the tables that the last load left.
my $count = rows(1 / 10);
my $probes = probe_table($kind, rows(), $count);

sql('VACUUM (ANALYZE)');
compare('lookup', [qw(btree hash fasthash)],
	sub { measure_lookups($_[0], $probes, $count) });
compare('CREATE INDEX', [qw(btree fasthash)],
	sub { measure_build($_[0], table_of($_[0]), rows()) });
