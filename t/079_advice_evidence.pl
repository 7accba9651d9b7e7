# fasthash_advice() reads the counters, switches a btree only on enough evidence,
# chooses a write buffer by the rate of inserts, and holds up nobody for long.

use strict;
use warnings FATAL => 'all';

use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(allows_streaming => 1);
$node->append_conf(
	'postgresql.conf', q{
	jit = off
	client_min_messages = warning
	autovacuum = off
	shared_buffers = 32MB
	shared_preload_libraries = pg_stat_statements
	pg_stat_statements.max = 200});
$node->start;

sub run
{
	my ($sql) = @_;

	return $node->safe_psql('postgres',
		"$sql;\nSELECT pg_stat_force_next_flush() \\gset\nSELECT \\gset");
}

sub advice
{
	my ($index, $columns, $before, $arguments) = @_;

	return run(($before // '')
		. "; SELECT $columns FROM fasthash_advice(${\ ($arguments // 0)}) WHERE index = '$index'::regclass"
	);
}

sub verdict
{
	my ($index, $before) = @_;

	return advice($index,
		"choice, statements <> '{}', unproven_statements <> '{}', reason", $before);
}

sub make_table
{
	my ($table, $unique, $rows) = @_;

	return run(
		qq{
		CREATE TABLE $table (k uuid, n int);
		INSERT INTO $table SELECT md5(g::text)::uuid, g FROM generate_series(1, $rows) g;
		CREATE $unique INDEX ${table}_k ON $table (k);
		SELECT pg_stat_force_next_flush();
		VACUUM ANALYZE $table});
}

sub look_up
{
	my ($table, $column) = @_;

	return run(
		"SELECT count((SELECT $column FROM $table WHERE k = md5(g::text)::uuid)) FROM generate_series(1, 5000) g"
	);
}

my $switch = qr/^fasthash\|t\|f\|/;
my $unproven = qr/^keep\|f\|t\|/;
my $keep = qr/^keep\|f\|f\|/;

run('CREATE EXTENSION fasthash; CREATE ROLE stranger; CREATE ROLE monitor IN ROLE pg_read_all_stats'
);
make_table($_, 'UNIQUE', 5000) for qw(plain paged covered updated);
make_table($_, '', 5000) for qw(paged_often idle);
run('GRANT SELECT ON plain TO PUBLIC; CREATE INDEX idle_k_n ON idle (k, n)');

# The counters by themselves.
look_up($_, 'n') for qw(plain paged paged_often);
look_up('covered', 'k');
run('UPDATE updated SET n = -n');
look_up('updated', 'n');
run(q{SELECT n FROM paged WHERE k > md5('1')::uuid ORDER BY k LIMIT 2});
run('SELECT count(*) FROM generate_series(1, 500) g, LATERAL (SELECT n FROM paged_often WHERE k > md5(g::text)::uuid ORDER BY k LIMIT 50) page'
);

like(
	verdict('paged_k'),
	qr/$keep.*scans read more/,
	'one page of two rows shows among the lookups of a unique key');
like(
	verdict('paged_often_k'),
	qr/$keep.*scans read more/,
	'and many pages among those of another');
like(verdict('covered_k'), qr/$keep.*index-only/, 'index-only scans show');
like(
	verdict("${_}_k"),
	qr/$unproven.*not installed/,
	"$_: counters alone prove no switch") for qw(plain updated);
like(
	advice('idle_k', 'choice, unused, reason'),
	qr/^keep\|t\|It is unused.*"idle_k_n" begins.*age is unknown/,
	'an unused prefix is named');
is( advice(
		'fresh_k', 'unused', q{
		BEGIN;
		CREATE TABLE fresh AS SELECT md5(g::text) AS k FROM generate_series(1, 100) g;
		CREATE INDEX fresh_k ON fresh (k);
		ANALYZE fresh}),
	't',
	'what the session has yet to report counts too');
is(advice('plain_k', 'unused'), 'f', 'and an index that is used is not');
like(
	advice('plain_k', 'evidence'),
	qr/scans 5000, entries read 5000, rows inserted 5000\b.*not installed/,
	'the evidence is given');

run('CREATE EXTENSION pg_stat_statements');
like(verdict('plain_k'), $switch, 'with the statements, lookups are enough');
like(
	advice('plain_k', 'evidence'),
	qr/statements on the table [1-9].*hidden texts 0, evictions 0/,
	'and are counted');
make_table('quiet', 'UNIQUE', 5000);
like(verdict('quiet_k'), qr/$unproven.*too little work/, 'unless there are few');

# What hides evidence.
like(
	verdict('plain_k', 'SET ROLE stranger'),
	qr/$unproven.*pg_read_all_stats/,
	"others' texts are not seen");
like(verdict('plain_k', 'SET ROLE monitor'), $switch, 'except with that role');
like(
	verdict(
		'plain_k',
		'BEGIN; REVOKE ALL ON FUNCTION pg_stat_statements FROM PUBLIC; SET ROLE monitor'),
	qr/$unproven.*may not call/,
	'a REVOKE is respected');
like(
	verdict(
		'plain_k', q{
		BEGIN;
		CREATE OR REPLACE FUNCTION pg_stat_statements_info(OUT dealloc bigint, OUT stats_reset timestamptz)
		LANGUAGE sql AS 'SELECT 0::bigint, now()'}),
	qr/$unproven.*superuser's own/,
	'a member that is not in C is not called');
like(
	verdict('plain_k', 'SET pg_stat_statements.track = none'),
	qr/$unproven.*tracks nothing/,
	'tracking that is off');
like(verdict('plain_k', 'SET pg_stat_statements.track_utility = off'),
	qr/$unproven.*track_utility/, 'or leaves out cursors');

# This byte is not UTF-8.
run("CREATE DATABASE $_->[0] TEMPLATE template0 ENCODING '$_->[1]' LOCALE 'C'")
  for [qw(bytes SQL_ASCII)], [qw(unicode UTF8)];
$node->safe_psql('bytes', q{SELECT format('SELECT 1 AS %I', E'\x81') \gexec});
like(
	$node->safe_psql(
		'unicode', q{
		CREATE EXTENSION fasthash; CREATE EXTENSION pg_stat_statements;
		CREATE TABLE t AS SELECT md5(g::text) AS k FROM generate_series(1, 100) g;
		CREATE UNIQUE INDEX ON t (k);
		ANALYZE t;
		SELECT choice, evidence FROM fasthash_advice(0)}),
	qr/^keep.*cannot be read/,
	"another database's text that cannot be converted");
run("SELECT pg_stat_statements_reset(0, oid, 0) FROM pg_database WHERE datname = 'bytes'"
);

run("SELECT pg_create_physical_replication_slot('standby')");
like(verdict('plain_k'), qr/$unproven.*Other servers/, 'the slot of a standby');
is(advice('idle_k', 'unused IS NULL'), 't', 'which may use any index');
run("SELECT pg_drop_replication_slot('standby')");

$node->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'backup', has_streaming => 1);
$standby->start;
$node->wait_for_catchup($standby);
like(verdict('plain_k'), qr/$unproven.*Other servers/, 'a standby without a slot');
is( $standby->safe_psql(
		'postgres',
		"SELECT count(*) FROM fasthash_advice(0) WHERE choice <> 'keep' OR unused"),
	0,
	'a standby knows too little itself');
$standby->stop;
$node->poll_query_until('postgres', 'SELECT count(*) = 0 FROM pg_stat_replication');

# Acceleration.
like(
	advice('paged_k', 'acceleration'),
	qr/wrote 5000 rows.*accelerate_btree and fasthash.batch_unique/,
	'a unique btree that is loaded');
like(advice('idle_k', 'acceleration'), qr/accelerate_btree for/, 'another btree');
run(q{
	CREATE TABLE trickle (k int PRIMARY KEY);
	INSERT INTO trickle VALUES (1);
	COPY (SELECT FROM trickle, generate_series(1, 1000)) TO STDOUT});
is(advice('trickle_pkey', 'acceleration IS NULL'),
	't', 'but not one that gets single rows');

# Tables of one size, which grow by 0.4%, by 10% and not at all between checkpoints.
my %growth = (slow => 400, fast => 10000, still => 0);

make_table($_, 'UNIQUE', 100000) for sort keys %growth;
look_up($_, 'n') for sort keys %growth;
run(join ';',
	(   map {
			"INSERT INTO $_ SELECT md5('new' || g)::uuid FROM generate_series(1, $growth{$_}) g"
		} sort keys %growth),
	'CHECKPOINT');
is(advice('slow_k', 'choice, write_buffer'),
	'fasthash|t', 'a table that grows slowly gets a write buffer');
is(advice("${_}_k", 'choice, write_buffer'), 'fasthash|f', "a $_ one gets none")
  for qw(fast still);
like(
	advice('slow_k', 'evidence'),
	qr/growth between checkpoints 0\.[0-4]\d%/,
	'the growth is given');
is(advice('fast_k', 'write_buffer', '', '0, 50000'), 't',
	'buffer_rows gives one by size');
is(advice('slow_k', 'write_buffer', '', '0, 1000000'), 'f', 'or withholds it');

run(join '',
	map {
		"INSERT INTO fast SELECT md5('$_ ' || g)::uuid FROM generate_series(1, 100) g;"
	} 1 .. 20);
like(
	verdict('fast_k'),
	$node->pg_version >= 18 ? $switch : qr/$keep.*save space, but cost time/,
	'before 18, one that small statements fill between rare checkpoints is kept');

# The replacement gives up behind a reader, and the session keeps its own timeout.
my $statements = advice('plain_k', "unnest(statements) || ';'");
my ($input, $output) = ("BEGIN; SELECT count(*) FROM plain;\n", '');
my $reader = IPC::Run::start([ 'psql', '-XAtq', $node->connstr('postgres') ],
	'<', \$input, '&>', \$output,
	IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
$reader->pump until $output =~ /5000/;

my (undef, $timeout, $errors) = $node->psql(
	'postgres',
	"SET lock_timeout = '1h'; SET statement_timeout = '1min';\n$statements\nSHOW lock_timeout",
	on_error_stop => 0);
like(
	$errors,
	qr/\A[^\n]*canceling statement due to lock timeout(\nCONTEXT.*)?\z/,
	'the replacement does not wait for a reader');
is($timeout, '1h', "the session's lock_timeout stays");
$reader->finish;
is( run(    "SET lock_timeout = '1h';\n"
		  . ($statements =~ s/\ACREATE.*//r)
		  . 'SHOW lock_timeout'),
	"\n1h",
	'also when it is tried again, and succeeds');

# Move a time of reset, which a file of the stopped server holds, two days back.
sub age
{
	my ($file, $query) = @_;
	my $time = run(
		"SELECT (extract(epoch FROM stats_reset - '2000-01-01Z') * 1e6)::int8 FROM $query"
	);
	my ($old, $new) = map { pack 'q', $_ } $time, $time - 2 * 86_400_000_000;
	my $path = $node->data_dir . "/pg_stat/$file";

	$node->stop;
	my $contents = slurp_file($path);
	$contents =~ s/\Q$old\E/$new/g or die "$path lacks the time";
	open my $handle, '>:raw', $path or die "could not write $path: $!";
	print {$handle} $contents;
	close $handle or die "could not write $path: $!";
	return $node->start;
}

run('SELECT pg_stat_statements_reset()');
like(verdict('updated_k'), qr/$unproven.*no statement/, 'no statements after a reset');
look_up('updated', 'n');
like(
	verdict('updated_k'),
	qr/$unproven.*pg_stat_statements began only/,
	'nor enough soon after');
age('pg_stat_statements.stat', 'pg_stat_statements_info');
if ($node->pg_version >= 17)
{
	like(
		verdict('still_k', "SELECT n FROM still WHERE k = md5('')::uuid"),
		qr/$unproven.*pg_stat_statements began only/,
		'nor if only the statements of this database are new');
	age('pg_stat_statements.stat',
		'(SELECT min(stats_since) AS stats_reset FROM pg_stat_statements) s');
}
like(verdict('still_k', "SELECT n FROM still WHERE k = md5('')::uuid"),
	$switch, 'a day later there are');

run('SELECT pg_stat_reset()');
look_up('still', 'n');
like(
	verdict('still_k'),
	qr/$unproven.*counters began only/,
	'counters that have just been reset');
is(advice('idle_k', 'unused IS NULL'), 't', 'show no index to be unused');
age('pgstat.stat', "pg_stat_database WHERE datname = 'postgres'");
like(verdict('still_k'), $switch, 'a day later they are enough');

run(join ';', map { 'SELECT ' . join ',', (1) x $_ } 1 .. 250);
like(verdict('still_k'), qr/$unproven.*evicted/, 'evictions');

$node->stop('immediate');
$node->append_conf('postgresql.conf',
	"shared_preload_libraries = ''\npg_stat_statements.track = all");
$node->start;
like(
	advice('still_k', 'reason, evidence'),
	qr/counters began only.*not preloaded/,
	'a crash loses the counters, and a library that is not loaded is not called');

done_testing();
