# An error or a crash between any two WAL records of one operation loses no row
# and doubles none, and VACUUM takes back the pages that it leaks.

use strict;
use warnings FATAL => 'all';

use Faults;
use Operations;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_primary('node', "wal_consistency_checking = 'generic'");
need_fault_points($node);
$node->safe_psql('postgres', define_neighbors());

my %leaked;

# Interrupt an operation at one pass of a point, look at the index, and then
# let the operation succeed.  Returns false if there are not so many passes.
sub interrupt
{
	my ($operation, $point, $action, $pass) = @_;
	my ($before, $after) = @{ $operation->{rows} };
	my $method = $operation->{method} // 'fasthash';
	my $leaks = $method eq 'fasthash' ? 'leaked_pages' : 0;
	my $offset = -s $node->logfile;

	my $attempt = join "\n", setup_sql($operation), arm($point, $action, $pass - 1),
	  $operation->{action};
	my $aftermath = qq{
		RESET fasthash.fault_point;
		SELECT 'found', check_index('i'), $leaks FROM ${method}_stats('i');
		$operation->{action}
		VACUUM (INDEX_CLEANUP ON) t;
		SELECT 'found', check_index('i'), entries, $leaks FROM ${method}_stats('i')};

	# After an error the session goes on, with whatever it remembers.
	my (undef, $output, $errors) = $node->psql(
		'postgres',
		$action eq 'error' ? "$attempt $aftermath" : $attempt,
		on_error_stop => 0);

	return 0 unless log_since($node, $offset) =~ /fault point "$point" fired/;
	if ($action eq 'crash')
	{
		wait_for_recovery($node, $offset);
		(undef, $output, $errors) =
		  $node->psql('postgres', "LOAD 'fasthash'; $aftermath");
	}

	like(
		$output,
		qr/^found\|$before\|\d+\nfound\|$after\|$after\|0\z/m,
		"$operation->{name}: $action at pass $pass of $point") or diag $errors;
	$leaked{$point}++ if $output =~ /^found\|\d+\|[1-9]/m;
	return 1;
}

my %tried;
for my $operation (operations())
{
	for my $point (@{ $operation->{points} })
	{
		for my $action (qw(error crash))
		{
			my $passes = 0;

			$passes++ while interrupt($operation, $point, $action, $passes + 1);
			cmp_ok($passes, '>', 0, "$operation->{name}: it passes $point");
		}
		$tried{$point} = 1;
	}
}

ok($leaked{$_}, "there was a leak to reclaim after $_")
  for qw(page-claimed page-unlinked);

# page-read is for cancellation and buffer-locked for races.  Neither stands
# between records of its own.
my %in_source =
  map { $_ => 1 }
  map { slurp_file($_) =~ /fx_fault_point\("(.*?)"\)/g } glob 'src/*/*.c src/*/*/*.c';
is_deeply({ %tried, 'page-read' => 1, 'buffer-locked' => 1 },
	\%in_source, 'every fault point was tried');

done_testing();
