# Instructions a row, for whole statements on small tables.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Instructions;
use Bench::Keys;
use Bench::Measure;
use Bench::Run;
use Bench::Server;
use List::Util qw(pairkeys pairvalues);

my @contenders = (
	'no index', 'btree', 'btree accelerated', 'hash',
	'fasthash unbatched', 'fasthash', 'fastbtree unbatched', 'fastbtree');
my ($rows, $lookups, $singles) = (rows(1 / 100), rows(1 / 400), rows(1 / 4000));
my $uuids = key_table('random uuid', 1, $rows);
my $integers = key_table('ascending int8', 1, $rows);
my $probes = probe_table('random uuid', $rows, $lookups);
my @new_keys = sql_list(key_query('random uuid', $rows + 1, $rows + $singles));

# Give the contender its usual table, for UUIDs, and a second one for integers.
# One-row statements get a third, whose index is built: how full a load has left
# the pages would decide how many of them they split.
sub create_both_tables
{
	my ($contender) = @_;
	my ($table, $method) = (create_table($contender, 'uuid'), method_of($contender));

	create_index($contender);
	sql("DROP TABLE IF EXISTS ${table}_int8", "CREATE TABLE ${table}_int8 (k int8)");
	sql("CREATE INDEX ON ${table}_int8 USING $method (k)") if $method ne 'none';
	sql("DROP TABLE IF EXISTS ${table}_built",
		"CREATE TABLE ${table}_built AS TABLE $uuids");
	sql("CREATE INDEX ON ${table}_built USING $method (k)") if $method ne 'none';
}

# Return the statements that fill a backend's caches and settle its plans.
sub warm_up
{
	my ($contender) = @_;
	my $table = table_of($contender);

	return "LOAD 'fasthash'",
	  map({ "SET $_" } 'enable_indexonlyscan = off',
		'enable_seqscan = off',
		nested_loop_settings(), settings_of($contender)),
	  map({ "SELECT count(k) FROM $_" } $uuids, $integers, $probes),
	  "PREPARE add(uuid) AS INSERT INTO ${table}_built VALUES (\$1)",
	  "PREPARE add_20(int) AS INSERT INTO ${table}_built"
	  . ' SELECT md5(i::text)::uuid FROM generate_series($1, $1 + 19) AS i',
	  "PREPARE find(uuid) AS SELECT k FROM ${table}_built WHERE k = \$1",
	  "INSERT INTO ${table}_int8 VALUES (0)",
	  "INSERT INTO ${table}_built SELECT NULL FROM generate_series(1, 20)",
	  ('EXECUTE add(NULL)', 'EXECUTE add_20(NULL)', "EXECUTE find('$new_keys[0]')") x 6;
}

# Return the workloads, as name => [rows, statements].
sub workloads
{
	my ($contender) = @_;
	my $table = table_of($contender);
	my @lookups = (
		'lookup' => [
			$lookups,
			"SELECT count(t.k) AS found FROM $probes p LEFT JOIN $table t USING (k)"
		],
		'one-row SELECT' => [ $singles, map { "EXECUTE find('$_')" } @new_keys ]);
	my @ascending = ('insert ascending int8' =>
		  [ $rows, "INSERT INTO ${table}_int8 SELECT k FROM $integers" ]);

	return (
		'insert random uuid' => [ $rows, "INSERT INTO $table SELECT k FROM $uuids" ],
		method_of($contender) =~ /hash/ ? () : @ascending,
		'one-row INSERT' => [ $singles, map { "EXECUTE add('$_')" } @new_keys ],
		'20-row INSERT' =>
		  [ $singles, map { "EXECUTE add_20(-20 * $_)" } 1 .. $singles / 20 ],
		$contender eq 'no index' || settings_of($contender) ? () : @lookups);
}

sub count_contender
{
	my ($contender) = @_;
	my @workloads = workloads($contender);
	my %workloads = @workloads;
	my ($output, @counts);

	with_settings(['fasthash.debug_seed = 1'], sub { create_both_tables($contender) });
	while_stopped(
		sub {
			($output, undef, @counts) = count_instructions([ warm_up($contender) ],
				map { [ @$_[ 1 .. $#$_ ] ] } pairvalues @workloads);
		});
	if ($workloads{lookup})
	{
		my ($found) = $output =~ /\bfound = "(\d+)"/;
		my $searches =
		  sql("SELECT pg_stat_get_numscans('${\ index_of($contender)}'::regclass)");

		die "$contender found $found rows in $searches searches\n"
		  if $found != $lookups || $searches < $lookups;
	}
	record($_, '', $contender, instructions_per_row => shift(@counts) / $workloads{$_}[0])
	  for pairkeys @workloads;
	return;
}

compare('instructions', \@contenders, \&count_contender, repeats => 1);
