# A subscriber's first copy of a table is batched as any COPY is, and the changes
# that it applies afterwards are not.

use strict;
use warnings FATAL => 'all';

use Faults qw(wait_until log_since);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Waiting;

my $rows = 3000;

my $publisher = PostgreSQL::Test::Cluster->new('publisher');
$publisher->init(allows_streaming => 'logical');
$publisher->start;
$publisher->safe_psql(
	'postgres', qq{
	CREATE TABLE plain AS
	SELECT k AS id, k AS a, k AS b, k AS c
	FROM generate_series(1, $rows) g, LATERAL (SELECT g * 61813 % 100003) s(k);
	ALTER TABLE plain ADD PRIMARY KEY (id);
	CREATE TABLE parted AS TABLE plain;
	CREATE TABLE doubled AS TABLE plain;
	CREATE PUBLICATION sound FOR TABLE plain, parted;
	CREATE PUBLICATION unsound FOR TABLE doubled});

my $subscriber = start_server(
	'subscriber',
	'shared_preload_libraries = fasthash',
	'fasthash.accelerate_btree = on',
	'fasthash.batch_unique = on',
	'fasthash.batch_scope = transaction',
	'wal_retrieve_retry_interval = 10ms');

# A worker's counters go with it.  Its last row has a trigger log them.
$subscriber->safe_psql(
	'postgres', qq{
	CREATE TABLE plain (id int PRIMARY KEY, a int, b int, c int);
	CREATE TABLE parted (LIKE plain INCLUDING ALL) PARTITION BY HASH (id);
	CREATE TABLE part_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
	CREATE TABLE part_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
	CREATE TABLE doubled (LIKE plain INCLUDING ALL) PARTITION BY LIST (id);
	CREATE TABLE rest PARTITION OF doubled DEFAULT;
	SELECT format('CREATE INDEX ON %s (a)', name),
		   format('CREATE INDEX ON %s USING fastbtree (b)', name),
		   format('CREATE INDEX ON %s USING fasthash (c)', name)
	FROM unnest('{plain, parted, doubled}'::text[]) name \\gexec
	CREATE UNIQUE INDEX ON plain USING fastbtree (c);
	CREATE UNIQUE INDEX ON plain USING fasthash (b);

	CREATE FUNCTION log_counts() RETURNS trigger LANGUAGE plpgsql AS \$\$
	BEGIN
		RAISE LOG 'counts of %: %', TG_ARGV[0], (TABLE public.counts);
		RETURN new;
	END \$\$;
	SELECT format('CREATE TRIGGER log BEFORE INSERT ON %s FOR EACH ROW WHEN (new.id = %s OR new.id = 0)
				   EXECUTE FUNCTION log_counts(%1\$L)', name, $rows * 61813 % 100003),
		   format('ALTER TABLE %s ENABLE ALWAYS TRIGGER log', name)
	FROM unnest('{plain, parted}'::text[]) name \\gexec});

my $connection = $publisher->connstr . ' dbname=postgres';

sub wait_for
{
	my ($what, $query) = @_;

	wait_until($what, sub { $subscriber->safe_psql('postgres', $query) eq 't' });
}

sub wait_for_copies
{
	wait_for('all tables are copied',
		"SELECT bool_and(srsubstate IN ('s', 'r')) FROM pg_subscription_rel");
}

# Return the entries that the last worker to log its counters for a table had batched.
sub batched
{
	my ($table) = @_;

	return (log_since($subscriber, 0) =~ /LOG:  counts of $table: (\d+) entries/g)[-1];
}

sub agrees
{
	my ($table, $name) = @_;
	my $query = "SELECT count(*), sum(hashtext(t::text)) FROM $table t";
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	is($subscriber->safe_psql('postgres', "CALL verify(); $query"),
		$publisher->safe_psql('postgres', $query), $name);
}

$subscriber->safe_psql('postgres',
	"CREATE SUBSCRIPTION sound CONNECTION '$connection' PUBLICATION sound");
wait_for_copies();
is( batched('plain'),
	6 * ($rows - 1 - 16),
	'the copy of a table batches for all its indexes');
is(batched('parted'), 4 * ($rows - 1 - 2 * 16), 'and so does that of a partitioned one');
agrees($_, "$_ has its rows, and its indexes their entries") for qw(plain parted);

wait_for('the tables are ready',
	"SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel");
$publisher->safe_psql(
	'postgres', q{
	BEGIN;
	INSERT INTO plain SELECT -id, -a, -b, -c FROM parted LIMIT 100;
	TRUNCATE plain;
	INSERT INTO plain SELECT * FROM parted LIMIT 100;
	UPDATE plain SET a = a + 1;
	INSERT INTO plain VALUES (0, 0, 0, 0);
	COMMIT});
wait_for('the changes are applied', 'SELECT count(*) = 101 FROM plain');
is(batched('plain'), 0, 'changes are applied row by row');
agrees('plain', 'also around a TRUNCATE');

# Without a trigger, COPY inserts rows in groups, and nothing flushes the last keys before its end.
my $taken = ($rows - 5) * 61_813 % 100_003;
$subscriber->safe_psql(
	'postgres', qq{
	INSERT INTO doubled VALUES ($taken);
	CREATE SUBSCRIPTION unsound CONNECTION '$connection' PUBLICATION unsound WITH (disable_on_error)}
);
wait_for('the copy has failed',
	"SELECT NOT subenabled FROM pg_subscription WHERE subname = 'unsound'");
like(
	log_since($subscriber, 0),
	qr/Key \(id\)=\($taken\) already exists.\n.*CONTEXT:  COPY doubled, line ${\ ($rows - 5)}$/m,
	'a duplicate fails the copy, which names its line');
is( $subscriber->safe_psql(
		'postgres', q{
		SELECT count(*), (SELECT srsubstate FROM pg_subscription_rel WHERE srrelid = 'doubled'::regclass)
		FROM doubled}),
	'1|d',
	'neither its rows nor its end have committed');
is( $subscriber->safe_psql(
		'postgres', q{
		SELECT pg_relation_size('rest_a_idx') / current_setting('block_size')::int,
			   (fasthash_stats('rest_c_idx')).entries}),
	'2|17',
	'the other indexes have only the first 16 entries of the copy');

$subscriber->safe_psql('postgres',
	'DELETE FROM doubled; ALTER SUBSCRIPTION unsound ENABLE');
wait_for_copies();
agrees('doubled', 'without the duplicate, the end of the copy writes every batch');

done_testing();
