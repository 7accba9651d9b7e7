# What must stay in proportion: the time for temporary duplicates, the memory of
# many batches, and the locks of a transaction that writes to many tables.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Measure;
use Bench::Run;
use Bench::Server;

my $rows = rows(1 / 20);
my ($partitions, $tables, $indexes) = (1000, 250, 2);

# Before 18, a fasthash can be made deferrable only by changing an exclusion constraint.
sub add_deferred_key
{
	my ($contender) = @_;
	my $index = index_of($contender);
	my $add = "ALTER TABLE ${\ table_of($contender)} ADD CONSTRAINT $index";
	my $deferred = 'DEFERRABLE INITIALLY DEFERRED';

	return sql("$add UNIQUE (k) $deferred") if $contender eq 'btree';
	return sql("$add UNIQUE (k) WITH (method = fasthash) $deferred")
	  if sql('SHOW server_version_num') >= 180000;
	return sql(
		"$add EXCLUDE USING fasthash (k WITH =) $deferred",
		"UPDATE pg_index SET indisunique = true, indisexclusion = false WHERE indexrelid = '$index'::regclass"
	);
}

for my $repeats ($rows, 200)
{
	compare(
		'temporary duplicates, by rows a key',
		[qw(btree fasthash)],
		sub {
			my ($contender) = @_;
			my $table = create_table($contender, 'int, id int');

			sql("INSERT INTO $table SELECT g, g FROM generate_series(1, $rows) g");
			add_deferred_key($contender);
			my $ns = timed(
				'BEGIN',
				"UPDATE $table SET k = -(id % ($rows / $repeats))",
				"UPDATE $table SET k = id + $rows", 'COMMIT');

			return (ns_per_row => $ns / $rows);
		},
		point => $repeats);
}

# Give a table its indexes, all unique if the contender batches those.
sub index_columns
{
	my ($contender, $table) = @_;
	my $unique = $contender =~ /batch_unique/ ? 'UNIQUE' : '';

	sql(map { "CREATE $unique INDEX ON $table USING ${\ method_of($contender)} (k$_)" }
		  1 .. $indexes);
}

my $columns = join ', ', 'part int', map { "k$_ int" } 1 .. $indexes;
my $keys = join ', ',
  map { "g::int8 * 7919 * $_ % 2147483647 # 1431655765" } 1 .. $indexes;

# A query would write the batches, so the statement itself looks at its memory.
compare(
	'1,000 partitions',
	[ 'btree accelerated', 'fasthash batch_unique' ],
	sub {
		my ($contender) = @_;
		my $kb = int(rows(1 / 250));

		sql("CREATE TABLE parted ($columns, bytes int8) PARTITION BY LIST (part)",
			map { "CREATE TABLE part_$_ PARTITION OF parted FOR VALUES IN ($_)" }
			  0 .. $partitions - 1);
		index_columns($contender, "part_$_") for 0 .. $partitions - 1;
		with_settings([ settings_of($contender), "fasthash.batch_memory = $kb" ],
			sub { sql(<<~"SQL") });
			INSERT INTO parted SELECT g % $partitions, $keys, CASE g % ${\ rows(1 / 200)} WHEN 0 THEN
				(SELECT max((c).total_bytes)
				 FROM (SELECT pg_get_backend_memory_contexts() c WHERE g > 0) s
				 WHERE (c).name = 'fasthash batches') END
			FROM generate_series(1, ${\ rows(1 / 8)}) g
			SQL

		my $peak = sql('SELECT coalesce(max(bytes), 0) FROM parted');

		sql('DROP TABLE parted');
		return (batch_peak => $peak / 1024 / $kb);
	},
	repeats => 1);

compare(
	'one transaction, 250 tables',
	[ 'btree', 'btree batch_unique', 'fasthash' ],
	sub {
		my ($contender) = @_;
		my @names = map { "small_$_" } 1 .. $tables;

		for my $table (@names)
		{
			sql("CREATE TABLE $table ($columns)");
			index_columns($contender, $table);
		}
		my ($locks) = with_settings(
			[ settings_of($contender) ],
			sub {
				sql('BEGIN',
					map { "INSERT INTO $_ SELECT 0, $keys FROM generate_series(1, 20) g" }
					  @names);
				my $count =
				  sql('SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()');

				sql('COMMIT');
				return $count;
			});

		sql(map { "DROP TABLE $_" } @names);
		return (locks_per_table => $locks / $tables);
	},
	repeats => 1);
