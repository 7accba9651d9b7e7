# fastbtree beside btree: keys that arrive in order, and keys that do not.

use strict;
use warnings FATAL => 'all';

use Bench::Measure;
use Bench::Run;

my @contenders = ('no index', 'btree', 'fastbtree unbatched', 'fastbtree');

compare('ascending int8',
	\@contenders, sub { measure_load($_[0], 'ascending int8', rows()) });
compare('random int8', \@contenders,
	sub { measure_load($_[0], 'random int8', rows(1 / 4)) });
