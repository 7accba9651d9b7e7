# Turns a case of the differential test into SQL, with choices drawn by rand().
#
# A case has these fields:
#
#   method     fasthash or fastbtree
#   model      btree, or hash for a type that has no order
#   column     see Columns.pm
#   class      the model's class, whose operators the queries use
#   named      the class that CREATE INDEX names for our method, if any
#   shape      a name from shapes()
#   becomes    a column to alter the first into, with its class in new_class
#   unsynced   whether it runs where fasthash_sync_opclasses() has not
#
# A step has its statement in "sql", with :method for the index method and
# :class for the named class, and a "kind":
#
#   setup    must succeed
#   ddl      builds the index
#   indexed  must use our index if it uses the model's
#   other    need only have the same outcome
#   cleanup  must succeed, even after a difference
package Differential::Steps;

use strict;
use warnings FATAL => 'all';

use Differential::Columns;
use Exporter 'import';

our @EXPORT = qw(pick shapes steps);

# "keys" and "where" define the index, with %s for the key.  "also" is what a
# query must add to its condition on the key, to be able to use the index.
#<<< one shape a line
my %shapes = (
	'plain' => {},
	'unique' => { unique => 1 },
	'nulls not distinct' => { unique => 1, options => 'NULLS NOT DISTINCT' },
	'first column' => { keys => '%s, a', also => 'a = 1' },
	'second column' => { keys => 'a, %s', also => 'a = 1' },
	'with a boolean' => { keys => '%s, flag', also => 'flag' },
	'unique pair' => { unique => 1, keys => 'a, %s', also => 'a = 1' },
	'expression' => { expression => 1 },
	'unique expression' => { unique => 1, expression => 1 },
	'partial' => { where => 'WHERE a > 0', also => 'a = 1' },
	'unique partial' => { unique => 1, where => 'WHERE a > 0', also => 'a = 1' },
	'emptied at commit' => { unique => 1, temporary => 1, where => "WHERE n > bit_length('')", also => 'n > 0' },
	'descending' => { keys => '%s DESC NULLS LAST', ordered => 1 },
	'with a backward column' => { keys => '%s, a backward_ops', also => 'a = 1', ordered => 1 },
	'covering' => { unique => 1, options => 'INCLUDE (n)', ordered => 1 });
#>>>

sub pick
{
	my (@choices) = @_;

	return $choices[ rand @choices ];
}

# Return the names of the shapes that a method and its model both have.
sub shapes
{
	my ($method, $model) = @_;

	return qw(plain expression partial) if $model eq 'hash';
	return grep { $method eq 'fastbtree' || !$shapes{$_}{ordered} } sort keys %shapes;
}

sub of_kind
{
	my ($kind, @statements) = @_;

	return map { { kind => $kind, sql => $_ } } @statements;
}

sub value
{
	my ($case) = @_;

	return pick(@{ $case->{column}{values} });
}

sub key
{
	my ($case) = @_;

	return $shapes{ $case->{shape} }{expression} ? '(coalesce(k, k))' : 'k';
}

sub operators
{
	my ($case) = @_;

	return split ' ', $case->{class}{operators};
}

sub equality
{
	my ($case) = @_;
	my @operators = operators($case);

	return $operators[ $#operators / 2 ];
}

sub index_columns
{
	my ($case) = @_;

	return sprintf $shapes{ $case->{shape} }{keys} // '%s',
	  key($case) . ($case->{named} ? ' :class' : '');
}

sub create_index
{
	my ($case, $concurrently) = @_;
	my $shape = $shapes{ $case->{shape} };

	return of_kind(
		ddl => join ' ',
		'CREATE', $shape->{unique} ? 'UNIQUE' : (),
		'INDEX', $concurrently // (), 'i ON t USING :method',
		'(' . index_columns($case) . ')',
		grep { defined } @$shape{qw(options where)});
}

# Return an INSERT of some rows, a tenth of them with a null key.
sub insert
{
	my ($case, $count) = @_;
	my @rows =
	  map { sprintf '(%s, %d)', rand() < 0.1 ? 'NULL' : value($case), pick(0, 1, 1) }
	  1 .. $count;

	return 'INSERT INTO t (k, a) VALUES ' . join ', ', @rows;
}

# Return a statement that prints the numbers of the rows that another returns.
sub printed
{
	my ($statement) = @_;

	return "WITH r AS ($statement) SELECT 'rows:', array_agg(n ORDER BY n) FROM r";
}

sub restriction
{
	my ($case, $condition) = @_;

	return join ' AND ', $condition, $shapes{ $case->{shape} }{also} // ();
}

sub lookup
{
	my ($case, $condition) = @_;

	return printed('SELECT n FROM t WHERE ' . restriction($case, $condition));
}

# ON CONFLICT can name no direction, and only btree's classes.
sub arbiter
{
	my ($case) = @_;

	return sprintf '(%s) %s', index_columns({ %$case, named => 0 }) =~ s/ DESC.*//r,
	  $shapes{ $case->{shape} }{where} // '';
}

sub writes
{
	my ($case) = @_;
	my $shape = $shapes{ $case->{shape} };
	my $arbiter = arbiter($case);
	my $match = restriction($case, join ' ', key($case), equality($case), value($case));
	my @upserts = map { printed("$_ RETURNING n") }
	  insert($case, 20) . ' ON CONFLICT DO NOTHING',
	  insert($case, 1) . " ON CONFLICT $arbiter DO UPDATE SET flag = NOT t.flag";

	# Enough rows for a batch, and now and then for many pages.
	my $copies =
	  'INSERT INTO t (k, a) SELECT k, a FROM generate_series(1, 30), t ORDER BY n';

	return (
		of_kind(other => $shape->{unique} ? @upserts : insert($case, 25)),
		of_kind(other => !$shape->{unique} && rand() < 0.1 ? $copies : ()),
		of_kind(indexed => printed("DELETE FROM t WHERE $match RETURNING n")),
		of_kind(
			other => insert($case, 1),
			insert($case, 2),
			printed(
				sprintf
				  'UPDATE t SET k = %s WHERE n = (SELECT min(n) FROM t) RETURNING n',
				value($case))));
}

# Return groups of steps that each try one form of query for equality.
sub equality_forms
{
	my ($case) = @_;
	my ($key, $equals, $type) = (key($case), equality($case), $case->{column}{type});
	my ($x, $y, $z) = map { value($case) } 1 .. 3;
	my @relatives = split ' ', $case->{class}{relatives};
	my @conditions = ("$x $equals $key", "$key IS NULL", "$key $equals NULL::$type");
	my @parameters = ([ "$key $equals \$1", $type, $x ]);

	push @conditions, "$key IN ($x, $y, $z)" if $equals eq '=';
	push @conditions, "$key $equals $x COLLATE no_case"
	  if is_collatable($case->{column}{base}) && $type ne 'wrapper';
	if ($case->{column}{class_type} ne 'anyarray')
	{
		push @conditions, "$key $equals ANY (ARRAY[$x, $y, NULL, $x, $z])",
		  "$key $equals ANY (ARRAY(VALUES ($x), ($y), (NULL), ($z)))",
		  "$key $equals ANY (ARRAY[$x, $y]) AND $key $equals ANY (ARRAY[$y, $z])";
		push @parameters, [ "$key $equals ANY (\$1)", "$type\[]", "ARRAY[$x, $y, $z]" ];
	}
	if (@relatives)
	{
		my @others = @{ column(pick(@relatives))->{values} };

		push @conditions, "$key $equals " . pick(@others),
		  "$key $equals ANY (ARRAY[" . join(', ', @others) . '])';
	}
	return (map { [ of_kind(indexed => lookup($case, $_)) ] } @conditions), map {
		[
			of_kind(other => "PREPARE q($_->[1]) AS " . lookup($case, $_->[0])),
			of_kind(indexed => "EXECUTE q($_->[2])"),
			of_kind(other => 'DEALLOCATE q')
		]
	} @parameters;
}

# The same for the queries that need an order.
sub ordered_forms
{
	my ($case) = @_;
	my ($key, @operators) = (key($case), operators($case));
	my ($below, $above) = (pick(@operators[ 0, 1 ]), pick(@operators[ 3, 4 ]));
	my ($x, $y) = map { value($case) } 1 .. 2;
	my $order = pick(@operators[ 0, 4 ]);
	my @relatives = split ' ', $case->{class}{relatives};
	my @conditions = (
		"$key $below $x",
		"$key $above $x AND $key $below $y",
		"$key IS NOT NULL",
		map { "$key $above " . pick(@{ column($_)->{values} }) } pick(@relatives) // ());
	my @queries = (
		"SELECT 'rows:', ARRAY(SELECT n FROM t WHERE "
		  . restriction($case, 'true')
		  . " ORDER BY $key USING $order, n)",
		"SELECT 'rows:', count(*) FROM t WHERE " . restriction($case, "$key $above $x"),
		map { lookup($case, $_) } @conditions);

	return map { [ of_kind(indexed => $_) ] } @queries;
}

# Return a join that looks up every value, and a few other queries.
sub reads
{
	my ($case, $count) = @_;
	my ($key, $equals) = (key($case), equality($case));
	my $probes = join ', ', map { "($_)" } @{ $case->{column}{values} };
	my $collation = $case->{column}{collation};
	my $match = restriction($case, "$key $equals v$collation");
	my @forms = equality_forms($case);

	push @forms, ordered_forms($case) if $case->{method} eq 'fastbtree';
	return of_kind(setup => 'SET enable_bitmapscan = off; RESET enable_indexscan'),
	  of_kind(
		indexed =>
		  "SELECT 'rows:', array_agg(ARRAY(SELECT n FROM t WHERE $match ORDER BY n)::text)"
		  . " FROM (VALUES $probes) p(v)",
		printed("SELECT n FROM (VALUES $probes) p(v) JOIN t ON $match")),
	  of_kind(
		setup => 'RESET enable_bitmapscan; SET enable_indexscan = ' . pick(qw(on off))),
	  map { @{ splice @forms, rand @forms, 1 } } 1 .. $count;
}

# Return the steps that rebuild the index, after which $case has its new column.
sub rebuild
{
	my ($case, $in_transaction) = @_;

	if (my $column = $case->{becomes})
	{
		@$case{qw(column class)} = ($column, $case->{new_class});
		return of_kind(setup => @{ $column->{setup} }),
		  of_kind(
			ddl => "ALTER TABLE t ALTER k TYPE $column->{type}$column->{collation}");
	}
	my @commands = ('REINDEX INDEX i', 'ALTER TABLE t ALTER n TYPE bigint');

	push @commands, 'REINDEX INDEX CONCURRENTLY i', 'VACUUM t', 'VACUUM FULL t'
	  unless $in_transaction;
	return of_kind(ddl => pick(@commands));
}

# Return the steps that make the table and its index.
sub opening
{
	my ($case) = @_;
	my ($shape, $column) = ($shapes{ $case->{shape} }, $case->{column});
	my $table =
	  "TABLE t (n serial, k $column->{type}$column->{collation}, a int, flag bool DEFAULT true)";

	# A duplicate ends the case, which must not befall a class's only one.
	my $rows = !$shape->{unique} ? 20 : $case->{named} ? 1 : 3;

	# A rollback leaves the next case a database that has still not synced.
	return of_kind(
		setup => $case->{unsynced} ? 'BEGIN' : (),
		'CREATE SCHEMA scratch', @{ $column->{setup} },
		$shape->{temporary}
		? "CREATE TEMP $table ON COMMIT DELETE ROWS"
		: "CREATE $table",
		rand() < 0.5 ? insert($case, $rows) : ()),
	  create_index($case, !$case->{unsynced} && rand() < 0.3 ? 'CONCURRENTLY' : undef),
	  of_kind(setup => $shape->{temporary} && !$case->{unsynced} ? 'BEGIN' : ());
}

# Return the steps that verify the index and remove everything.
sub closing
{
	my ($case) = @_;

	# After ANALYZE, the rebuild at commit finds nothing cached about the index.
	my @commit = $shapes{ $case->{shape} }{temporary} ? ('ANALYZE t', 'COMMIT') : ();

	return of_kind(other => ':verify'),
	  of_kind(
		cleanup => $case->{unsynced}
		? 'ROLLBACK'
		: (@commit, 'DROP TABLE t; DROP SCHEMA scratch CASCADE'));
}

# Return all steps of a case.
sub steps
{
	my ($original) = @_;
	my $case = {%$original};
	my $shape = $shapes{ $case->{shape} };
	my @steps = opening($case);

	# Rows that a change of type makes equal would end the case early.
	push @steps, writes($case)
	  unless $case->{becomes} && $shape->{unique} && rand() < 0.7;
	push @steps, of_kind(setup => 'ANALYZE t') if !$shape->{temporary} && rand() < 0.5;
	push @steps, reads($case, 3), report_class() unless $case->{becomes};
	if ($case->{becomes} || rand() < 0.2)
	{
		push @steps, of_kind(setup => 'SELECT FROM fasthash_sync_opclasses()')
		  if $case->{unsynced} && rand() < 0.1;
		push @steps, rebuild($case, $case->{unsynced} || $shape->{temporary}),
		  writes($case), reads($case, 3);
	}
	return @steps, closing($case);
}

# Return a step that prints the OID of the key's class.
sub report_class
{
	return of_kind(
			setup => "SELECT 'class:', indclass[attnum - 1] FROM pg_index, pg_attribute"
		  . " WHERE indexrelid = to_regclass('i') AND attrelid = indexrelid"
		  . " AND attname IN ('k', 'coalesce')");
}

1;
