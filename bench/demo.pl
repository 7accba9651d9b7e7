# What "make demo" shows: a short tour of both methods.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Measure;
use Bench::Run;
use Bench::Server;

my @indexes = qw(btree hash fasthash);
my $count = rows(1 / 5);
my $probes = probe_table('random uuid', rows(), $count);

compare(
	'load random uuid',
	[ 'no index', @indexes ],
	sub { measure_load($_[0], 'random uuid', rows()) });
compare('look up', \@indexes, sub { measure_lookups($_[0], $probes, $count) });
compare('CREATE INDEX', \@indexes, sub { measure_build($_[0], table_of($_[0]), rows()) });
compare(
	'load ascending int8',
	[ 'no index', 'btree', 'fastbtree' ],
	sub { measure_load($_[0], 'ascending int8', rows()) });
