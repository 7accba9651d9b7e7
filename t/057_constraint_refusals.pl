# What a constraint on fasthash cannot do is refused with the reason.  Above all,
# its index never lacks the option by which a dump names the method.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Twins;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->start;
$node->safe_psql('postgres', 'CREATE DATABASE behind; CREATE EXTENSION fasthash');

sub refused
{
	my ($sql, $reason, $database) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return like(
		($node->psql($database // 'postgres', on_fasthash("BEGIN; $sql")))[2],
		qr/ERROR: .*$reason/s,
		$sql =~ s/\s+/ /gr);
}

$node->safe_psql(
	'postgres', q{
	CREATE TABLE bare (k text, v int);
	CREATE UNIQUE INDEX bare_k ON bare USING fasthash (k)});
refused("ALTER TABLE bare ADD UNIQUE (k) WITH (method = $_)",
	qr/only valid value is "fasthash"/)
  foreach qw(fastbtree btree);

if ($node->pg_version < 18)
{
	refused($_, qr/before PostgreSQL 18\nHINT: .*fasthash.accelerate_btree/)
	  foreach 'CREATE TABLE t (id int PRIMARY KEY BY_METHOD)',
	  'ALTER TABLE bare ADD UNIQUE (v) BY_METHOD',
	  'ALTER TABLE bare ADD UNIQUE USING INDEX bare_k';
	done_testing();
	exit;
}

$node->safe_psql(
	'postgres', q{
	CREATE TABLE t (id int PRIMARY KEY WITH (method = 'FastHash', fillfactor = 80), UNIQUE (id));
	CREATE TABLE p (id int PRIMARY KEY WITH (method = fasthash)) PARTITION BY LIST (id);
	CREATE TABLE p1 PARTITION OF p DEFAULT});
is( $node->safe_psql(
		'postgres', q{
		SELECT amname FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am a ON a.oid = relam
		WHERE indrelid = 't'::regclass ORDER BY indisprimary}),
	"btree\nfasthash",
	'two constraints that differ only in method are both made');

refused($_, qr/must have the option "method"/)
  foreach 'ALTER INDEX t_pkey RESET (method)',
  'ALTER TABLE t_pkey RESET (fillfactor, method)',
  'ALTER INDEX p1_pkey RESET (method)',
  'ALTER TABLE bare ADD UNIQUE USING INDEX bare_k; ALTER INDEX bare_k RESET (method)',
  q{UPDATE pg_class SET reloptions = NULL WHERE relname = 't_pkey';
	CREATE TABLE copy (LIKE t INCLUDING INDEXES)};
refused('ALTER INDEX t_pkey SET (method = btree)', qr/invalid value/);
is( $node->safe_psql(
		'postgres', q{
		ALTER INDEX t_pkey RESET (fillfactor);
		ALTER INDEX bare_k SET (method = fasthash);
		ALTER INDEX bare_k RESET (method);
		CREATE TABLE x (k int, CONSTRAINT x_k EXCLUDE USING fasthash (k WITH =));
		SELECT reloptions FROM pg_class WHERE relname IN ('t_pkey', 'bare_k', 'x_k') AND reloptions IS NOT NULL}
	),
	'{method=FastHash}',
	'other options, and other indexes, are free');

# A constraint's definition could not describe these.
my %obstacles = (
	'CREATE UNIQUE INDEX i ON t USING METHOD (id)' => 'another table',
	'CREATE INDEX i ON bare USING METHOD (k)' => 'not unique',
	'CREATE UNIQUE INDEX i ON bare USING METHOD (lower(k))' => 'expressions',
	'CREATE UNIQUE INDEX i ON bare USING METHOD (k) WHERE v > 0' => 'partial',
	'CREATE UNIQUE INDEX i ON bare USING METHOD (k) WHERE 1 = 1' => 'partial',
	'CREATE UNIQUE INDEX i ON bare USING METHOD (v, k COLLATE "C")' => 'column 2',
	'CREATE UNIQUE INDEX i ON bare USING METHOD (k text_pattern_ops)' => 'column 1',
	'ALTER TABLE bare ADD CONSTRAINT i UNIQUE (k) BY_METHOD' => 'already backs',
	q{CREATE UNIQUE INDEX i ON bare USING METHOD (k);
	UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'i'::regclass} => 'not valid');
refused(
	"$_; ALTER TABLE bare ADD UNIQUE USING INDEX i",
	qr/using index "i"\nDETAIL: .*$obstacles{$_}/) foreach sort keys %obstacles;
refused(
	'CREATE UNIQUE INDEX i ON p USING METHOD (id); ALTER TABLE p ADD UNIQUE USING INDEX i',
	qr/It is partitioned/);
refused("ALTER TABLE bare ADD UNIQUE USING INDEX bare_k, $_", qr/The same command/)
  foreach 'ALTER k TYPE name', 'DROP k';
refused(
	'CREATE UNIQUE INDEX i ON bare USING fastbtree (k); ALTER TABLE bare ADD UNIQUE USING INDEX i',
	qr/is not a btree/);
refused(q{CREATE ROLE stranger; SET ROLE stranger; ALTER TABLE } . $_,
	qr/must be owner of table/)
  foreach 'bare ADD UNIQUE USING INDEX bare_k', 't ALTER id TYPE bigint';

# Its expressions are refused unread: simplifying them would run its owner's code.
# Only a new session has not done that already.
my $function = 'CREATE OR REPLACE FUNCTION f() RETURNS int IMMUTABLE LANGUAGE plpgsql';
$node->safe_psql(
	'postgres', qq{
	$function AS 'BEGIN RETURN 0; END';
	CREATE TABLE computed (v int);
	CREATE UNIQUE INDEX computed_v ON computed USING fasthash ((v + f()));
	$function AS 'BEGIN RAISE division_by_zero; END'});
refused('ALTER TABLE computed ADD UNIQUE USING INDEX computed_v',
	qr/It contains expressions/);

# As 1.0 could leave an index: with text's equality on citext, for want of a mirror.
refused(
	q{CREATE EXTENSION citext;
	UPDATE pg_attribute SET atttypid = 'citext'::regtype WHERE attrelid = 'bare'::regclass AND attname = 'k';
	ALTER TABLE bare ADD UNIQUE USING INDEX bare_k},
	qr/does not compare values as their type does/);

# The limits that the manual lists.
refused(
	'CREATE TABLE days (d date PRIMARY KEY BY_METHOD); CREATE TABLE r (d timestamp REFERENCES days)',
	qr/cannot be implemented/);
refused('ALTER TABLE bare ADD UNIQUE (k) INCLUDE (v) BY_METHOD',
	qr/does not support included columns/);
refused(
	'CREATE TABLE spans (k int4range, during daterange, UNIQUE (k, during WITHOUT OVERLAPS) BY_METHOD)',
	qr/unrecognized parameter "method"/);
refused(
	q{CREATE TABLE g (a int, b int GENERATED ALWAYS AS (a) STORED, UNIQUE (a, b) BY_METHOD) PARTITION BY LIST (a);
	ALTER TABLE ONLY g ALTER b SET EXPRESSION AS (-a)}, qr/unrecognized parameter "method"/);
refused('CLUSTER t USING t_pkey', qr/does not support clustering/);
refused(
	'CREATE TABLE p2 (id int PRIMARY KEY); ALTER TABLE p ATTACH PARTITION p2 FOR VALUES IN (2)',
	qr/multiple primary keys/);
refused(
	q{CREATE TYPE shape AS (id int); CREATE TABLE typed OF shape (id PRIMARY KEY BY_METHOD);
	ALTER TYPE shape ALTER ATTRIBUTE id TYPE bigint CASCADE},
	qr/unrecognized parameter "method"/);
refused('SET event_triggers = off; ALTER TABLE t ADD v int UNIQUE BY_METHOD',
	qr/unrecognized parameter "method"/);

# A database at 1.0 has no event trigger to load the library.
my $create = 'CREATE TABLE t (id int PRIMARY KEY BY_METHOD);';
$node->safe_psql('behind', q{CREATE EXTENSION fasthash VERSION '1.0'});
refused($create, qr/unrecognized parameter "method"/, 'behind');
$node->safe_psql('behind',
	on_fasthash("LOAD 'fasthash'; $create ALTER TABLE t ALTER id TYPE bigint"));
refused('INSERT INTO t VALUES (1), (1)',
	qr/violates unique constraint "t_pkey"/, 'behind');
refused('ALTER INDEX t_pkey RESET (method)', qr/must have the option/, 'behind');

$node->safe_psql('behind',
	'CREATE TABLE r (id int REFERENCES t); INSERT INTO t VALUES (1)');
refused('DROP EXTENSION fasthash', qr/other objects depend on it.*t_pkey/s, 'behind');
is( $node->safe_psql(
		'behind', q{
		DROP EXTENSION fasthash CASCADE;
		SELECT count(*) FROM pg_constraint WHERE conrelid IN ('t'::regclass, 'r'::regclass) AND contype <> 'n';
		INSERT INTO t VALUES (1);
		SELECT count(*) FROM t}),
	"0\n2",
	'DROP EXTENSION CASCADE takes the key and its foreign keys, and leaves the rows');

done_testing();
