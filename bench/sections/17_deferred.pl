# Temporary duplicates under a deferred unique constraint.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Run;
use Bench::Server;

my $rows = rows(1 / 20);

# Before 18, a fasthash can be made deferrable only by changing an exclusion constraint.
sub add_deferred_key
{
	my ($contender) = @_;
	my $index = index_of($contender);
	my $add = "ALTER TABLE ${\ table_of($contender)} ADD CONSTRAINT $index";
	my $deferred = 'DEFERRABLE INITIALLY DEFERRED';

	return sql("$add UNIQUE (k) $deferred") if $contender eq 'btree';
	return sql("$add UNIQUE (k) WITH (method = fasthash) $deferred")
	  if sql('SHOW server_version_num') >= 180000;
	return sql(
		"$add EXCLUDE USING fasthash (k WITH =) $deferred",
		"UPDATE pg_index SET indisunique = true, indisexclusion = false WHERE indexrelid = '$index'::regclass"
	);
}

for my $repeats ($rows, 200)
{
	compare(
		'temporary duplicates, by rows a key',
		[qw(btree fasthash)],
		sub {
			my ($contender) = @_;
			my $table = create_table($contender, 'int, id int');

			sql("INSERT INTO $table SELECT g, g FROM generate_series(1, $rows) g");
			add_deferred_key($contender);
			my $ns = timed(
				'BEGIN',
				"UPDATE $table SET k = -(id % ($rows / $repeats))",
				"UPDATE $table SET k = id + $rows", 'COMMIT');

			return (ns_per_row => $ns / $rows);
		},
		point => $repeats);
}
