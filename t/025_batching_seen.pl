# fasthash_batching(), EXPLAIN, the counters and the debug messages say what statements really do.

use strict;
use warnings FATAL => 'all';

use JSON::PP;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

use Batching qw(counter settings_of);

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', "autovacuum = off\nwal_level = logical");
$node->start;

sub query
{
	my ($sql) = @_;

	return $node->safe_psql('postgres', $sql);
}

# Return a script's output and its messages.
sub run_script
{
	my ($sql) = @_;
	my ($status, $output, $messages) = $node->psql('postgres', $sql);

	die "$sql: $messages" if $status != 0;
	return ($output, $messages);
}

query(
	q{
	CREATE EXTENSION fasthash;
	CREATE EXTENSION pageinspect;
	CREATE ROLE stranger;
	CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'});
my $version = query('SHOW server_version_num');

#
# Each answer, and each reason, is held against a statement that runs.
#
my $columns =
  '(id int, a int, b int, c int, d int[], v int, g int GENERATED ALWAYS AS (a + 1) STORED)';
my $indexes = q{
	ALTER TABLE t ADD PRIMARY KEY (id);
	CREATE INDEX ON t (v);
	CREATE INDEX ON t (d);
	CREATE INDEX ON t USING gin (d);
	CREATE INDEX ON t USING fasthash (b);
	CREATE INDEX ON t USING fastbtree (c);};
my $plain = qq{
	CREATE TABLE t $columns; $indexes
	CREATE UNIQUE INDEX ON t (a);
	CREATE UNIQUE INDEX ON t (g);
	CREATE UNIQUE INDEX ON t USING fastbtree (id);
	CREATE UNIQUE INDEX ON t USING fasthash (b);
	CREATE UNIQUE INDEX ON t USING fasthash ((c + 1));};
my %tables = (
	'a plain table' => $plain,
	'a BEFORE trigger' =>
	  "$plain CREATE TRIGGER x BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION pass();",
	'an AFTER trigger' =>
	  "$plain CREATE TRIGGER x AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION pass();",
	'a publication' => "$plain CREATE PUBLICATION p FOR TABLE t;",
	'a deferrable constraint' => "$plain ALTER TABLE t ADD UNIQUE (c) DEFERRABLE;",
	'an exclusion constraint' => "$plain ALTER TABLE t ADD EXCLUDE (c WITH =);",
	'partitions' => qq{
		CREATE TABLE t $columns PARTITION BY HASH (id);
		CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (modulus 2, remainder 0);
		CREATE TABLE t1 PARTITION OF t FOR VALUES WITH (modulus 2, remainder 1); $indexes
		CREATE UNIQUE INDEX ON t1 (a);
		CREATE TRIGGER x AFTER INSERT ON t0 FOR EACH ROW EXECUTE FUNCTION pass();});

sub rows_from
{
	my ($first) = @_;

	return
	  "(id, a, b, c, d, v) SELECT n, n, n, n, ARRAY[n], 0 FROM generate_series($first, $first + 199) n";
}

my %statements = (
	copy => "COPY t (id, a, b, c, d, v) FROM STDIN;\n"
	  . join('', map { "$_\t$_\t$_\t$_\t{$_}\t0\n" } 1001 .. 1200) . "\\.\n",
	insert => 'INSERT INTO t ' . rows_from(2001) . ';',
	upsert => 'INSERT INTO t '
	  . rows_from(3001)
	  . ' ON CONFLICT (id) DO UPDATE SET v = 2;',
	update => 'UPDATE t SET v = v + 1;');
my %settings = (
	'no setting' => "LOAD 'fasthash';",
	'accelerate_btree' => "LOAD 'fasthash'; SET fasthash.accelerate_btree = on;",
	'both settings' => settings_of('accelerated'));

# Run a statement.  Returns the reason that each index gave, and how many indexes had a batch.
sub observe
{
	my ($settings, $statement) = @_;
	my ($flushes, $messages) = run_script(
		"$settings BEGIN; SET client_min_messages = debug1; $statement
		RESET client_min_messages; SELECT ${\ counter('batch_flushes')}; ROLLBACK;");

	return ({ $messages =~ /index "(\w+)" is not batched\nDETAIL:  (.*)/g }, $flushes);
}

for my $table (sort keys %tables)
{
	query("$tables{$table} INSERT INTO t " . rows_from(1));
	for my $setting (sort keys %settings)
	{
		my $answers = decode_json(
			query("$settings{$setting} SELECT json_agg(b) FROM fasthash_batching('t') b")
		);
		my @wrong;

		for my $command (sort keys %statements)
		{
			# A COPY names the parent's index for those of its partitions.
			my $by_parent = $table eq 'partitions' && $command eq 'copy';
			my ($reasons, $flushes) = observe($settings{$setting}, $statements{$command});
			my $batched = grep { $_->{$command} } @$answers;

			push @wrong, "$command: $flushes flushes for $batched indexes"
			  if $command eq 'copy'
			  || $command eq 'insert' ? $flushes != $batched : $flushes < $batched;
			for my $answer (@$answers)
			{
				my $reason = $reasons->{ $answer->{index} };

				$reason //= $reasons->{ $answer->{index} =~ s/^t\d/t/r } if $by_parent;
				next if $by_parent && !$reason && $setting eq 'no setting';
				push @wrong, "$command $answer->{index}: " . ($reason // 'batched')
				  if !$reason != !!$answer->{$command}
				  || ( $reason
					&& $setting eq 'both settings'
					&& index($answer->{reason}, $reason) < 0);
			}
		}
		is(join("\n", @wrong),
			'', "with $table and $setting, all ${\ scalar @$answers} answers are true");
	}
	query('DROP PUBLICATION IF EXISTS p; DROP TABLE t');
}

#
# The text of the answers
#
query($plain);

sub answer
{
	my ($index, $settings) = @_;

	return query(
		qq{${\ ($settings // '')} SELECT method, copy, insert, upsert, update, reason, remedy
		FROM fasthash_batching('t') WHERE index = '$index'::regclass});
}

is( answer('t_a_idx', 'SET ROLE stranger;'),
	"btree|f|f|f|f|It is an ordinary btree, and fasthash.accelerate_btree is off.\n"
	  . "COPY, INSERT, upsert: It is unique, and fasthash.batch_unique is off.|"
	  . "Set fasthash.accelerate_btree to on.\nSet fasthash.batch_unique to on.",
	'anybody is told each setting that is needed');
is(answer('t_a_idx', $settings{'both settings'}), 'btree|t|t|t|t||', 'which is enough');
is( query(
		"SELECT count(*) > 0 FROM fasthash_batching('t'); SHOW fasthash.accelerate_btree"
	),
	"t\noff",
	'asking changes no setting');
is( answer('t_d_idx'),
	'btree|f|f|f|f|Comparing its keys may run queries.|',
	'no setting is proposed where it would not help');
like(answer('t_d_idx1'), qr/^gin\|f\|f\|f\|f\|Its access method/, 'GIN has its row');
like(
	answer('t_c_idx', 'SET fasthash.batch_memory = 0;'),
	qr/^fastbtree\|f\|f\|f\|f\|fasthash.batch_memory is zero.*Raise/s,
	'memory is needed');

$node->psql('postgres',
		'INSERT INTO t '
	  . rows_from(1)
	  . '; CREATE UNIQUE INDEX CONCURRENTLY failed ON t (v)');
like(
	answer('failed'),
	qr/\|f\|It is not ready for entries\.\|REINDEX/,
	'a failed build is named');
query('DROP INDEX failed');

like(
	($node->psql('postgres', "SELECT * FROM fasthash_batching('t_pkey')"))[2],
	qr/"t_pkey" is not a table/,
	'an index is refused');

query(
	q{
	CREATE FUNCTION noisy(int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$BEGIN RAISE NOTICE 'ran'; RETURN $1; END$$;
	CREATE TABLE computed (k int);
	CREATE UNIQUE INDEX ON computed USING fastbtree ((k + noisy(1))) WHERE k > noisy(0)});
is_deeply(
	[ run_script("SELECT update FROM fasthash_batching('computed')") ],
	[ 't', '' ],
	"an index's code is not run");

for my $preload ('', 'fasthash')
{
	local $ENV{PGOPTIONS} =
	  "-c fasthash.accelerate_btree=on -c session_preload_libraries=$preload";
	is( (run_script("SELECT count(*) FROM fasthash_batching('t')"))[1] =~
		  /is not preloaded/ ? '' : 'fasthash',
		$preload,
		"a setting that lacks its library is pointed out, with preloading of '$preload'");
}

#
# Debug messages for what never comes before the policy
#
for
  my $small ('INSERT INTO t (id) VALUES (-1);', "COPY t (id) FROM STDIN;\n-1\n-2\n\\.\n")
{
	my ($reasons) = observe($settings{'both settings'}, $small);

	is(scalar(keys %$reasons), 11, 'a small statement has a reason for each index');
	like($reasons->{t_pkey}, qr/too few entries/, 'which is its size');
}

#
# Entries for each page
#
query(
	q{
	CREATE TABLE wide (ascending int, scattered int);
	CREATE INDEX ascending ON wide (ascending);
	CREATE INDEX scattered ON wide (scattered)});

sub load
{
	my ($first, $rows) = @_;

	return
	  "INSERT INTO wide SELECT g, hashint4(g) FROM generate_series($first, $first + $rows - 1) g";
}

my $accelerated = settings_of('accelerated');
my $counters =
  'SELECT ' . join(', ', map { counter("batch_$_") } qw(entries flushes pages));
my ($entries, $flushes, $pages) = split /\|/,
  query("$accelerated ${\ load(1, 200000)}; $counters");
my $leaves = query(
	q{SELECT count(*) FROM unnest('{ascending, scattered}'::text[]) i,
	generate_series(1, pg_relation_size(i) / 8192 - 1) b, bt_page_stats(i, b) WHERE type = 'l'}
);

is($entries, 2 * (200000 - 16), 'a load batches all but its first entries');
ok($pages >= $leaves && $pages <= $leaves + $flushes,
	"and counts $pages pages for $leaves leaves in $flushes flushes");

query('DROP INDEX ascending');
($entries, undef, $pages) = split /\|/,
  query("$accelerated ${\ load(300000, 128)}; $counters");
ok($entries == 112 && $pages > 80,
	"$entries entries on $pages pages show that a small batch saves little");

my @recipes = slurp_file('docs/diagnosis.md') =~ /^```sql\n(.*?)^```/gms;
like(query($recipes[0] =~ s/orders/t/r), qr/^t_pkey\|f\|/, "the manual's question works");
cmp_ok(query("$accelerated ${\ load(310000, 50000)}; $recipes[1]"),
	'>', 20, 'and its figure shows a saving');

if ($version >= 180000)
{
	my ($plan, $totals) =
	  query(
		"$accelerated EXPLAIN (ANALYZE, FORMAT JSON) ${\ load(400000, 5000)}; $counters")
	  =~ /(.*)\n(.*)/s;
	my ($index, @others) = @{ decode_json($plan)->[0]{Plan}{'Batched Indexes'} };

	is(join('|', @$index{ 'Index Name', 'Entries', 'Flushes', 'Pages' }, @others),
		"scattered|$totals", 'EXPLAIN agrees with the counters');
	ok( $index->{Time} > 0 && $index->{Time} < decode_json($plan)->[0]{'Execution Time'},
		'and its time is a part of the whole');

	my $explain = 'EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF)';
	my $line = qr/entries=(\d+) flushes=1 pages=\d+ entries\/page=[\d.]+\n/;

	query("DROP TABLE t; $tables{partitions}");
	$plan = query(
		"$accelerated ${\ load(500000, 100)};
		$explain WITH other AS (${\ load(600000, 100)}) INSERT INTO t ${\ rows_from(1)}");
	like(
		$plan,
		qr/^Insert on t .*\n(  Batched Index t[01]_[vbc]_idx: $line){6}  CTE other\n +->  Insert on wide .*\n +Batched Index scattered: entries=84 flushes=1 /,
		'each node has the indexes that it has batched, in this statement');
	unlike(
		query(
			"$accelerated $explain ${\ load(700000, 10)}; EXPLAIN ${\ load(700000, 100)}"
		),
		qr/Batched/,
		'and no others');

	my ($release) = slurp_file('META.json') =~ /^  "version": "(.*)"/m;
	is(query("$accelerated $recipes[2]"),
		$release, 'the library gives the version of the release');
}

done_testing();
