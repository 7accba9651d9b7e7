# The library serves a database that is still at 1.0, and ALTER EXTENSION UPDATE
# works under a connected session.  From 1.0 and from 1.1 it gives the objects and
# privileges of a new installation, which has a script of its own.

use strict;
use warnings FATAL => 'all';

use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', "jit = off\nclient_min_messages = warning");
$node->start;

# Each of the older scripts that install has a function that is not C.
$node->safe_psql(
	'postgres', q{
	CREATE FUNCTION notice_old_script() RETURNS event_trigger LANGUAGE plpgsql AS $$
	BEGIN
		IF EXISTS (SELECT FROM pg_proc WHERE proname ~ '^fasthash' AND probin IS NULL) THEN
			RAISE WARNING 'an older script ran';
		END IF;
	END $$;
	CREATE EVENT TRIGGER notice_old_script ON ddl_command_end EXECUTE FUNCTION notice_old_script()}
);
like(
	($node->psql('postgres', "BEGIN; CREATE EXTENSION fasthash VERSION '1.0'"))[2],
	qr/an older script ran/,
	'the script of 1.0 is noticed');
is(($node->psql('postgres', 'CREATE EXTENSION fasthash'))[2],
	'', 'a new installation runs only its own');
is( $node->safe_psql(
		'postgres',
		"SELECT path FROM pg_extension_update_paths('fasthash') WHERE target = '1.2' ORDER BY 1"
	),
	"1.0--1.2\n1.1--1.2",
	'and so does each update');

$node->safe_psql('postgres', 'CREATE DATABASE old; CREATE DATABASE from_1_1');
$node->safe_psql('old', "CREATE EXTENSION fasthash VERSION '1.0'");
$node->safe_psql('old', slurp_file('t/data/sample.sql'));
$node->safe_psql(
	'old', q{
	CREATE EXTENSION citext;
	SELECT fasthash_sync_opclasses();
	CREATE TABLE t AS SELECT g AS id, ('Key' || g)::citext AS k FROM generate_series(1, 1000) g;
	CREATE UNIQUE INDEX t_k ON t USING fasthash (k);
	CREATE INDEX t_id ON t USING fastbtree (id);
	CREATE VIEW uses_all AS
	SELECT h.entries, b.levels, a.counter, s.kind, fasthash_verify('t_k')::text AS hashed,
	       fastbtree_verify('t_id', true)::text AS ordered
	FROM fasthash_stats('t_k') h, fastbtree_stats('t_id') b, fasthash_activity() a,
	     fasthash_sync_opclasses() s;
});

my ($input, $output) = ('', '');
my $timer = IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default);
my $session = IPC::Run::start([ 'psql', '-XAtq', $node->connstr('old') ],
	'<', \$input, '&>', \$output, $timer);

# Return all that the connected session prints for sql.
sub connected
{
	my ($sql) = @_;

	$output = '';
	$input = "$sql;\n\\echo <done>\n";
	$session->pump until $output =~ s/\n?<done>\n\z//;
	return $output;
}

# A call of each function of 1.0, by the columns of 1.0, and what it gives.
my @calls = (
	[
		"SELECT fasthash_verify('t_k'), fasthash_verify('t_k', heapallindexed => true)",
		'|'
	],
	[ "SELECT fastbtree_verify('t_id'), fastbtree_verify('t_id', true)", '|' ],
	[
		q{SELECT format_version > 0, entries, counted_entries, buckets > 0, overflow_pages >= 0,
		         free_pages >= 0, posting_pages, leaked_pages, longest_chain > 0, bytes_per_entry > 6
		  FROM fasthash_stats('t_k')},
		't|1000|1000|t|t|t|0|0|t|t'
	],
	[
		q{SELECT levels, pages, leaf_pages, internal_pages, free_pages, entries, posting_lists,
		         leaf_fill > 0
		  FROM fastbtree_stats('t_id')},
		'2|5|3|1|0|1000|0|t'
	],
	[ "SELECT value >= 0 FROM fasthash_activity() WHERE counter = 'inserts'", 't' ],
	[ 'SELECT method, kind, name FROM fasthash_sync_opclasses(core_only => true)', '' ],
	[
		'SELECT fasthash_int2(7::int2) = fasthash_int4(7), fasthash_int4(7) = fasthash_int8(7)',
		't|t'
	]);

sub check_calls
{
	my ($when) = @_;

	is(connected($_->[0]), $_->[1], "$when: " . ($_->[0] =~ /(fast\w+)/)[0])
	  foreach @calls;
	return;
}

check_calls('at 1.0');
is(connected('CALL check_sample()'), '', 'at 1.0: the indexes work');
connected(
	'SET enable_seqscan = off; PREPARE find (citext) AS SELECT id FROM t WHERE k = $1');
is(connected("EXECUTE find('KEY7')"), 7, 'at 1.0: a prepared lookup');

my $dump = $node->backup_dir . '/old.dump';
$node->command_ok([ 'pg_dump', '--format=custom', "--file=$dump", 'old' ],
	'at 1.0: dump');

my $sync = "SELECT 'fasthash_sync_opclasses'::regproc::oid";
my $before = $node->safe_psql('old', $sync);
is(($node->psql('old', 'ALTER EXTENSION fasthash UPDATE'))[2],
	'', 'the update says nothing');
is($node->safe_psql('old', $sync), $before, 'the sync function is the same object');

check_calls('updated');
is(connected("EXECUTE find('KEY7')"), 7, 'updated: the prepared lookup');
is(connected('CALL change_sample(); CALL check_sample()'),
	'', 'updated: the indexes work');

# The session's cache of operator classes still has them without function 2.
is( connected(
		q{CREATE TABLE later AS SELECT g AS id, g::text AS k FROM generate_series(1, 1000) g;
		  CREATE INDEX later_key ON later USING fasthash (id, k)}),
	'',
	'the connected session builds an index');
$node->safe_psql('old',
	"INSERT INTO later VALUES (0, 'zero'); SELECT fasthash_verify('later_key', true)");
is(connected("SELECT count(*) FROM later WHERE id = 0 AND k = 'zero'"),
	1, 'and hashes as a new session does');

# A line for each member of the extension, and for each member of its families.
my $members = q{
	WITH members AS (
		SELECT classid, objid FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
		WHERE deptype = 'e' AND extname = 'fasthash'
	), objects AS (
		TABLE members UNION ALL
		SELECT m.tableoid, m.oid
		FROM (SELECT tableoid, oid, amopfamily FROM pg_amop UNION ALL
		      SELECT tableoid, oid, amprocfamily FROM pg_amproc) m
		     JOIN members ON (classid, objid) = ('pg_opfamily'::regclass, amopfamily)
	)
	SELECT concat_ws(' ', pg_describe_object(classid, objid, 0),
	       (SELECT concat(pg_get_functiondef(oid), proacl, proowner) FROM pg_proc
	        WHERE (tableoid, oid) = (classid, objid)),
	       (SELECT concat(pg_get_viewdef(oid), relacl, reloptions, relowner) FROM pg_class
	        WHERE (tableoid, oid) = (classid, objid)),
	       (SELECT (evtevent, evtfoid::regproc, evtenabled, evttags) FROM pg_event_trigger
	        WHERE (tableoid, oid) = (classid, objid)),
	       (SELECT (opfname, opcintype, opcdefault, opckeytype, opcowner)
	        FROM pg_opclass c JOIN pg_opfamily f ON f.oid = opcfamily
	        WHERE (c.tableoid, c.oid) = (classid, objid)),
	       (SELECT description FROM pg_description WHERE (classoid, objoid) = (classid, objid)),
	       (SELECT initprivs FROM pg_init_privs WHERE (classoid, objoid) = (classid, objid)),
	       ARRAY(SELECT DISTINCT concat(deptype, refclassid::regclass) FROM pg_depend d
	             WHERE (d.classid, d.objid) = (o.classid, o.objid) ORDER BY 1))
	FROM objects o
	UNION ALL
	SELECT concat(extversion, extrelocatable) FROM pg_extension WHERE extname = 'fasthash'
	ORDER BY 1};

sub is_fresh
{
	my ($database, $name) = @_;

	return is_deeply([ split /\n/, $node->safe_psql($database, $members) ],
		[ split /\n/, $node->safe_psql('postgres', $members) ], $name);
}

like(
	$node->safe_psql('postgres', $members),
	qr/function 2 \(text, text\) of operator family [\w.]+ for access method fasthash/,
	'a new installation has the seeded hashes');
is_fresh('old', 'one that is updated from 1.0 has the same objects and privileges');

$node->safe_psql('from_1_1', "CREATE EXTENSION fasthash VERSION '1.1'");
$node->safe_psql(
	'from_1_1', q{
	CREATE TABLE t AS SELECT generate_series(1, 100) AS k;
	CREATE INDEX ON t USING hash (k);
	ANALYZE t;
	CREATE VIEW uses_all AS SELECT a.reason, v.verdict FROM fasthash_advice() a, fasthash_verify_all() v;
	CREATE VIEW whole AS SELECT * FROM fasthash_advice(0);
	CREATE VIEW numbered AS SELECT choice, ordinality FROM fasthash_advice(0) WITH ORDINALITY;
	CREATE VIEW zipped AS SELECT g FROM ROWS FROM (fasthash_advice(0), abs(1)) z (a, b, c, d, e, f, h, i, j, g);
	CREATE VIEW field AS SELECT (fasthash_advice(0)).choice;
	CREATE ROLE advisor});
$node->safe_psql('postgres',
	'CREATE DATABASE granted TEMPLATE from_1_1; CREATE DATABASE granted_copy');
is_deeply(
	[
		($node->psql('from_1_1', 'ALTER EXTENSION fasthash UPDATE'))[2] =~
		  /WARNING: +a dump of view (\w+)/g
	],
	[qw(numbered zipped)],
	'the update warns of the views that a dump would get wrong');
is_fresh('from_1_1', 'one that is updated from 1.1 has them too');

# fasthash_advice() gains columns in the update.
my $uses_advice = q{
	SELECT index, choice, (SELECT count(*) FROM json_object_keys(to_json(whole))) FROM whole;
	TABLE field;
	SELECT has_function_privilege(role, 'fasthash_advice(bigint, bigint)', 'EXECUTE')
	FROM unnest('{advisor,public}'::text[]) role};
my $advice_of_1_1 = "t_k_idx|fasthash|9\nfasthash\nt\nf";

is( $node->safe_psql(
		'granted', qq{
		REVOKE ALL ON FUNCTION fasthash_advice FROM PUBLIC;
		GRANT EXECUTE ON FUNCTION fasthash_advice TO advisor;
		$uses_advice;
		ALTER EXTENSION fasthash UPDATE;
		$uses_advice;
		TABLE numbered;
		DROP VIEW numbered, zipped}),
	"$advice_of_1_1\n$advice_of_1_1\nfasthash|1",
	'the privileges of the advice and the views on it outlast the update');
$node->safe_psql('granted_copy',
	(run_command([ 'pg_dump', $node->connstr('granted') ]))[0] . "\nANALYZE public.t");
is($node->safe_psql('granted_copy', $uses_advice), $advice_of_1_1, 'and a dump');

like(
	connected('SELECT method, kind, name FROM fasthash_sync_opclasses()'),
	qr/\Afasthash\|member\|FUNCTION 2 .*citext_hash_extended.* in public.citext_ops\z/,
	"a sync gives another extension's mirror its seeded hash");
is_fresh('old', 'which does not join our extension');
is(connected("EXECUTE find('KEY7')"), 7, 'an index built without it goes on without it');
$node->safe_psql('old', "SELECT fasthash_verify('t_k', true)");
$session->finish;

$node->safe_psql('postgres', 'CREATE DATABASE restored');
$node->command_ok([ 'pg_restore', '--exit-on-error', '--dbname=restored', $dump ],
	'a dump of 1.0 is restored');
is( $node->safe_psql(
		'restored',
		"CALL check_sample(); SET enable_seqscan = off; SELECT id FROM t WHERE k = 'KEY7'"
	),
	7,
	'and works');

done_testing();
