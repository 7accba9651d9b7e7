-- Both methods mirror the operator classes of their models.
SET client_min_messages = warning;
SET jit = off;

-- Each class and member of the four methods, as its mirror should have it.
CREATE TEMP VIEW objects AS
SELECT amname, opfname, item
FROM pg_opfamily f JOIN pg_am am ON am.oid = opfmethod,
     LATERAL (SELECT format('class %s %s %s', opcname, opcintype::regtype, opcdefault)
              FROM pg_opclass WHERE opcfamily = f.oid
              UNION ALL
              SELECT format('operator %s %s', CASE amname WHEN 'hash' THEN 3 ELSE amopstrategy END,
                            amopopr::regoperator)
              FROM pg_amop WHERE amopfamily = f.oid
              UNION ALL
              SELECT format('function %s %s %s %s', amprocnum, amproclefttype::regtype,
                            amprocrighttype::regtype, amproc)
              FROM pg_amproc WHERE amprocfamily = f.oid) i(item);
CREATE TEMP VIEW differences AS
SELECT coalesce(o.amname, t.amname) AS only_in, opfname, item
FROM (SELECT * FROM objects WHERE amname IN ('fasthash', 'fastbtree')) o
     FULL JOIN (SELECT *, 'fast' || amname AS mirror FROM objects WHERE amname IN ('hash', 'btree')) t
     USING (opfname, item)
WHERE o.amname IS NULL OR t.amname IS NULL
ORDER BY 1, 2, item COLLATE "C";

SELECT * FROM differences;
SELECT amname, count(*) > 40 AS many, bool_and(amvalidate(c.oid)) AS valid
FROM pg_opclass c JOIN pg_am am ON am.oid = opcmethod
WHERE amname IN ('fasthash', 'fastbtree') GROUP BY 1 ORDER BY 1;
SELECT * FROM fasthash_sync_opclasses();

CREATE SCHEMA "odd ""schema""; --";
CREATE EXTENSION citext SCHEMA "odd ""schema""; --";
CREATE TABLE people (email "odd ""schema""; --".citext);

-- Nothing on the caller's search path can stand in for the catalog.
CREATE SCHEMA trap;
CREATE FUNCTION trap.format(text, regnamespace, name) RETURNS text LANGUAGE sql AS 'SELECT (1 / 0)::text';
CREATE TEMP TABLE pg_opfamily ();
SET search_path = trap, pg_catalog;
SELECT * FROM public.fasthash_sync_opclasses();
SELECT * FROM public.fasthash_sync_opclasses();
SET search_path = public, "odd ""schema""; --";
DROP TABLE pg_temp.pg_opfamily;
SELECT count(*) FROM differences WHERE opfname <> 'integer_ops';

INSERT INTO people VALUES ('Someone@example.org');
SET enable_seqscan = off;
SET enable_bitmapscan = off;
CREATE INDEX people_email ON people USING fastbtree (email);
EXPLAIN (COSTS OFF) SELECT ctid FROM people WHERE email = 'SOMEONE@example.org';
SELECT ctid FROM people WHERE email = 'SOMEONE@example.org';
DROP INDEX people_email;
CREATE INDEX people_email ON people USING fasthash (email);
EXPLAIN (COSTS OFF) SELECT ctid FROM people WHERE email = 'SOMEONE@example.org';
SELECT ctid FROM people WHERE email = 'SOMEONE@example.org';

-- A new installation takes only core's classes, and none that it added later
-- became its member.
CREATE TEMP VIEW citext_mirrors AS
SELECT count(*) AS classes, count(d.objid) AS members
FROM pg_opclass c JOIN pg_am am ON am.oid = opcmethod
     LEFT JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = (c.tableoid, c.oid, 'e')
WHERE amname LIKE 'fast%' AND opcname LIKE 'citext%';
SELECT * FROM citext_mirrors;
BEGIN;
DROP EXTENSION fasthash CASCADE;
CREATE EXTENSION fasthash;
SELECT * FROM citext_mirrors;
ROLLBACK;

-- The mirrors that a sync added leave with the methods, and need no CASCADE.
BEGIN;
DROP TABLE people;
DROP EXTENSION fasthash;
SELECT count(*) FROM pg_opclass WHERE opcname LIKE 'citext%' AND opcmethod >= 16384;
ROLLBACK;

-- Members that are missing, as after pg_upgrade, come back.
BEGIN;
ALTER OPERATOR FAMILY integer_ops USING fastbtree DROP FUNCTION 2 (int8, int8), OPERATOR 1 (int4, int8);
SELECT * FROM fasthash_sync_opclasses() ORDER BY name COLLATE "C";
ROLLBACK;

-- Another type's hash function would disagree with fasthash's integer hashes.
BEGIN;
ALTER OPERATOR FAMILY pg_catalog.integer_ops USING hash ADD OPERATOR 1 = (oid, oid), FUNCTION 1 hashoid(oid);
SELECT * FROM fasthash_sync_opclasses();
ROLLBACK;

-- A class that has the name of one of core's is kept apart from it.
BEGIN;
CREATE OPERATOR CLASS public.oid_ops FOR TYPE int USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 btint4cmp(int, int);
SELECT * FROM fasthash_sync_opclasses();
SELECT * FROM fasthash_sync_opclasses();
ROLLBACK;

-- A family that shares only its name with a built-in method's is left alone.
BEGIN;
CREATE OPERATOR CLASS twin_ops FOR TYPE int USING btree AS OPERATOR 1 <, OPERATOR 3 =;
CREATE OPERATOR CLASS twin_ops FOR TYPE int USING fastbtree AS OPERATOR 1 >;
\set VERBOSITY terse
SELECT * FROM fasthash_sync_opclasses();
ROLLBACK;

CREATE ROLE regress_opclass_user;
SET ROLE regress_opclass_user;
SELECT * FROM fasthash_sync_opclasses();
RESET ROLE;
DROP ROLE regress_opclass_user;

DROP SCHEMA trap, "odd ""schema""; --" CASCADE;
DROP TABLE people;
