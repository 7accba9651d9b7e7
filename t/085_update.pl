# The library serves a database that is still at 1.0, and ALTER EXTENSION UPDATE
# turns that into what a new installation is, under a connected session.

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

$node->safe_psql('postgres', 'CREATE EXTENSION fasthash; CREATE DATABASE old');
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

my $members = q{
	SELECT pg_describe_object(classid, objid, 0),
	       (SELECT pg_get_functiondef(oid) || coalesce(proacl::text, '') FROM pg_proc
	        WHERE (tableoid, oid) = (classid, objid)),
	       (SELECT evtenabled FROM pg_event_trigger WHERE (tableoid, oid) = (classid, objid)),
	       ARRAY(SELECT pg_describe_object(m.tableoid, m.oid, 0)
	             FROM (SELECT tableoid, oid, amopfamily FROM pg_amop UNION ALL
	                   SELECT tableoid, oid, amprocfamily FROM pg_amproc) m
	             WHERE classid = 'pg_opfamily'::regclass AND amopfamily = objid ORDER BY 1)
	FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
	WHERE deptype = 'e' AND extname = 'fasthash' ORDER BY 1};
my $fresh = $node->safe_psql('postgres', $members);
like(
	$fresh,
	qr/function 2 \(text, text\) of operator family [\w.]+ for access method fasthash/,
	'a new installation has the seeded hashes');
is($node->safe_psql('old', $members), $fresh, 'the updated one has the same objects');

like(
	connected('SELECT method, kind, name FROM fasthash_sync_opclasses()'),
	qr/\Afasthash\|member\|FUNCTION 2 .*citext_hash_extended.* in public.citext_ops\z/,
	"a sync gives another extension's mirror its seeded hash");
is($node->safe_psql('old', $members), $fresh, 'which does not join our extension');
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
