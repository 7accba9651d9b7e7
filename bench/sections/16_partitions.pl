# Single-row inserts into 1,000 hash partitions, and crash recovery after them.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Keys;
use Bench::Measure;
use Bench::Run;
use Bench::Server;

my $partitions = 1000;
my $rows = rows(1 / 10);

sql('CREATE TABLE parted (k int8) PARTITION BY HASH (k)',
	map {
		"CREATE TABLE part_$_ PARTITION OF parted FOR VALUES WITH (MODULUS $partitions, REMAINDER $_)"
	} 0 .. $partitions - 1);

my $inserts = <<~"SQL";
	DO \$\$ DECLARE key int8; BEGIN
		FOR key IN ${\ key_query('random int8', 1, $rows)} LOOP
			INSERT INTO parted VALUES (key);
		END LOOP;
	END \$\$
	SQL

compare(
	'insert',
	[qw(btree fasthash)],
	sub {
		my ($contender) = @_;

		create_index($contender, table => 'parted');
		sql('CHECKPOINT');
		my %result = measure_insert($contender, $inserts, $rows);

		record('crash recovery',
			'', $contender, ns_per_row => crash_and_recover() / $rows);
		sql('SELECT count(*) FROM parted') == $rows or die "recovery lost rows\n";
		sql('DROP INDEX IF EXISTS ' . index_of($contender), 'TRUNCATE parted');
		return %result;
	});
