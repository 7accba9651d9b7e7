# Index size as a table grows, and the slowest single inserts on the way.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Run;
use Bench::Server;

my @indexes = qw(btree hash fasthash);
my $step = rows(1 / 8);
my $workload = 'random int8, by rows';

# Sizes repeat their pattern at each doubling, so a little more than one will do.
compare(
	$workload,
	\@indexes,
	sub {
		my ($contender) = @_;
		my $table = create_table($contender, 'int8', unlogged => 1);

		create_index($contender);
		for my $rows (map { $_ * $step } 1 .. (thorough() ? 64 : 10))
		{
			sql("INSERT INTO $table "
				  . key_query('random int8', $rows - $step + 1, $rows));
			record($workload, $rows, $contender,
				bytes_per_row => index_size($contender) / $rows)
			  if $rows >= rows(1 / 2);
		}
		return;
	},
	repeats => 1);

my $keys = key_table('random uuid', 1, rows(1 / 5));
compare(
	'single-row inserts',
	[ 'no index', @indexes ],
	sub {
		my ($contender) = @_;
		my $table = create_table($contender, 'uuid');
		my %result;

		create_index($contender);
		sql(<<~"SQL");
			CREATE OR REPLACE FUNCTION insert_times() RETURNS SETOF interval
			LANGUAGE plpgsql AS \$\$ DECLARE key uuid; start timestamptz; BEGIN
				FOR key IN SELECT k FROM $keys LOOP
					start := clock_timestamp();
					INSERT INTO $table VALUES (key);
					RETURN NEXT clock_timestamp() - start;
				END LOOP;
			END \$\$
			SQL
		@result{qw(p999_us p9999_us max_us)} = sql_list(<<~'SQL');
			SELECT 1e6 * extract(epoch FROM
				unnest(percentile_disc('{0.999, 0.9999, 1}'::float8[]) WITHIN GROUP (ORDER BY t)))
			FROM insert_times() AS t
			SQL
		return %result;
	},
	repeats => 1);
