# The roll-out of docs/install.md works as it stands, and can be undone.  The
# manual's settings work for a role that has only the privileges that it names.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Utils;
use Test::More;
use Waiting;

my ($accelerate, $show, $unique, $undo) =
  slurp_file('docs/install.md') =~ /^```sql\n(.*?)^```$/gms;

my $node = start_server('main');
$node->safe_psql(
	'postgres', q{
	CREATE TABLE t (id int PRIMARY KEY, k int);
	CREATE INDEX ON t (k);
	GRANT INSERT ON t TO PUBLIC;
	CREATE ROLE etl LOGIN;
	CREATE ROLE other LOGIN IN ROLE etl});

# Run statements in a new session of a role, and return all that they print.
sub run
{
	my ($role, $sql, $database) = @_;
	my (undef, $output, $messages) =
	  $node->psql($database // 'postgres', $sql, extra_params => [ '--username', $role ]);

	return $output . $messages;
}

# Run statements in a new session of a role, and return the entries that they batch.
sub batched
{
	my ($role, $sql) = @_;

	$node->safe_psql('postgres', 'CALL verify(); TRUNCATE t');
	return run($role, "$sql; TABLE counts") =~ s/ entries, \d+ flushes\z//r;
}

# In a database without the extension, nothing but a setting loads the library.
sub shown
{
	return run('etl', $show, 'template1');
}

# Each index that batches takes 500 entries of this.
my $load = 'INSERT INTO t SELECT k, k FROM generate_series(1, 516) g, '
  . 'LATERAL (SELECT g * 61813 % 100003) s(k)';

is(shown(), '', 'at first the library is not loaded');
is(run('etl', 'SET fasthash.accelerate_btree = on', 'template1'),
	'', 'so anybody can SET');
like(
	run('etl', "LOAD 'fasthash'"),
	qr/access to library "fasthash" is not allowed/,
	'LOAD is for superusers');

$node->safe_psql('postgres', $accelerate);
is(shown(), 'on', 'the first step turns acceleration on');
is(batched('etl', $load), 500, 'for the index that is not unique');
is(batched('other', "SET ROLE etl; $load"), 0, 'and only for who logs in as the role');
like(
	run('etl', 'SET fasthash.accelerate_btree = off'),
	qr/permission denied to set parameter/,
	'which cannot change it');

$node->safe_psql('postgres', $unique);
is(batched('etl', $load), 1000, 'the second step adds the primary key');

$node->safe_psql('postgres',
	"ALTER ROLE etl SET fasthash.batch_scope = transaction; $undo");
is(shown(), '', 'after the undoing, the library is not loaded');
is(batched('etl', $load), 0, 'nothing is batched');
is($node->safe_psql('postgres', 'SELECT count(*) FROM pg_db_role_setting'),
	0, 'and no setting is left');

# docs/drivers.md lets any role that has acceleration begin its loads with these.
my @local = slurp_file('docs/drivers.md') =~ /`(SET LOCAL .*?)`/g;
$node->safe_psql('postgres', $accelerate);
is( batched(
		'etl', join '; ', 'BEGIN', @local,
		inserts(117, 'INSERT INTO t VALUES (KEY, KEY)') . 'COMMIT'),
	200,
	'SET LOCAL needs no privilege');

# Every example that sets something of ours, as the role of docs/loading.md.
my ($setup) = slurp_file('docs/loading.md') =~ /^```sql\n(.*?)^```$/ms;
$node->safe_psql('postgres', $setup);
foreach my $page ('README.md', glob 'docs/*.md')
{
	foreach my $block (slurp_file($page) =~ /^ *```sql\n(.*?)^ *```$/gms)
	{
		my @commands = $block =~ /^ *(SET fasthash\.[^;]*;)/gm or next;

		is( run('loader', qq{@commands
				SELECT count(*) FROM pg_settings WHERE name ~ '^fasthash' AND source = 'session'}
			),
			scalar @commands,
			"$page: @commands");
	}
}

done_testing();
