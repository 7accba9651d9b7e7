# The size of an accelerated btree beside a plain one's, under the loads of
# t/lib/Distributions.pm.  Sizes do not depend on how busy the machine is.

use strict;
use warnings FATAL => 'all';

use FindBin;
use lib "$FindBin::Bin/../t/lib";

use Bench::Run;
use Bench::Server;
use Distributions;

sub compare_sizes
{
	my ($load, $prefix) = @_;

	compare(
		$prefix . describe_load($load),
		[ 'btree', 'btree accelerated' ],
		sub {
			run_load($load, 'loaded', $_[0] eq 'btree' ? 'off' : 'on', 'btree');
			return (pages => sql("SELECT pg_relation_size('loaded_btree') / 8192"));
		},
		repeats => 1);
}

my $rows = rows(1 / 2);

compare_sizes(foreign_key_load($rows), '');

# Here every value gets its next row before any gets another.  So all of a plain
# btree's pages split at about the same time, and this is just before they do.
compare_sizes(
	{
		%{ foreign_key_load($rows) },
		name => 'a foreign key of 10 rows a value, in turn',
		columns => 'g * 2654435761 % ' . int($rows / 10) . ' a'
	},
	'');
compare_sizes($_, '') for known_loads();

for my $seed (1 .. 60)
{
	srand $seed;
	compare_sizes(draw_load(), "seed $seed: ");
}
