# A server without the library replays archived WAL up to a chosen point, and
# its indexes are then as they were at that point.

use strict;
use warnings FATAL => 'all';

use Faults;
use PostgreSQL::Test::Cluster;
use Test::More;

my $primary = new_primary('primary');
$primary->enable_archiving;
$primary->restart;

# Name the library so that dynamic_library_path decides whether it is found.
$primary->safe_psql(
	'postgres', q{
	UPDATE pg_proc SET probin = 'fasthash' WHERE probin LIKE '%/fasthash';
	CREATE TABLE t (k bigint);
	CREATE INDEX hashed ON t USING fasthash (k)});
$primary->backup('base');

my $rows = 'SELECT g % 2 * g FROM generate_series(1, 6000) g';
my $segment = $primary->safe_psql(
	'postgres', qq{
	INSERT INTO t $rows;
	CREATE INDEX ordered ON t USING fastbtree ((k + 1));
	INSERT INTO t $rows;
	DELETE FROM t WHERE k % 4 = 1;
	VACUUM t;
	BEGIN;
	INSERT INTO t $rows;
	SELECT pg_create_restore_point('target') \\gset
	COMMIT;
	DELETE FROM t WHERE k = 0;
	VACUUM t;
	SELECT pg_walfile_name(pg_switch_wal())});
$primary->poll_query_until('postgres',
	"SELECT last_archived_wal >= '$segment' FROM pg_stat_archiver")
  or die 'the WAL was not archived';

my $restored = PostgreSQL::Test::Cluster->new('restored');
$restored->init_from_backup($primary, 'base', has_restoring => 1, standby => 0);
$restored->append_conf(
	'postgresql.conf', qq{
archive_mode = off
dynamic_library_path = '${\ $restored->basedir}'
recovery_target_name = 'target'
recovery_target_action = promote});
$restored->start;
$restored->poll_query_until('postgres', 'SELECT NOT pg_is_in_recovery()')
  or die 'recovery did not end';

like(
	($restored->psql('postgres', "SELECT fasthash_verify('hashed')"))[2],
	qr/could not access file "fasthash"/,
	'the server that replayed the WAL has no library');

$restored->adjust_conf('postgresql.conf', 'dynamic_library_path', undef);
$restored->restart;
is(check_index($restored, $_), 9000, "$_: it has the rows committed by then")
  for qw(hashed ordered);

$restored->safe_psql('postgres', "VACUUM t; INSERT INTO t $rows");
is(check_index($restored, $_), 15000, "$_: it takes new rows") for qw(hashed ordered);

done_testing();
