# Whatever the type, collation, class, shape of index, DDL and form of query,
# both methods give the rows and the errors that btree gives.
#
# A case runs twice, once with each index.  DDL may refuse what our methods
# cannot compare as btree would, if the error says what to do.
#
# DIFFERENTIAL_SEED and DIFFERENTIAL_ROUNDS choose the cases.  DIFFERENTIAL_ONLY
# is a pattern for the titles of those to run.

use strict;
use warnings FATAL => 'all';

use Differential::Cases;
use Differential::Steps;
use Faults;
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $seed = $ENV{DIFFERENTIAL_SEED} // 1;
my $rounds = $ENV{DIFFERENTIAL_ROUNDS} // 1;
my $only = $ENV{DIFFERENTIAL_ONLY} // '';

my $node = new_primary(
	'main',
	'wal_level = minimal',
	'max_wal_senders = 0',
	'full_page_writes = off',
	'log_min_messages = fatal',
	'jit = off',
	"statement_timeout = ${PostgreSQL::Test::Utils::timeout_default}s");

# auto_explain shows the plan that each statement really ran.
my $preamble = <<~'SQL';
	LOAD 'auto_explain';
	SET auto_explain.log_level = notice;
	SET auto_explain.log_min_duration = 0;
	SET plan_cache_mode = force_generic_plan;
	SET enable_seqscan = off;
	SET enable_hashjoin = off;
	SET enable_material = off;
	SET search_path = scratch, public;
	SQL

# What our indexes were seen to serve: classes by OID, and shapes by method.
my (%served_classes, %served_shapes, %counts);

# Return a step's SQL for the method in a case's field "method" or "model".
sub statement
{
	my ($case, $field, $step) = @_;
	my $method = $case->{$field};
	my %words = (
		method => $method,
		class => $field eq 'method' ? $case->{named} : $case->{class}{name},
		verify => $field eq 'method'
		? "SELECT ${method}_verify('i', true, true)"
		: 'SELECT');

	return $step->{sql} =~ s/(?<!\S):(method|class|verify)\b/$words{$1}/gr;
}

# Run cases in one session, each with the index method in the given field.
# Return, for each case that was begun, what each of its steps printed.
sub run_cases
{
	my ($database, $field, @cases) = @_;
	my $dir = PostgreSQL::Test::Utils::tempdir;
	my $script = $preamble;

	for my $case (@cases)
	{
		$script .= "\\warn ==case\n";
		$script .= "\\warn ==step\n" . statement($case, $field, $_) . ";\n"
		  for @{ $case->{steps} };
	}
	append_to_file("$dir/script", $script);
	IPC::Run::run(
		[
			qw(psql -XAtq -v ON_ERROR_ROLLBACK=on -v VERBOSITY=verbose -f - -d),
			$node->connstr($database) . ' client_encoding=UTF8'
		],
		'<',
		"$dir/script",
		'>&',
		"$dir/output");

	my (undef, @printed) = split /^==case\n/m, slurp_file("$dir/output");
	return map { [/^==step\n(.*?)(?=^==step$|\z)/msg] } @printed;
}

# Reduce what a step printed to what must be the same for both indexes.  Which
# duplicate a build meets first depends on the order that it sorts them in.
sub outcome
{
	my ($step, $printed) = @_;
	my ($error) = $printed =~ /^psql:\S+ ((?:ERROR|FATAL|PANIC|error):.*)/ms;

	return join "\n", $printed =~ /^(rows:.*)/mg unless defined $error;
	return join "\n", $error =~ /\A(.*)/,
	  $step->{kind} eq 'ddl' ? () : $error =~ /^((?:DETAIL|CONSTRAINT NAME):.*)/mg;
}

sub searches_index
{
	my ($printed) = @_;

	return $printed =~ /Index Cond: .*\bk\b/;
}

# A refusal has a SQLSTATE of its own, and a hint.
sub is_refusal
{
	my ($printed) = @_;

	return $printed =~ /ERROR:  (?!XX|23).*^HINT:  /ms;
}

# Return the number of the first step at which a case went wrong, and how.
sub first_difference
{
	my ($case, $expected, $got) = @_;
	my @steps = @{ $case->{steps} };
	my $searched;

	return ($#$got, "the session ended:\n$got->[-1]") if @$got < @steps;
	for my $i (0 .. $#steps)
	{
		my $kind = $steps[$i]{kind};
		my ($model, $ours) = map { outcome($steps[$i], $_->[$i]) } $expected, $got;

		if (   $kind eq 'ddl'
			&& $model ne $ours
			&& $case->{may_refuse}
			&& is_refusal($got->[$i]))
		{
			$counts{refusals}++;
			return;
		}
		return ($i, "$case->{model} gave: $model\n$case->{method} gave: $ours")
		  if $model ne $ours;
		return ($i, "both gave: $ours") if $ours && $kind =~ /setup|cleanup/;
		return if $ours && $kind eq 'ddl';

		$counts{ $ours =~ /^ERROR/ ? 'errors' : 'results' }++ if $ours;
		if ($kind eq 'indexed' && searches_index($expected->[$i]))
		{
			return ($i, "only $case->{model} was used:\n$got->[$i]")
			  unless searches_index($got->[$i]);
			$counts{searches}++;
			$searched = 1;
		}
		next unless $searched && $got->[$i] =~ /^class:\|(\d+)/m;
		$served_classes{$1} = $served_shapes{"$case->{method}, $case->{shape}"} = 1;
	}
	return;
}

# Compare cases that share a database, and return how many of them differ.
sub compare_cases
{
	my ($database, @cases) = @_;
	my @expected = run_cases($database, 'model', @cases);
	my @got = run_cases($database, 'method', @cases);
	my $failures = 0;

	for my $i (0 .. $#got)
	{
		my $case = $cases[$i];
		my ($step, $how) = first_difference($case, $expected[$i], $got[$i]) or next;
		my @script = map { statement($case, 'method', $_) . ";\n" }
		  @{ $case->{steps} }[ 0 .. $step ];

		# The console gets the gist, and the test's log all that led to it.
		diag title($case), "\n", map { s/^(.{300}).+/$1.../mgr } $script[-1], $how;
		note @script;
		$failures++;
	}
	BAIL_OUT("a session ended early with seed $seed") if @got < @cases;
	return $failures;
}

$node->safe_psql('postgres', slurp_file('t/data/differential.sql'));
$node->safe_psql('template1', 'CREATE DATABASE unsynced TEMPLATE postgres');
$node->safe_psql('postgres', 'SELECT FROM fasthash_sync_opclasses()');
read_classes($node);

srand $seed;
for my $round (1 .. $rounds)
{
	my @cases = draw_cases();

	$_->{steps} = [ steps($_) ] for @cases;
	@cases = grep { title($_) =~ /(?:$only)/ } @cases;
	$counts{cases} += @cases;
	is(compare_cases('postgres', grep { !$_->{unsynced} } @cases),
		0, "seed $seed, round $round: no case differs after a sync");
	is(compare_cases('unsynced', grep { $_->{unsynced} } @cases),
		0, "seed $seed, round $round: no case differs without one");
	$node->safe_psql($_, 'VACUUM') for $round < $rounds ? qw(postgres unsynced) : ();
}
note join ', ', map { "$counts{$_} $_" } sort keys %counts;

if ($only eq '')
{
	my $served = join ',', keys %served_classes;

	is( $node->safe_psql('postgres',
			<<~"SQL"), '', 'an index of every class was searched');
		SELECT amname, opcname FROM pg_opclass c JOIN pg_am a ON a.oid = opcmethod
		WHERE amname IN ('fasthash', 'fastbtree') AND c.oid <> ALL ('{$served}')
		SQL
	for my $method (qw(fasthash fastbtree))
	{
		is( join('; ', grep { !$served_shapes{"$method, $_"} } shapes($method, 'btree')),
			'',
			"a $method index of every shape was searched");
	}
	cmp_ok($counts{errors}, '>', 0, 'errors were compared too');
}

done_testing();
