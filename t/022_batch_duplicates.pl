# A batched duplicate gets btree's error, with the line of the first row that is
# refused, and before much work is wasted.

use strict;
use warnings FATAL => 'all';

use lib 't/lib';
use Batching;
use Faults;
use List::Util qw(shuffle);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_primary('main');
my $directory = PostgreSQL::Test::Utils::tempdir;
my $files = 0;

srand 1;

# Write rows, each a list of values, to a new file.  Returns a COPY that loads it.
sub copy_of
{
	my ($table, @rows) = @_;
	my $path = "$directory/" . $files++;

	append_to_file($path, join '', map { join(',', @$_) . "\n" } @rows);
	return "COPY $table FROM '$path' (FORMAT csv);\n";
}

# Run SQL that may fail, in a new schema.  Returns its output and its messages.
sub attempt
{
	my ($kind, $sql) = @_;
	my (undef, $output, $messages) = $node->psql(
		'postgres',
		settings_of($kind) . q{
			SET client_min_messages = warning;
			DROP SCHEMA IF EXISTS attempt CASCADE;
			CREATE SCHEMA attempt;
			SET search_path = attempt, public;
		} . $sql =~ s/METHOD/method_of($kind)/ger,
		on_error_stop => 0);

	return ($output, $messages =~ s/^psql:\S+ //gmr);
}

# Return rows of (a, b, part, note), whose keys are distinct and in no order.
sub good_rows
{
	my ($count, $parts) = @_;
	my @second = shuffle(1 .. $count);

	return map { [ $_, pop @second, int rand $parts, 'x' ] } shuffle(1 .. $count);
}

# Give a row one key or both of an earlier row, or of one that is in the table.
sub spoil
{
	my ($rows, $place) = @_;
	my $stored = -1 - int rand 100;
	my $other = rand() < 0.3 ? [ $stored, $stored, 0 ] : $rows->[ rand $place ];

	$rows->[$place][$_] = $other->[$_] for 2, @{ ([0], [1], [ 0, 1 ])[ rand 3 ] };
}

# Each load runs twice, and so the second meets the dead entries of the first.
sub same_errors
{
	my ($name, $tables, @copies) = @_;
	my $sql = $tables . join '', map {
		qq{
		TRUNCATE t;
		INSERT INTO t SELECT -g, -g, 0 FROM generate_series(1, 100) g;
		RESET fasthash.batch_memory; $_
		SET fasthash.batch_memory = '16kB'; $_}
	} @copies;
	my (undef, $model) = attempt('plain', $sql);

	is( scalar(
			() = $model =~ /^ERROR:  duplicate key.*\n.*\nCONTEXT:  COPY t, line \d+$/gm),
		2 * @copies,
		"$name: btree refuses each file");
	for my $kind (batched_kinds())
	{
		my ($batched, $errors) =
		  attempt($kind, $sql . 'SELECT ' . counter('batch_entries'));

		is($errors, $model, "$name: $kind names the same index, key and line");
		cmp_ok($batched, '>', 1000 * @copies, "$name: $kind was batched");
	}
}

sub indexes_on
{
	my ($name) = @_;

	return join '', map { "CREATE UNIQUE INDEX ON $name USING METHOD ($_);" } qw(a b);
}

my $create = 'CREATE TABLE t (a int, b int, part int, note text)';
my $table = "$create;" . indexes_on('t');

same_errors(
	'several duplicates',
	$table,
	map {
		my @rows = good_rows(1500, 1);

		$_->[3] = qq{"one\ntwo\nthree"} for grep { rand() < 0.1 } @rows;
		spoil(\@rows, $_) for sort { $a <=> $b } map { 300 + int rand 1200 } 0 .. $_;
		copy_of('t', @rows);
	} 0 .. 7);

# The first row to be refused has the highest key.
same_errors('a file twice over',
	$table, copy_of('t', map { [ -$_ - 100, -$_ - 100, 0, 'x' ] } 1 .. 2000, 1 .. 2000));

# COPY takes each 1,000 rows partition by partition, so btree itself names the
# first duplicate only if no other is among them.
same_errors(
	'partitions',
	"$create PARTITION BY LIST (part);"
	  . join('',
		map { "CREATE TABLE t$_ PARTITION OF t FOR VALUES IN ($_);" . indexes_on("t$_") }
		  0 .. 2),
	map {
		my @rows = good_rows(4000, 3);

		spoil(\@rows, 1000 * $_ + int rand 1000) for 1 .. 3;
		copy_of('t', @rows);
	} 1 .. 3);

my @rows = map { [ $_, $_ ] } shuffle(1 .. 70_000);
my $good = copy_of('t', @rows);
my $early = copy_of('t', @rows[ 0 .. 99, 49 .. $#rows ]);
my $later = copy_of('t', @rows[ 0 .. 1999, 49 .. $#rows ]);
my $short = copy_of('t', @rows[ 0 .. 499, 49 ]);
my $unique = 'CREATE UNIQUE INDEX ON t USING METHOD (k);';

for my $kind (batched_kinds())
{
	my ($output, $errors) = attempt(
		$kind, qq{
		CREATE TABLE t (k int, v int); $unique
		SELECT pg_current_wal_insert_lsn() AS start \\gset
		$early
		SELECT pg_current_wal_insert_lsn() - :'start' AS wal, ${\ counter('batch_entries')} AS entries \\gset
		TRUNCATE t; $later
		SELECT ${\ counter('batch_entries')} - :entries AS later, ${\ counter('batch_flushes')} AS flushes \\gset
		TRUNCATE t; $good
		SELECT :wal, :entries, :later, ${\ counter('batch_flushes')} - :flushes;
	});
	my ($wal, @counts) = split /\|/, $output;

	is(join(' ', $errors =~ /COPY t, line (\d+)/g),
		'101 2001', "$kind: two long files fail");
	cmp_ok($wal, '<', 300_000, "$kind: an early duplicate wastes little WAL");
	is("@counts", '1024 8192 4', "$kind: keys are checked early, and then seldom");

	($output, $errors) = attempt(
		$kind, qq{
		CREATE TABLE t (k int, v int);
		CREATE INDEX other ON t USING fastbtree (v); $unique
		$short
		SELECT entries FROM fastbtree_stats('other');
	});
	like($errors, qr/COPY t, line 501$/, "$kind: a short file fails at its end");
	is($output, 16, "$kind: the batch of another index is left unwritten");

	# The function finds row 19, although the statement is lost by then.
	($output, $errors) = attempt(
		$kind, qq{
		CREATE TABLE t (k int, v int); $unique
		INSERT INTO t VALUES (0);
		CREATE SEQUENCE rows_run;
		CREATE FUNCTION look() RETURNS int LANGUAGE plpgsql SET enable_seqscan = off AS \$\$
		BEGIN
			RAISE WARNING 'found %', (SELECT count(*) FROM t WHERE k = 19);
			RETURN 0;
		EXCEPTION WHEN OTHERS THEN
			RAISE WARNING 'caught %', SQLSTATE;
			RETURN -1;
		END \$\$;
		\\set VERBOSITY terse
		INSERT INTO t SELECT CASE g WHEN 17 THEN 0 ELSE g END,
		                     nextval('rows_run') + CASE g % 20 WHEN 0 THEN look() ELSE 0 END
		FROM generate_series(1, 5000) g;
		SELECT last_value FROM rows_run;
	});
	like(
		$errors,
		qr/\AWARNING:  found 1\nERROR:  duplicate key [^\n]*\z/,
		"$kind: a function that forces the check does not catch its error");
	is($output, 20, "$kind: the statement fails with that function's row");
}

# The error shows its key under the statement's settings, and the function keeps its own.
my $zones = qq{
	CREATE TABLE t (k timestamptz); $unique
	CREATE FUNCTION abroad() RETURNS boolean LANGUAGE plpgsql
	SET TimeZone = 'UTC-9' SET DateStyle = German AS \$\$
	BEGIN
		RETURN (SELECT current_setting('TimeZone') = 'UTC-9' FROM pg_am LIMIT 1);
	END \$\$;
	SET TimeZone = 'UTC'; SET DateStyle = ISO;
	INSERT INTO t VALUES (to_timestamp(20));
	INSERT INTO t SELECT to_timestamp(g) FROM generate_series(1, 40) g WHERE g <> 30 OR abroad();
	DELETE FROM t;
	INSERT INTO t SELECT to_timestamp(CASE WHEN g < 30 THEN g ELSE -g END)
	FROM generate_series(1, 40) g WHERE g <> 30 OR abroad();
	SELECT count(*) FROM t;
};
for my $kind (all_kinds())
{
	is( join("\n", attempt($kind, $zones)),
		qq{40\nERROR:  duplicate key value violates unique constraint "t_k_idx"\n}
		  . 'DETAIL:  Key (k)=(1970-01-01 00:00:20+00) already exists.',
		"$kind: the error has the statement's time zone, and its context");
}

done_testing();
