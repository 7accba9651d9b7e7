# Index size under updates and deletes, at a steady number of rows.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Measure;
use Bench::Run;
use Bench::Server;

my @indexes = qw(btree hash fasthash);
my $rows = rows(1 / 80);

# Update every row by its key, twenty times over, with no VACUUM.
sub update_rounds
{
	my ($contender, $workload) = @_;
	my $keys = key_table('random uuid', 1, $rows);
	my $table = create_table($contender, 'uuid');

	# The second index stays empty, but keeps the updates from being HOT.
	create_index($contender);
	sql("ALTER TABLE $table ADD v int DEFAULT 0",
		"CREATE INDEX ON $table (v) WHERE v < 0",
		"INSERT INTO $table SELECT k FROM $keys",
		"ANALYZE $table");
	for my $round (1 .. 20)
	{
		sql(<<~"SQL");
			DO \$\$ DECLARE key uuid; BEGIN
				FOR key IN SELECT k FROM $keys LOOP
					UPDATE $table SET v = v + 1 WHERE k = key;
				END LOOP;
			END \$\$
			SQL
		record($workload, $round, $contender,
			bytes_per_row => index_size($contender) / $rows)
		  if $round == 1 || $round % 5 == 0;
	}
	return;
}

# Fill the table, delete all rows and VACUUM, twenty times over.
sub refill_rounds
{
	my ($contender, $workload, $kind) = @_;
	my $keys = key_table($kind, 1, $rows);
	my $table = create_table($contender, key_type($kind));

	create_index($contender);
	for my $round (1 .. 20)
	{
		sql("INSERT INTO $table SELECT k FROM $keys");
		record($workload, $round, $contender,
			bytes_per_row => index_size($contender) / $rows)
		  if $round == 1 || $round == 20;
		sql("DELETE FROM $table", "VACUUM $table");
	}
	return;
}

my $updates = 'updates without VACUUM, by round';
compare($updates, \@indexes, sub { update_rounds($_[0], $updates) }, repeats => 1);

for my $kind ('random uuid', 'ten keys')
{
	my $refills = "refills with $kind, by round";

	compare(
		$refills, \@indexes,
		sub { refill_rounds($_[0], $refills, $kind) },
		repeats => 1);
}
