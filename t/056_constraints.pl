# A primary key or unique constraint on fasthash does what one on btree does, in
# sessions that have not loaded the library.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Twins;

my $node = start_twins();

both(
	$node, 'CREATE TABLE', q{
	CREATE TABLE t (id int PRIMARY KEY BY_METHOD, email citext UNIQUE BY_METHOD, a int, b text,
	                CONSTRAINT pair UNIQUE NULLS NOT DISTINCT (a, b) BY_METHOD);
	INSERT INTO t SELECT g, 'User' || g, g, NULL FROM generate_series(1, 1000) g;
	INSERT INTO t VALUES (1, 'x', 0, 'x');
	INSERT INTO t VALUES (0, 'USER1', 0, 'x');
	INSERT INTO t VALUES (0, 'x', 1, NULL);
	INSERT INTO t VALUES (NULL, 'x', 0, 'x')},
	qr/"t_pkey"\n.*"t_email_key"\n.*"pair"\n.*not-null constraint\z/);
both(
	$node, 'ON CONFLICT ON CONSTRAINT, and GROUP BY the key', q{
	INSERT INTO t VALUES (1, 'x', 0, 'x') ON CONFLICT ON CONSTRAINT t_pkey DO UPDATE SET b = 'new';
	SELECT id, b, count(*) FROM t WHERE id = 1 GROUP BY id}, qr/\A1\|new\|1\z/);
both(
	$node, 'ALTER TABLE', q{
	CREATE EXTENSION isn;
	CREATE EXTENSION ltree;
	CREATE TABLE a (id int, book isbn);
	\connect
	ALTER TABLE a ADD PRIMARY KEY (id, book) BY_METHOD;
	\connect
	ALTER TABLE a ADD path ltree UNIQUE BY_METHOD;
	INSERT INTO a VALUES (1, '0-393-04002-X', 'a.b'), (2, '0-393-04002-X', 'a.b')},
	qr/\AERROR: .*"a_path_key"\z/);
both(
	$node,
	'existing duplicates',
	'ALTER TABLE t ADD c int DEFAULT 1 UNIQUE BY_METHOD',
	qr/\AERROR:  could not create unique index "t_c_key"\z/);
both(
	$node,
	'CREATE SCHEMA',
	'CREATE SCHEMA s CREATE TABLE inside (id int PRIMARY KEY BY_METHOD)');
both(
	$node, 'a replica session', q{
	SET session_replication_role = replica;
	CREATE TABLE replica (id int PRIMARY KEY BY_METHOD)});
both($node, 'LIKE', 'CREATE TABLE copy (LIKE t INCLUDING ALL); INSERT INTO copy TABLE t');
both($node, 'rebuilds', 'REINDEX TABLE CONCURRENTLY t; VACUUM FULL t; TRUNCATE copy');
both($node, 'renames',
	'ALTER INDEX pair RENAME TO duo; ALTER TABLE t RENAME CONSTRAINT duo TO pair');

both(
	$node, 'deferrable', q{
	CREATE TABLE d (i int PRIMARY KEY BY_METHOD DEFERRABLE, k int UNIQUE BY_METHOD INITIALLY DEFERRED);
	INSERT INTO d SELECT g, g FROM generate_series(1, 500) g;
	UPDATE d SET i = i + 1;
	BEGIN; UPDATE d SET k = 2 WHERE i = 2; UPDATE d SET k = 1 WHERE i = 3; COMMIT;
	BEGIN; UPDATE d SET k = 9 WHERE i = 2; SELECT 'not yet'; COMMIT;
	UPDATE d SET i = 9 WHERE i = 2;
	SELECT k FROM d WHERE i = 2}, qr/\A.*"d_k_key"\n.*"d_pkey"\nnot yet\n2\z/);

my %children = (
	'NO ACTION' => qr/\A(ERROR: .*violates foreign key.*\n){3}\{1,2,3\}\z/,
	'RESTRICT' => qr/\AERROR: .*\n(ERROR: .*violates RESTRICT.*\n){2}\{1,2,3\}\z/,
	'CASCADE' => qr/\AERROR: .*\n\{3,10\}\z/,
	'SET NULL' => qr/\AERROR: .*\n\{3,NULL,NULL\}\z/,
	'SET DEFAULT' => qr/\AERROR: .*\n\{3,4,4\}\z/);
both(
	$node, "foreign key with $_", qq{
	CREATE TABLE parent (id bigint PRIMARY KEY BY_METHOD);
	CREATE TABLE child (id int DEFAULT 4 REFERENCES parent ON UPDATE $_ ON DELETE $_);
	INSERT INTO parent VALUES (1), (2), (3), (4);
	INSERT INTO child VALUES (1), (2), (3);
	INSERT INTO child VALUES (5);
	UPDATE parent SET id = 10 WHERE id = 1;
	DELETE FROM parent WHERE id = 2;
	SELECT array_agg(id ORDER BY id) FROM child;
	DROP TABLE parent, child}, $children{$_}) foreach sort keys %children;

both(
	$node, 'partitions', q{
	CREATE TABLE p (id int PRIMARY KEY BY_METHOD, v int) PARTITION BY RANGE (id);
	CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (10);
	CREATE TABLE p2 (v int, id int NOT NULL) PARTITION BY HASH (id);
	CREATE TABLE p21 PARTITION OF p2 (v UNIQUE BY_METHOD) FOR VALUES WITH (modulus 1, remainder 0);
	CREATE TABLE p3 (id int CONSTRAINT own PRIMARY KEY BY_METHOD, v int);
	\connect
	ALTER TABLE p ATTACH PARTITION p2 FOR VALUES FROM (10) TO (20);
	ALTER TABLE p ATTACH PARTITION p3 FOR VALUES FROM (20) TO (30);
	ALTER TABLE p ADD UNIQUE (v, id) BY_METHOD DEFERRABLE;
	CREATE TABLE r (id int REFERENCES p ON DELETE CASCADE);
	INSERT INTO p SELECT g, g FROM generate_series(0, 29) g;
	INSERT INTO r SELECT id FROM p WHERE id >= 10;
	INSERT INTO p VALUES (25, 0);
	INSERT INTO p VALUES (15, 0) ON CONFLICT (id) DO UPDATE SET v = -1 RETURNING v;
	DELETE FROM p WHERE id % 2 = 0;
	REINDEX TABLE CONCURRENTLY p;
	ALTER TABLE p DETACH PARTITION p1;
	SELECT count(*) FROM r}, qr/\AERROR: .*"own"\n-1\n10\z/);

# ADD CONSTRAINT ... USING INDEX
both(
	$node, 'USING INDEX', q{
	CREATE TABLE u (id int, k text, v int);
	CREATE TABLE heir () INHERITS (u);
	INSERT INTO u VALUES (1, 'a', 1), (2, 'b', 2), (NULL, 'c', 3);
	CREATE UNIQUE INDEX CONCURRENTLY u_id ON u USING METHOD (id) WITH (fillfactor = 70);
	CREATE UNIQUE INDEX u_k ON u USING METHOD (k, v);
	\connect
	ALTER TABLE u ADD PRIMARY KEY USING INDEX u_id;
	DELETE FROM u WHERE id IS NULL;
	ALTER TABLE u ADD PRIMARY KEY USING INDEX u_id, ADD CONSTRAINT later UNIQUE USING INDEX u_k DEFERRABLE;
	UPDATE u SET k = 'a', v = v + 1;
	UPDATE u SET v = v + 1},
	qr/\AERROR: .*contains null values\nNOTICE: .*will rename index "u_k" to "later"\z/);
both(
	$node, 'USING INDEX in place of a primary key, twice from a cached plan', q{
	CREATE PROCEDURE renew() LANGUAGE plpgsql AS $$
	BEGIN
		CREATE UNIQUE INDEX fresh ON u USING METHOD (id);
		ALTER TABLE u DROP CONSTRAINT u_id, ADD PRIMARY KEY USING INDEX fresh;
		ALTER INDEX fresh RENAME TO u_id;
	END $$;
	CALL renew();
	CALL renew()});
both(
	$node, 'USING INDEX with a column twice', q{
	CREATE TABLE twice (a int, b int);
	CREATE UNIQUE INDEX twice_a ON twice USING METHOD (a, b, a);
	ALTER TABLE twice ADD PRIMARY KEY USING INDEX twice_a;
	ALTER TABLE twice ADD UNIQUE USING INDEX twice_a},
	qr/\AERROR: .*"a" appears twice in primary key.*\nERROR: .*"a" appears twice in unique.*\z/
);

# ALTER COLUMN TYPE
both(
	$node, 'a wider type keeps the file', q{
	CREATE TABLE w (k varchar(10) CONSTRAINT w_key PRIMARY KEY BY_METHOD, n int NOT NULL, m int,
	                twice int GENERATED ALWAYS AS (n * 2) STORED UNIQUE BY_METHOD,
	                UNIQUE (n, m) BY_METHOD INITIALLY DEFERRED);
	CREATE TABLE wr (k text REFERENCES w);
	INSERT INTO w SELECT 'Key' || g, g, g FROM generate_series(1, 1000) g;
	INSERT INTO wr VALUES ('Key1');
	COMMENT ON CONSTRAINT w_key ON w IS 'constraint';
	COMMENT ON INDEX w_key IS 'index';
	ALTER INDEX w_key SET (fillfactor = 60);
	ALTER TABLE w REPLICA IDENTITY USING INDEX w_key;
	SELECT pg_relation_filenode('w_key') AS file \gset
	\connect
	ALTER TABLE w ALTER k TYPE varchar(20);
	SELECT pg_relation_filenode('w_key') = :file;
	DELETE FROM w WHERE k = 'Key1'}, qr/\AERROR: .*"wr_k_fkey".*\nt\z/);
both(
	$node, 'a type with another equality, and a rewrite', q{
	DROP TABLE wr;
	ALTER TABLE w ALTER k TYPE citext, ALTER m TYPE bigint;
	INSERT INTO w VALUES ('KEY1', 0, 0)}, qr/\AERROR: .*"w_key"\z/);
both($node, 'SET EXPRESSION', 'ALTER TABLE w ALTER twice SET EXPRESSION AS (n * 3)');
both(
	$node, 'a new type that makes duplicates, or is unknown', q{
	BEGIN;
	SAVEPOINT s;
	ALTER TABLE w ALTER k TYPE text USING 'same';
	ROLLBACK TO s;
	ALTER TABLE w ALTER m TYPE nothing;
	ROLLBACK TO s;
	CREATE TABLE committed ();
	COMMIT}, qr/\AERROR:  could not create unique index "w_key"\nERROR: .*does not exist\z/);
both($node, 'a new type for a partitioned table', 'ALTER TABLE p ALTER v TYPE bigint');
both(
	$node, 'a new type for a partitioned primary key that is referenced', q{
	CREATE TABLE q (a int, b int, PRIMARY KEY (a, b) BY_METHOD) PARTITION BY LIST (a);
	CREATE TABLE q1 PARTITION OF q DEFAULT PARTITION BY LIST (a);
	CREATE TABLE q11 PARTITION OF q1 DEFAULT;
	CREATE TABLE qr (a int, b int, FOREIGN KEY (a, b) REFERENCES q);
	INSERT INTO q VALUES (1, 1);
	INSERT INTO qr VALUES (1, 1);
	ALTER TABLE q ALTER b TYPE bigint;
	INSERT INTO q VALUES (1, 1);
	DELETE FROM q}, qr/\AERROR: .*"q11_pkey"\nERROR: .*violates foreign key.*\z/);
both(
	$node, 'a new type for an heir with its own constraint', q{
	ALTER TABLE heir ADD UNIQUE (k) BY_METHOD;
	ALTER TABLE u ALTER k TYPE name});
both(
	$node,
	'a new type, with the constraint dropped',
	'ALTER TABLE u ALTER id TYPE bigint, DROP CONSTRAINT u_id');
both(
	$node,
	'a new type, with another column dropped',
	'ALTER TABLE u ALTER k TYPE text, DROP v');
both(
	$node, 'a new type, with a column dropped that an heir keeps', q{
	CREATE TABLE elder (a int, b int, UNIQUE (b, a) BY_METHOD);
	CREATE TABLE keeps (b int, UNIQUE (a, b) BY_METHOD) INHERITS (elder);
	CREATE TABLE loses (UNIQUE (a, b) BY_METHOD, UNIQUE (a) BY_METHOD) INHERITS (elder);
	ALTER TABLE elder DROP b, ALTER a TYPE bigint;
	INSERT INTO keeps VALUES (1, 1), (1, 1)},
	qr/\ANOTICE: .*merging.*\nERROR: .*"keeps_a_b_key"\z/);
both(
	$node, 'a new type, as event triggers and partitions see it', q{
	CREATE FUNCTION show_keys() RETURNS event_trigger LANGUAGE plpgsql AS $$
	BEGIN
		RAISE NOTICE '%', (SELECT string_agg(conname || ' ' || pg_get_constraintdef(oid), ', ' ORDER BY conname)
		                   FROM pg_constraint WHERE conname ~ '^q1*_pkey');
	END $$;
	CREATE EVENT TRIGGER a_first ON ddl_command_start EXECUTE FUNCTION show_keys();
	CREATE EVENT TRIGGER z_last ON ddl_command_start EXECUTE FUNCTION show_keys();
	\connect
	ALTER TABLE q ALTER b TYPE int;
	ALTER TABLE q ALTER b TYPE bigint;
	DROP EVENT TRIGGER a_first, z_last;
	SELECT conname, connoinherit FROM pg_constraint WHERE conname ~ '^q1*_pkey' ORDER BY 1},
	qr/\A(NOTICE: .*q_pkey PRIMARY KEY \(a, b\)\n){4}q11_pkey\|f\nq1_pkey\|f\nq_pkey\|t\z/
);
both(
	$node, 'a new type under a view that needs the key', q{
	CREATE TABLE needed (id int PRIMARY KEY BY_METHOD, other int);
	CREATE VIEW needs AS SELECT other FROM needed n GROUP BY id;
	ALTER TABLE needed ALTER id TYPE bigint;
	ALTER TABLE needed DROP id, ALTER other TYPE bigint;
	DROP VIEW needs}, qr/\AERROR: +cannot alter type.*\nERROR: +cannot drop column id.*\z/);

# Batches, which the counter shows.
my $batched = q{SELECT value FROM fasthash_activity() WHERE counter = 'batch_entries'};
$node->safe_psql(
	'ours',
	on_fasthash(
		'CREATE TABLE b (id int PRIMARY KEY BY_METHOD, v int); CREATE INDEX ON b USING METHOD (v)'
	));
is( $node->safe_psql(
		'ours', qq{
		LOAD 'fasthash'; SET fasthash.batch_unique = on;
		INSERT INTO b SELECT g, NULL FROM generate_series(1, 1000) g;
		SELECT ($batched) > 1900}),
	't',
	'batch_unique batches the entries of a primary key');
like(
	(   $node->psql(
			'ours', q{
			LOAD 'fasthash'; SET fasthash.batch_unique = on;
			INSERT INTO b SELECT g, g FROM generate_series(2000, 1000, -1) g}))[2],
	qr/violates unique constraint "b_pkey"\nDETAIL:  Key \(id\)=\(1000\)/,
	'and finds a duplicate among them');
is( $node->safe_psql(
		'ours', qq{
		LOAD 'fasthash';
		INSERT INTO b SELECT g, g FROM generate_series(501, 1500) g
		ON CONFLICT ON CONSTRAINT b_pkey DO UPDATE SET v = excluded.v;
		SELECT ($batched) > 900;
		SELECT count(*), count(v) FROM b;} . keys_are_fasthash()),
	"t\n1500|1000",
	'an upsert on the primary key batches the other index');

$node->safe_psql('ours', join "\n",
	slurp_file('docs/constraints.md') =~ /^```sql\n(.*?)^```$/gms);
is( $node->safe_psql(
		'ours',
		q{SELECT count(*) FROM pg_indexes WHERE tablename IN ('users', 'sessions');}
		  . keys_are_fasthash()),
	4,
	'the SQL of the manual runs');

done_testing();
