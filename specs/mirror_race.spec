# Two sessions need the same missing mirror.  The second waits for the first and
# then uses its work, even if its own snapshot is older.

setup
{
	CREATE EXTENSION citext;
	CREATE TABLE one (k citext);
	CREATE TABLE two (k citext);
}

teardown
{
	DROP TABLE one, two;
	DROP EXTENSION citext;
}

session first
setup			{ BEGIN; }
step index_one	{ CREATE INDEX ON one USING fasthash (k); }
step commit		{ COMMIT; }
step rollback	{ ROLLBACK; }

session second
setup			{ SET client_min_messages = warning; }
step snapshot	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM two; }
step index_two	{ CREATE UNIQUE INDEX ON two USING fasthash (k); }
step finish		{ COMMIT; }
step clash		{ INSERT INTO two VALUES ('Bob'), ('bob'); }

permutation index_one index_two commit clash
permutation index_one index_two rollback clash
permutation snapshot index_one index_two commit finish clash
