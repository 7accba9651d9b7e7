# What the write path takes stays in proportion: locks, memory, catalog scans and
# table fetches.  And it sends no message while it holds a page.

use strict;
use warnings FATAL => 'all';

use lib 't/lib';
use Batching;
use Faults;
use Test::More;

my $node =
  new_primary('main', 'shared_buffers = 64MB', 'max_locks_per_transaction = 256');

# Run SQL in a new schema, and return the values that it prints.
sub measure
{
	my ($kind, $sql) = @_;

	return split /[|\n]/, $node->safe_psql(
		'postgres',
		settings_of($kind) . q{
			SET client_min_messages = warning;
			DROP SCHEMA IF EXISTS measure CASCADE;
			CREATE SCHEMA measure;
			SET search_path = measure, public;
		} . $sql =~ s/METHOD/method_of($kind)/ger);
}

sub partitions
{
	my ($count) = @_;

	return join '',
	  map { "CREATE TABLE t$_ PARTITION OF t FOR VALUES IN ($_);" } 0 .. $count - 1;
}

for my $kind (batched_kinds())
{
	my @tables = map { "t$_" } 1 .. 10;
	my ($locks, $batched) = measure(
		$kind,
		join(
			'',
			map {
					"CREATE TABLE $_ (k int); CREATE INDEX ON $_ USING METHOD (k);"
				  . "CREATE UNIQUE INDEX ON $_ USING METHOD (k);"
			} @tables)
		  . 'BEGIN;'
		  . join('', map { "INSERT INTO $_ SELECT generate_series(1, 20);" } @tables)
		  . qq{
			SELECT count(*), ${\ counter('batch_flushes')} FROM pg_locks JOIN pg_class c ON c.oid = relation
			WHERE pid = pg_backend_pid() AND relnamespace = 'measure'::regnamespace;});

	is("$locks $batched", '10 20', "$kind: a transaction keeps one lock a table");

	# A query would write the batches, so the statement itself looks at its memory.
	# Its rows come partition by partition, and then in turns, which takes more.
	for my $case ([ '', 40 ], [ 'UNIQUE', 40 ], [ 'UNIQUE', 2 ])
	{
		my ($unique, $parts) = @$case;
		my ($peak) = measure(
			$kind, qq{
			CREATE TABLE t (part int, k int, bytes bigint) PARTITION BY LIST (part);
			${\ partitions($parts)}
			SELECT 'CREATE $unique INDEX ON t' || g || ' USING METHOD (k)' FROM generate_series(0, $parts - 1) g \\gexec
			SET fasthash.batch_memory = '160kB';
			INSERT INTO t SELECT CASE WHEN g < 8000 THEN g * $parts / 8000 ELSE g % $parts END, g * 7919 % 40009, CASE g % 100 WHEN 0 THEN
				(SELECT max((c).total_bytes) FROM (SELECT pg_get_backend_memory_contexts() c, g OFFSET 0) s
				 WHERE (c).name = 'fasthash batches' AND s.g > 0) END
			FROM generate_series(1, 25000) g;
			SELECT round(max(bytes) / 163840.0, 2) FROM t;
		});

		ok( $peak >= 0.9 && $peak <= 1.25,
			"$kind: the "
			  . lc($unique || 'non-unique')
			  . " index of $parts partitions takes $peak times batch_memory");
	}
}

# A trigger that is created later, on any partition, must still be noticed.
my $scans = "pg_stat_get_xact_numscans('pg_trigger_tgrelid_tgname_index'::regclass)";
my @copies = map {
	my $first = $_ * 50;

	"COPY t FROM STDIN;\n" . join('', map { "0\t$_\n" } $first .. $first + 49) . "\\.\n"
} 0 .. 4;
is( join(
		' ',
		measure(
			'accelerated', qq{
			CREATE TABLE t (part int, k int, PRIMARY KEY (k, part)) PARTITION BY LIST (part);
			${\ partitions(20)}
			CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
			$copies[0]$copies[1]BEGIN;
			SELECT $scans AS scans, ${\ counter('batch_entries')} AS entries \\gset
			$copies[2]$copies[3]SELECT $scans - :scans, ${\ counter('batch_entries')} - :entries;
			CREATE TRIGGER nothing AFTER INSERT ON t19 FOR EACH ROW EXECUTE FUNCTION nothing();
			$copies[4]SELECT ${\ counter('batch_entries')} - :entries;
		})),
	'0 68 68',
	'small COPYs look for the triggers of partitions only when those have changed');

for my $kind (qw(accelerated fastbtree))
{
	measure($kind, 'CREATE TABLE t (k text); CREATE INDEX ON t USING METHOD (k)');
	my (undef, $splits, $messages) = $node->psql(
		'postgres',
		settings_of($kind) . qq{
		SET client_min_messages = debug2;
		INSERT INTO measure.t SELECT repeat(md5(g::text), 12) FROM generate_series(1, 2000) g;
		DO 'BEGIN RAISE DEBUG ''done''; END';
		RESET client_min_messages;
		SELECT ${\ counter('leaf_splits')};
	});

	cmp_ok($splits, '>', 50, "$kind: a load splits leaves");
	like($messages, qr/\A\S+ DEBUG:  done\z/, "$kind: with no message to the client");
}

# Before 18, a deferrable fasthash can be had only by changing an exclusion constraint.
my $deferred = 'DEFERRABLE INITIALLY DEFERRED';
my %constraints = (
	plain => "UNIQUE (pos) $deferred",
	fasthash => $node->pg_version >= 18
	? "UNIQUE (pos) WITH (method = fasthash) $deferred"
	: qq{EXCLUDE USING fasthash (pos WITH =) $deferred;
	     UPDATE pg_index SET indisunique = true, indisexclusion = false WHERE indexrelid = 't_pos'::regclass}
);
my $pages = join ' + ',
  map { "pg_stat_get_xact_blocks_fetched('$_'::regclass)" } qw(t t_pos);

# One key fills several lists, or unpacked a posting tree, and each of twenty only one list.
for my $case ([ 1, 'on' ], [ 1, 'off' ], [ 20, 'on' ])
{
	my ($keys, $pack) = @$case;
	my ($btree, undef, $fasthash, $compared) = map {
		measure(
			$_, qq{
			CREATE TABLE t (id int, pos int) WITH (fillfactor = 10);
			INSERT INTO t SELECT g, g FROM generate_series(1, 4000) g;
			SET fasthash.debug_pack = $pack;
			ALTER TABLE t ADD CONSTRAINT t_pos $constraints{$_};
			BEGIN;
			SELECT $pages AS pages \\gset
			UPDATE t SET pos = id % $keys;
			UPDATE t SET pos = -id;
			SET CONSTRAINTS ALL IMMEDIATE;
			SELECT $pages - :pages, ${\ counter('keys_compared')};
			COMMIT;
		})
	} qw(plain fasthash);
	my (undef, undef, $error) =
	  $node->psql('postgres', "UPDATE measure.t SET pos = id % $keys");

	cmp_ok(
		$fasthash, '<=',
		1.5 * $btree,
		"temporary duplicates of $keys keys read $fasthash pages, and $btree in btree");
	cmp_ok($compared, '<', 2000, 'the rows of a much repeated key are not compared')
	  if $keys == 1;
	like($error, qr/ERROR:  duplicate key/, 'those that stay are refused');
}

done_testing();
