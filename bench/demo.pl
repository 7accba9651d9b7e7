# What "make demo" shows: a short tour of both methods, a whole table's load, and
# the write buffer.

use strict;
use warnings FATAL => 'all';

use Bench::Buffer;
use Bench::Contenders;
use Bench::Keys;
use Bench::Loads;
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

my $columns = [
	'ascending int8 PRIMARY KEY',
	'random uuid UNIQUE',
	rows(1 / 20) . ' values',
	'ascending timestamptz'
];

compare(
	'load a table with four btrees',
	[ 'btree', 'btree batch_unique' ],
	sub { measure_copies($_[0], $columns, rows()) });

my @unique = ('btree', 'fasthash', 'fasthash buffered');

sql('DROP INDEX ' . index_of('fasthash'), 'DROP INDEX ' . index_of('btree'));
fill_table('uuids', rows(2), @unique);
compare_rate('uuids', rows(2), 0.3, @unique);
