# A type can have a hash class although its equality is not declared HASHES.
# The server never uses such a class, which may be wrong, and nor does fasthash.

use strict;
use warnings FATAL => 'all';

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->append_conf('postgresql.conf', "jit = off\nclient_min_messages = warning");
$node->start;

sub sql { return $node->safe_psql('postgres', shift) }

# Return all that statements print, in a transaction that is rolled back.
sub try_out
{
	my (undef, $output, $messages) = $node->psql('postgres', 'BEGIN;' . shift);

	return $output . $messages;
}

sql('CREATE EXTENSION fasthash');

# Like debversion: a hash class that tells equal spellings apart, and no HASHES.
# The planner would inline an equality in SQL, and then use no index for it.
sql(q{CREATE TYPE word;
	  CREATE FUNCTION word_in(cstring) RETURNS word LANGUAGE internal IMMUTABLE STRICT AS 'textin';
	  CREATE FUNCTION word_out(word) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'textout';
	  CREATE TYPE word (input = word_in, output = word_out, like = text);
	  CREATE CAST (word AS text) WITHOUT FUNCTION AS IMPLICIT;
	  CREATE FUNCTION word_eq(word, word) RETURNS bool IMMUTABLE LANGUAGE plpgsql
	  AS 'BEGIN RETURN lower($1::text) = lower($2::text); END';
	  CREATE FUNCTION word_hash(word) RETURNS int IMMUTABLE RETURN hashtext($1::text COLLATE "C");
	  CREATE FUNCTION sound_hash(word) RETURNS int IMMUTABLE RETURN hashtext(lower($1::text));
	  CREATE OPERATOR = (leftarg = word, rightarg = word, function = word_eq);
	  CREATE OPERATOR CLASS word_ops DEFAULT FOR TYPE word USING hash AS OPERATOR 1 =, FUNCTION 1 word_hash(word);
	  CREATE FUNCTION word_cmp(word, word) RETURNS int IMMUTABLE
	  RETURN bttextcmp(lower($1::text), lower($2::text));
	  CREATE OPERATOR CLASS word_ops DEFAULT FOR TYPE word USING btree AS OPERATOR 3 =, FUNCTION 1 word_cmp(word, word);
	  CREATE TYPE phrase AS (n int, words word[])});
my $unhashable =
  qr/ERROR: .*DETAIL: +Operator \S+word\) is not declared HASHES.*HINT: +Use fastbtree/s;
my $unique = 'CREATE UNIQUE INDEX i ON w USING fasthash';

like(try_out("CREATE TABLE w (k $_); $unique (k)"), $unhashable, "fasthash refuses $_")
  foreach qw(word word[] phrase);
like(
	try_out(
		qq{CREATE TABLE w (k word); CREATE UNIQUE INDEX ON w USING $_ (k);
		   INSERT INTO w VALUES ('Bob'), ('bob')}),
	qr/violates unique/,
	"$_ takes the type, and refuses its duplicate") foreach qw(btree fastbtree);
like(
	try_out(
		qq{CREATE OPERATOR CLASS sound_ops FOR TYPE word USING fasthash AS OPERATOR 3 =, FUNCTION 1 sound_hash(word);
		   CREATE TABLE w (k word); $unique (k sound_ops); INSERT INTO w VALUES ('Bob'), ('bob')}
	),
	qr/violates unique/,
	'a class with a function of its own needs no HASHES');

# Make the index that 1.1 made.
my $hashes = "UPDATE pg_operator SET oprcanhash = %s WHERE oprleft = 'word'::regtype;";
my $wrong =
  sprintf
  "CREATE TABLE w (k word); INSERT INTO w VALUES ('Bob'); $hashes $unique (k); $hashes",
  'true', 'false';
is(try_out("$wrong SELECT index, type, certain FROM fasthash_suspect_indexes()"),
	'i|word|t', 'an existing index is listed');
like(try_out("$wrong SELECT fasthash_verify('i')"), $unhashable, 'and does not verify');

is(try_out("$wrong SET enable_seqscan = off; SELECT k FROM w WHERE k = 'bob'"),
	'Bob', 'no query relies on it');
like(try_out("$wrong INSERT INTO w VALUES ('bob')"),
	$unhashable, 'it lets no duplicate in');
is( try_out(
		$wrong =~ s/UNIQUE //r
		  . "INSERT INTO w VALUES ('bob'); SET enable_seqscan = off; SELECT count(*) FROM w WHERE k = 'BOB'"
	),
	2,
	'and takes entries if it is not unique');

done_testing();
