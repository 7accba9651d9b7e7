# Under a mixed load, through crashes and promotions, every committed row is
# found exactly once on the primary and on a hot standby.
#
# By default each kind of fault strikes once.  scripts/torture sets
# TORTURE_SECONDS and TORTURE_SEED for a longer run.

use strict;
use warnings FATAL => 'all';

use List::Util qw(shuffle);
use Test::More;
use Torture;

my $seconds = $ENV{TORTURE_SECONDS} // 0;
my $seed = $ENV{TORTURE_SEED} // 1;
my @faults =
  qw(stop_primary kill_backend crash_between_records stop_standby promote_standby);

srand $seed;
my $start = time;
my $torture = Torture->new;
my $cycles = 0;

my $survived = eval {
	do
	{
		for my $fault (shuffle @faults)
		{
			my $feedback = $cycles % 2 ? 'on' : 'off';

			note "cycle $cycles: $fault, feedback $feedback";
			$torture->start_load($feedback);
			$torture->$fault;
			$torture->audit;
			$cycles++;
		}
		$torture->renew_tables if !$seconds || rand() < 0.4;
	} while (time - $start < $seconds);
	1;
};
my $failure = $@;

$torture->stop_clients;
ok($survived, 'no wrong answer, damage or unexpected error')
  or diag "FAILED with seed $seed in cycle $cycles: $failure",
  eval { $torture->read_logs; '' } // $@;

my $totals = $torture->{totals};
my $summary = sprintf 'seed %d, %d s: %d crash cycles, %s', $seed, time - $start, $cycles,
  join ', ', map { "$totals->{$_} $_" } sort keys %$totals;

$seconds ? diag $summary : note $summary;

done_testing();
