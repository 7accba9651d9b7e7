# Each cell of the table in docs/versions.md is true of this server, and each
# limit shows in the way that the table says.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(allows_streaming => 'logical');
$node->append_conf('postgresql.conf', 'wal_retrieve_retry_interval = 10ms');
$node->start;
$node->safe_psql('postgres', 'CREATE DATABASE subscriber');
$node->safe_psql($_, 'CREATE EXTENSION fasthash') foreach qw(postgres subscriber);
my $version = int($node->safe_psql('postgres', 'SHOW server_version_num') / 10_000);

my $table = 'CREATE TABLE t (k int NOT NULL, v int);';
my $index = 'CREATE UNIQUE INDEX i ON t USING METHOD (k);';
my $indexed = "$table $index INSERT INTO t VALUES (1, 1);";
my $identity = "$indexed ALTER TABLE t REPLICA IDENTITY USING INDEX i;";
my $full_identity =
  "$table INSERT INTO t VALUES (1, 1); ALTER TABLE t REPLICA IDENTITY FULL;";
my $must_use_index = $full_identity . q{
	CREATE INDEX i ON t USING METHOD (k);
	CREATE OR REPLACE FUNCTION indexed() RETURNS trigger LANGUAGE plpgsql AS
	$$ BEGIN ASSERT pg_stat_get_xact_numscans('public.i'::regclass) > 0; RETURN NEW; END $$;
	CREATE TRIGGER indexed BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION indexed();
	ALTER TABLE t ENABLE ALWAYS TRIGGER indexed;};
my $parent = 'CREATE TABLE parent (k int NOT NULL, v int) PARTITION BY LIST (k);';
my $reference =
  'CREATE TABLE r (k int REFERENCES t (k)); INSERT INTO r VALUES (1) RETURNING k';
my $constraint =
  "SELECT conname FROM pg_constraint WHERE conrelid = 't'::regclass AND contype = 'u'";
my $skip = 'INSERT INTO t VALUES (1, 2), (2, 2) ON CONFLICT';

# Replicate an update, and print its effect unless the subscription gives up.
sub replicate
{
	my ($subscriber_setup) = @_;
	my $publisher = $node->connstr('postgres');

	$node->safe_psql(
		'postgres', q{
		CREATE PUBLICATION p FOR TABLE t;
		SELECT pg_create_logical_replication_slot('s', 'pgoutput');
		UPDATE t SET v = 2;
	});
	$node->safe_psql(
		'subscriber', qq{
		$subscriber_setup
		CREATE SUBSCRIPTION s CONNECTION \$\$$publisher\$\$ PUBLICATION p
		WITH (create_slot = false, copy_data = false, disable_on_error);
	});
	$node->poll_query_until('subscriber',
		'SELECT v = 2 OR NOT subenabled FROM t, pg_subscription')
	  or die 'replication neither worked nor failed';
	$node->safe_psql('postgres', 'DROP PUBLICATION p');
	return $node->safe_psql('subscriber',
		'DROP SUBSCRIPTION s; SELECT v FROM t; DROP TABLE t');
}

# For each feature: what to create, what a new session then runs, what that
# prints if the feature works, and the words by which a notice names it.
my %probes = (
	'Unique index' => [ $indexed, 'INSERT INTO t VALUES (1, 2)', qr/violates unique/ ],
	'Exclusion constraint' => [
		"$table ALTER TABLE t ADD EXCLUDE USING METHOD (k WITH =);",
		'INSERT INTO t VALUES (1, 1), (1, 2)',
		qr/violates exclusion/
	],
	'ON CONFLICT (columns)' => [ $indexed, "$skip (k) DO NOTHING RETURNING k", qr/^2$/ ],
	'ON CONFLICT (column operator_class)' =>
	  [ $indexed, "$skip (k int4_ops) DO NOTHING RETURNING k", qr/^2$/ ],
	'Other ON CONFLICT, library loaded' =>
	  [ $indexed, "LOAD 'fasthash'; $skip DO NOTHING RETURNING k", qr/^2$/ ],
	'Other ON CONFLICT, library not loaded' => [
		"$table ALTER TABLE t ADD PRIMARY KEY (k); $index INSERT INTO t VALUES (1, 1);",
		[ map { "BEGIN; $skip $_ DO NOTHING RETURNING k" } '', 'ON CONSTRAINT t_pkey' ],
		qr/^2$/,
		qr/without a list of columns in a session/
	],
	'ON CONFLICT through a partitioned parent' => [
		"$indexed $parent ALTER TABLE parent ATTACH PARTITION t DEFAULT;",
		"LOAD 'fasthash'; INSERT INTO parent VALUES (1, 2), (2, 2) ON CONFLICT DO NOTHING RETURNING k",
		qr/^2$/,
		qr/through a partitioned parent/
	],
	'Unique index on a partitioned table' => [
		"$parent CREATE TABLE t PARTITION OF parent DEFAULT;"
		  . 'CREATE UNIQUE INDEX ON parent USING METHOD (k);',
		'INSERT INTO parent VALUES (1, 1), (1, 2)',
		qr/violates unique/
	],
	'Join removal on a partitioned table' => [
		"$parent CREATE TABLE t PARTITION OF parent DEFAULT;"
		  . 'CREATE UNIQUE INDEX ON parent USING METHOD (k);',
		'EXPLAIN (COSTS OFF) SELECT t.* FROM t LEFT JOIN parent ON parent.k = t.v',
		qr/^Seq Scan on t$/
	],
	'Foreign key to the index' => [ $indexed, $reference, qr/^1$/, qr/foreign keys/ ],
	'Foreign key to a newer btree on the same columns' =>
	  [ "$indexed CREATE UNIQUE INDEX ON t (k);", $reference, qr/^1$/ ],
	'REFRESH MATERIALIZED VIEW CONCURRENTLY' => [
		"$table CREATE MATERIALIZED VIEW m AS TABLE t; CREATE UNIQUE INDEX ON m USING METHOD (k);",
		'INSERT INTO t VALUES (2, 2); REFRESH MATERIALIZED VIEW CONCURRENTLY m; SELECT k FROM m',
		qr/^2$/,
		qr/REFRESH MATERIALIZED VIEW CONCURRENTLY/
	],
	'Replica identity on a publisher' =>
	  [ $identity, sub { replicate($identity =~ s/METHOD/btree/r) }, qr/^2$/ ],
	'Replica identity on a subscriber' => [
		$identity, sub { replicate($identity =~ s/METHOD/$_[0]/r) },
		qr/^2$/, qr/replica identity/
	],
	'Any index for REPLICA IDENTITY FULL on a subscriber' =>
	  [ $full_identity, sub { replicate($must_use_index =~ s/METHOD/$_[0]/r) }, qr/^2$/ ],
	'PRIMARY KEY or UNIQUE constraint' => [
		"$table ALTER TABLE t ADD CONSTRAINT i UNIQUE (k) WITH (method = METHOD);",
		$constraint, qr/^i$/
	],
	'PRIMARY KEY or UNIQUE constraint USING INDEX' =>
	  [ "$indexed ALTER TABLE t ADD UNIQUE USING INDEX i;", $constraint, qr/^i$/ ],
	'Row comparison as an index condition' => [
		"$table CREATE INDEX ON t USING METHOD (k, v);",
		'SET enable_seqscan = off; EXPLAIN SELECT * FROM t WHERE (k, v) > (1, 1)',
		qr/Index Cond: \(ROW/
	],
	'Parallel index build' => [
		"$table ALTER TABLE t SET (parallel_workers = 1);",
		'SET client_min_messages = debug1; CREATE INDEX ON t USING METHOD (k)',
		qr/with request for 1 parallel worker/
	]);

# What the new session prints instead, where a feature does not work.
my %symptoms = (
	'ON CONFLICT (column operator_class)' =>
	  qr/ERROR: +there is no unique or exclusion constraint matching/,
	'Other ON CONFLICT, library not loaded' =>
	  qr/ERROR: +unexpected non-btree speculative/,
	'ON CONFLICT through a partitioned parent' =>
	  qr/ERROR: +unexpected non-btree speculative/,
	'Unique index on a partitioned table' => qr/\A\z/,
	'Join removal on a partitioned table' => qr/ Join$/m,
	'Foreign key to the index' => qr/ERROR: +only b-tree indexes are supported/,
	'REFRESH MATERIALIZED VIEW CONCURRENTLY' =>
	  qr/ERROR: +cannot refresh .* concurrently/,
	'Replica identity on a subscriber' => qr/^1$/,
	'Any index for REPLICA IDENTITY FULL on a subscriber' => qr/^1$/,
	'PRIMARY KEY or UNIQUE constraint' => qr/\A\z/,
	'PRIMARY KEY or UNIQUE constraint USING INDEX' => qr/\A\z/,
	'Row comparison as an index condition' => qr/Filter: \(ROW/,
	'Parallel index build' => qr/building index .* serially/);

sub run
{
	my ($sql, $method) = @_;
	my (undef, $output, $messages) = $node->psql('postgres', $sql =~ s/METHOD/$method/gr);
	return $output . $messages;
}

sub check
{
	my ($row, $method) = @_;
	my ($setup, $use, $success, $notice) = @{ $probes{ $row->{Feature} } };
	my $name = "$method: $row->{Feature}";
	my $told_by = $row->{'You learn of it by'};

	my $told = run($setup, $method);
	my @results =
	  ref $use eq 'CODE' ? $use->($method) : map { run($_, $method) }
	  ref $use ? @$use : $use;
	$node->safe_psql('postgres', 'DROP TABLE IF EXISTS parent, t, r CASCADE');

	if ($row->{$version} eq 'yes')
	{
		like($_, $success, "$name works") foreach @results;
		unlike($told, $notice // qr/ERROR/, 'and nothing says otherwise');
		return;
	}

	like($_, $symptoms{ $row->{Feature} }, "$name does not work") foreach @results;
	like($told, qr/NOTICE:.*$notice.*HINT:/s, 'a notice says so') if $told_by eq 'notice';
	like(
		$told,
		qr/ERROR: .*(access method|not a btree|option "method")/,
		'an error says so') if $told_by eq 'error';
	check({ %$row, $version => 'yes' }, 'btree') if $told_by eq 'failure';
	unlike("$told @results", qr/ERROR/, 'nothing fails') if $told_by eq 'plan';
	like(
		$told_by,
		qr/^(notice|error|failure|plan)$/,
		'the table says how one learns of it');
	return;
}

my ($header, undef, @lines) = map { [ split /\s*\|\s*/, s/^\|\s*|`//gr, -1 ] }
  grep { /^\|/ } split /\n/, slurp_file('docs/versions.md');
my %unlisted = %probes;
foreach my $line (@lines)
{
	my %row;

	@row{@$header} = @$line;
	delete $unlisted{ $row{Feature} };
	check(\%row, $_)
	  foreach $row{Method} eq 'both' ? qw(fasthash fastbtree) : $row{Method};
}
is_deeply([ keys %unlisted ], [], 'the table lists each feature that is probed here');

done_testing();
