# A foreign key finds its btree although an older unique index of ours has the
# same columns, as it can have after a restore.  Each command runs in a new
# session, which has not loaded the library.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', 'client_min_messages = warning');
$node->start;

# Return all that statements print, going on after errors.
sub run
{
	my ($sql, $database) = @_;
	my (undef, $output, $messages) = $node->psql(
		$database // 'postgres',
		"\\set VERBOSITY terse\n$sql",
		on_error_stop => 0);

	return join "\n", grep { length } $messages =~ s/^psql:\S+ //gmr, $output;
}

# No version lets a timestamp refer to a date on fasthash.
$node->safe_psql(
	'postgres', q{
	CREATE EXTENSION fasthash;
	CREATE TABLE p (k date NOT NULL, a int, b int, earlier timestamp);
	INSERT INTO p VALUES ('2000-01-01', 1, 2);
	CREATE UNIQUE INDEX z_btree ON p (k);
	CREATE TABLE c (k timestamp REFERENCES p (k));
	CREATE UNIQUE INDEX a_fasthash ON p USING fasthash (k);
	ALTER TABLE p REPLICA IDENTITY USING INDEX a_fasthash;
	CREATE UNIQUE INDEX z_pair ON p (a, b);
	CREATE TABLE pairs (a int, b int, FOREIGN KEY (a, b) REFERENCES p (a, b));
	CREATE UNIQUE INDEX a_fastbtree ON p USING fastbtree (b, a)});

my $keys =
  q{SELECT conindid::regclass FROM pg_constraint WHERE contype = 'f' AND conrelid =};
my $intact = q{SELECT bool_and(indisvalid), pg_get_replica_identity_index('p')
	FROM pg_index WHERE indrelid = 'p'::regclass};

# A restore creates the indexes in order of name.
my $dump = $node->backup_dir . '/dump';
$node->command_ok([ 'pg_dump', '--format=custom', "--file=$dump", 'postgres' ], 'dump');
foreach my $way (qw(jobs=2 single-transaction))
{
	run('DROP DATABASE IF EXISTS copy; CREATE DATABASE copy');
	$node->command_ok([ qw(pg_restore --exit-on-error --dbname=copy), "--$way", $dump ],
		"restore with $way");
	like(
		run("INSERT INTO c VALUES ('2000-01-01 12:00'); INSERT INTO pairs VALUES (2, 1);"
			  . "$keys 'c'::regclass; $intact",
			'copy'),
		qr/\A(ERROR: .*violates foreign key.*\n){2}z_btree\nt\|a_fasthash\z/,
		'the foreign keys hold, and the indexes are as they were');
}

my $references = 'REFERENCES p (k)';
my %commands = (
	'CREATE TABLE' => "CREATE TABLE r (x timestamp $references, y timestamp $references)",
	'ALTER TABLE' => "CREATE TABLE r (x timestamp, y timestamp);\n\\connect\nBEGIN;"
	  . "ALTER TABLE r ADD CHECK (x < y), ADD FOREIGN KEY (x) $references, ADD FOREIGN KEY (y) $references",
	'a partitioned table' =>
	  'CREATE TABLE r (x timestamp, y timestamp) PARTITION BY LIST (x);'
	  . 'CREATE TABLE r1 PARTITION OF r DEFAULT;'
	  . "ALTER TABLE r ADD FOREIGN KEY (x) $references, ADD FOREIGN KEY (y) $references",
	'new columns' => 'CREATE TABLE r (x date);'
	  . "ALTER TABLE r DROP x, ADD x timestamp(3) $references;"
	  . "ALTER TABLE r ADD y timestamp, ADD FOREIGN KEY (y) $references",
	'a new type' => "CREATE TABLE r (x timestamp $references, y date);"
	  . "ALTER TABLE r ALTER y TYPE timestamp, ADD FOREIGN KEY (y) $references",
	'a column that is skipped' => "CREATE TABLE r (x timestamp $references, y timestamp);"
	  . "ALTER TABLE r ADD IF NOT EXISTS x timestamp $references, ADD FOREIGN KEY (y) $references",
	'a failure first' =>
	  "CREATE TABLE r (x timestamp, y timestamp); INSERT INTO r VALUES (NULL, NULL);"
	  . "DO \$\$ BEGIN ALTER TABLE r ADD FOREIGN KEY (absent) $references, ADD FOREIGN KEY (x) $references;"
	  . 'EXCEPTION WHEN undefined_column THEN END $$;'
	  . "ALTER TABLE r ADD FOREIGN KEY (x) $references, ADD FOREIGN KEY (y) $references");
foreach my $name (sort keys %commands)
{
	my $begin = $commands{$name} =~ /connect/ ? '' : 'BEGIN;';

	is( run("$begin $commands{$name}; $keys 'r'::regclass; $intact; COMMIT; DROP TABLE r",
			'copy'),
		"z_btree\nz_btree\nt|a_fasthash",
		"$name: both keys get the btree");
}
is( run("ALTER TABLE p ADD CONSTRAINT own FOREIGN KEY (earlier) $references; $keys 'p'::regclass; $intact",
		'copy'),
	"z_btree\nt|a_fasthash",
	'a table refers to itself');
is( run("BEGIN; CREATE TABLE r (x date $references); $keys 'r'::regclass", 'copy'),
	$node->pg_version >= 18 ? 'a_fasthash' : 'z_btree',
	'an index that can serve is not passed over');

# ALTER COLUMN TYPE adds a foreign key again where no hook sees it.
my $retype = "ALTER TABLE c ALTER k TYPE timestamp(3); $keys 'c'::regclass; $intact";
my $no_match = qr/ERROR: +(only b-tree indexes|.* cannot be implemented).*/;
like(
	run($retype, 'copy'),
	qr/\A$no_match\nz_btree\nt\|a_fasthash\z/,
	'a new type for an existing key fails cleanly');
is(run("REINDEX INDEX CONCURRENTLY a_fasthash; $retype", 'copy'),
	"z_btree\nt|a_fasthash", 'and works once our index is the newer');

like(
	run("DROP INDEX z_btree CASCADE; CREATE TABLE r (x timestamp $references); $intact",
		'copy'),
	qr/\A$no_match\nt\|a_fasthash\z/,
	"without a btree, the server's own error remains");

done_testing();
