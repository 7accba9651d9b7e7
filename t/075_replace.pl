# fasthash_replace_index() moves constraints where the server can, and what it
# leaves goes through a dump and through pg_upgrade, and back to btree.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Twins;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init(allows_streaming => 'logical');
$node->append_conf('postgresql.conf', "jit = off\nclient_min_messages = warning");
$node->start;
my $version = $node->pg_version->major;

$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION fasthash;
	CREATE TABLE users (id int PRIMARY KEY, code text NOT NULL, rank int UNIQUE INITIALLY DEFERRED, born date UNIQUE);
	CREATE UNIQUE INDEX users_code ON users (code);
	INSERT INTO users SELECT g, g, g, date '2000-01-01' + g FROM generate_series(1, 1000) g;
	COMMENT ON INDEX users_pkey IS 'index';
	COMMENT ON CONSTRAINT users_pkey ON users IS 'constraint';
	ALTER TABLE users REPLICA IDENTITY USING INDEX users_pkey;
	CREATE VIEW grouped AS SELECT id, code FROM users GROUP BY id;

	CREATE TABLE orders (id int PRIMARY KEY, owner bigint REFERENCES users ON DELETE CASCADE, note text)
	PARTITION BY RANGE (id);
	CREATE TABLE orders_1 PARTITION OF orders FOR VALUES FROM (0) TO (500);
	CREATE TABLE orders_2 PARTITION OF orders DEFAULT PARTITION BY HASH (id);
	CREATE TABLE orders_20 PARTITION OF orders_2 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
	CREATE INDEX orders_note ON orders (note);
	INSERT INTO orders SELECT g, g, g FROM generate_series(1, 1000) g;

	CREATE TABLE notes (subject int REFERENCES orders ON DELETE CASCADE, code text REFERENCES users (code),
	                    seen timestamp REFERENCES users (born));
	INSERT INTO notes SELECT generate_series(1, 1000);
	CREATE MATERIALIZED VIEW totals AS SELECT id FROM users;
	CREATE UNIQUE INDEX totals_id ON totals (id);

	-- This index records which fields its row type has.
	CREATE SCHEMA apart;
	CREATE TYPE apart.pair AS (x int, gone int, y int);
	ALTER TYPE apart.pair DROP ATTRIBUTE gone;
	CREATE TABLE apart.pairs AS SELECT ROW(g, g)::apart.pair AS k FROM generate_series(1, 10) g;
	CREATE INDEX ON apart.pairs USING fasthash (k);

	-- This foreign key needs the newer of two indexes, which pg_upgrade keeps in that order.
	CREATE TABLE apart.days (day date);
	CREATE UNIQUE INDEX days_fasthash ON apart.days USING fasthash (day);
	CREATE UNIQUE INDEX days_btree ON apart.days (day);
	ALTER TABLE apart.days ADD previous timestamp REFERENCES apart.days (day);

	-- No check of this foreign key could pass.
	SET session_replication_role = replica;
	INSERT INTO notes VALUES (-1);
});

# Return the messages from building an index and putting it in the place of old.
sub replace
{
	my ($old, $definition) = @_;

	return (
		$node->psql(
			'postgres',
			"BEGIN; CREATE $definition; SELECT fasthash_replace_index('$old', 'n'); COMMIT"
		))[2];
}

my %definitions = (
	users_pkey => 'UNIQUE INDEX n ON users USING %s (id)',
	users_rank_key => 'UNIQUE INDEX n ON users USING %s (rank)',
	users_code => 'UNIQUE INDEX n ON users USING %s (code)',
	totals_id => 'UNIQUE INDEX n ON totals USING %s (id)',
	orders_pkey => 'UNIQUE INDEX n ON orders USING %s (id)',
	orders_note => 'INDEX n ON orders USING %s (note)');
my $methods = q{
	SELECT relname, amname, reloptions FROM pg_class c JOIN pg_am a ON a.oid = relam
	WHERE relkind IN ('i', 'I') AND relnamespace = 'public'::regnamespace ORDER BY 1};
my $original = $node->safe_psql('postgres', describe_keys());
my $btrees = $node->safe_psql('postgres', $methods);

# The keys must be enforced, and the catalogs as they were but for the methods.
sub check_keys
{
	my ($server, $name) = @_;
	my (undef, $output, $errors) = $server->psql(
		'postgres', q{
		\set VERBOSITY sqlstate
		INSERT INTO users VALUES (7, 'new');
		INSERT INTO orders VALUES (700);
		INSERT INTO orders VALUES (2000, 2000);
		INSERT INTO notes VALUES (2000);
		UPDATE users SET rank = 1 WHERE id = 2;
		BEGIN;
		UPDATE users SET rank = 1001 - rank;
		SET CONSTRAINTS ALL IMMEDIATE;
		INSERT INTO users VALUES (7, 'new') ON CONFLICT ON CONSTRAINT users_pkey DO NOTHING;
		DELETE FROM users WHERE id IN (7, 700);
		SELECT count(*) FROM notes WHERE subject > 0;
		ROLLBACK;
		SELECT count(*) FROM fasthash_verify_all(true, true) WHERE verdict <> 'ok'},
		on_error_stop => 0);

	is( join(' ', $errors =~ /ERROR: +(\w+)/g, split /\n/, $output),
		'23505 23505 23503 23503 23505 998 0',
		"$name: the keys work");
	is($server->safe_psql('postgres', describe_keys()),
		$original, "$name: all has carried over");
	return;
}

foreach my $old (sort keys %definitions)
{
	my $messages = replace($old, sprintf $definitions{$old}, 'fasthash');

	if ($version >= 18 || $old eq 'orders_note')
	{
		is($messages, '', "$old becomes a fasthash");
	}
	else
	{
		like(
			$messages,
			qr/DETAIL:  Before PostgreSQL 18|cannot match partition key/,
			"$old is refused");
	}
}
like(
	replace('users_born_key', 'UNIQUE INDEX n ON users USING fasthash (born)'),
	$version >= 18
	? qr/"notes_seen_fkey" compares column 1 by an operator/
	: qr/Before PostgreSQL 18/,
	'a foreign key that could not be declared again keeps its btree');
check_keys($node, 'switched');
$node->safe_psql('postgres', 'DELETE FROM notes WHERE subject = -1');

my $switched = $node->safe_psql('postgres', $methods);
is( scalar(() = $switched =~ /\|fasthash\|\{method=fasthash\}/g),
	$version >= 18 ? 6 : 0,
	"each level of a constraint's index names its method");

my $dump = $node->backup_dir . '/dump';
my $restored = PostgreSQL::Test::Cluster->new('restored');
$restored->init;
$restored->start;
$node->command_ok([ 'pg_dump', '--format=custom', "--file=$dump", 'postgres' ], 'dump');
$restored->command_ok([ qw(pg_restore --exit-on-error --dbname=postgres), $dump ],
	'restore');
is($restored->safe_psql('postgres', $methods), $switched, 'restored: same methods');
check_keys($restored, 'restored');
$restored->stop;

my $upgraded = PostgreSQL::Test::Cluster->new('upgraded');
my $programs = $node->config_data('--bindir');
$upgraded->init;
$node->stop;
command_ok(
	[
		'sh',
		'-c',
		'cd "$0" && exec "$@"',
		$upgraded->basedir,
		qw(pg_upgrade --no-sync),
		"--old-bindir=$programs",
		"--new-bindir=$programs",
		'--old-datadir=' . $node->data_dir,
		'--new-datadir=' . $upgraded->data_dir,
		'--socketdir=' . $node->host,
		'--old-port=' . $node->port,
		'--new-port=' . $upgraded->port
	],
	'pg_upgrade');
$upgraded->start;
is($upgraded->safe_psql('postgres', $methods), $switched, 'upgraded: same methods');
check_keys($upgraded, 'upgraded');
$upgraded->stop;

$node->start;
like(
	($node->psql('postgres', 'DROP EXTENSION fasthash'))[2],
	qr/index orders_note depends on operator class/,
	'the indexes depend on the extension');
is(replace($_, sprintf $definitions{$_}, 'btree'), '', "$_ goes back")
  foreach sort keys %definitions;
check_keys($node, 'back');

# A subscriber's replica identity, which on 17 must be a btree.
my $publisher = $node->connstr('publisher');
$node->safe_psql('postgres', 'CREATE DATABASE publisher');
$node->safe_psql(
	'publisher', q{
	CREATE TABLE feed (k int);
	CREATE PUBLICATION p FOR TABLE feed});
$node->safe_psql(
	'postgres', qq{
	CREATE TABLE feed (k int NOT NULL);
	CREATE UNIQUE INDEX feed_k ON feed (k);
	ALTER TABLE feed REPLICA IDENTITY USING INDEX feed_k;
	CREATE SUBSCRIPTION s CONNECTION \$\$$publisher\$\$ PUBLICATION p WITH (create_slot = false, enabled = false)}
);
like(
	replace('feed_k', 'UNIQUE INDEX n ON feed USING fasthash (k)'),
	$version == 17 ? qr/subscriber's replica identity/ : qr/\A\z/,
	"a subscriber's replica identity moves where the server can use it");
like(
	$node->safe_psql(
		'postgres', q{
		DROP INDEX feed_k;
		CREATE INDEX feed_k ON feed (k);
		SELECT reason FROM fasthash_advice(0) WHERE index = 'feed_k'::regclass}),
	$version == 16 || $version == 17 ? qr/subscriber without a key/ : qr/no statistics/,
	'the advice knows which servers need a btree to apply changes');

$node->safe_psql('postgres',
	'ALTER SUBSCRIPTION s SET (slot_name = NONE); DROP SUBSCRIPTION s; DROP TABLE feed; DROP SCHEMA apart CASCADE; DROP EXTENSION fasthash'
);
is($node->safe_psql('postgres', $methods), $btrees, 'the btrees outlive the extension');

done_testing();
