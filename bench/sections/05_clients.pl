# Concurrent clients: random keys ten at a time, and a unique bigserial column.

use strict;
use warnings FATAL => 'all';

use Bench::Contenders;
use Bench::Pgbench;
use Bench::Run;

compare(
	'10 random int8 rows an INSERT, 64 clients',
	[ 'no index', 'btree', 'hash', 'fasthash unbatched', 'fasthash' ],
	sub {
		my ($contender) = @_;

		create_table($contender, 'int8');
		create_index($contender);
		return measure_pgbench($contender, 'insert_10', 64, rows(1 / 5));
	});

# The index is a small part of a one-row transaction, so this needs many repeats.
# A lone client mostly waits for wake-ups, and gets fewer rows.
for my $clients (1, 2, 4, 8, 16)
{
	compare(
		'unique bigserial, by clients',
		[qw(btree fastbtree)],
		sub {
			my ($contender) = @_;

			create_table($contender, 'bigserial');
			create_index($contender, unique => 1);
			return measure_pgbench($contender, 'insert_serial', $clients,
				rows($clients == 1 ? 1 / 400 : 1 / 100));
		},
		point => $clients,
		repeats => 15);
}
