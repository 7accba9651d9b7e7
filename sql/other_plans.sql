-- Our operator families change no plan that uses neither method.
\set ECHO none
\i sql/btree_setup.psql
\set ECHO all
BEGIN;

-- Here the mirror is older than its model, as it can be after pg_upgrade.
CREATE OPERATOR FAMILY citext_ops USING fastbtree;
CREATE EXTENSION citext;
SELECT count(*) > 0 AS mirrored FROM fasthash_sync_opclasses();
SELECT amname FROM pg_opfamily f JOIN pg_am am ON am.oid = opfmethod
WHERE opfname = 'citext_ops' AND amname ~ 'btree' ORDER BY f.oid;

CREATE TABLE people (email citext PRIMARY KEY);
INSERT INTO people SELECT md5(g::text) FROM generate_series(1, 2000) g;
ANALYZE people;
EXPLAIN (COSTS OFF) SELECT * FROM people ORDER BY email LIMIT 1;

CREATE VIEW later AS SELECT * FROM people WHERE (email, email) > ('a', 'b');
SELECT DISTINCT amname
FROM pg_rewrite r JOIN pg_depend d ON (d.classid, d.objid) = (r.tableoid, r.oid)
     JOIN pg_opfamily f ON (d.refclassid, d.refobjid) = (f.tableoid, f.oid)
     JOIN pg_am am ON am.oid = opfmethod
WHERE ev_class = 'later'::regclass;

-- Another type joins btree's integer_ops, and the mirror does not hear of it.
CREATE TYPE serial_number;
CREATE FUNCTION number_in(cstring) RETURNS serial_number LANGUAGE internal IMMUTABLE STRICT AS 'int4in';
CREATE FUNCTION number_out(serial_number) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'int4out';
CREATE TYPE serial_number (INPUT = number_in, OUTPUT = number_out, LIKE = int4);
DO $$
DECLARE
    l text;
    r text;
    o record;
BEGIN
    FOR l, r IN VALUES ('serial_number', 'serial_number'), ('serial_number', 'int4'), ('int4', 'serial_number')
    LOOP
        FOR o IN SELECT * FROM unnest('{<,<=,=,>=,>}'::text[], '{lt,le,eq,ge,gt}'::text[], '{>,>=,=,<=,<}'::text[])
                 WITH ORDINALITY o(sign, name, commutator, strategy)
        LOOP
            EXECUTE format('CREATE FUNCTION %3$s(%1$s, %2$s) RETURNS bool LANGUAGE internal IMMUTABLE STRICT AS ''int4%3$s'';
                            CREATE OPERATOR %4$s (LEFTARG = %1$s, RIGHTARG = %2$s, FUNCTION = %3$s, COMMUTATOR = %5$s %7$s);
                            ALTER OPERATOR FAMILY pg_catalog.integer_ops USING btree ADD OPERATOR %6$s %4$s (%1$s, %2$s)',
                           l, r, o.name, o.sign, o.commutator, o.strategy, CASE o.sign WHEN '=' THEN ', MERGES' END);
        END LOOP;
        EXECUTE format('CREATE FUNCTION cmp(%1$s, %2$s) RETURNS int LANGUAGE internal IMMUTABLE STRICT AS ''btint4cmp'';
                        ALTER OPERATOR FAMILY pg_catalog.integer_ops USING btree ADD FUNCTION 1 cmp(%1$s, %2$s)', l, r);
    END LOOP;
END $$;
CREATE OPERATOR CLASS serial_number_ops DEFAULT FOR TYPE serial_number USING btree
    FAMILY pg_catalog.integer_ops AS STORAGE serial_number;

CREATE TABLE parts (id serial_number PRIMARY KEY);
CREATE TABLE stock (id int PRIMARY KEY);
INSERT INTO stock SELECT generate_series(1, 5000);
INSERT INTO parts SELECT id::text::serial_number FROM stock;
ANALYZE parts, stock;
SET LOCAL enable_nestloop = off;
SELECT substring(plan('SELECT * FROM parts JOIN stock ON parts.id = stock.id') FROM '^[\w ]+\w') AS method;

-- A fastbtree on integers then still gives its order, and proves uniqueness.
CREATE TABLE ours AS TABLE stock;
CREATE UNIQUE INDEX ON ours USING fastbtree (id);
ANALYZE ours;
EXPLAIN (COSTS OFF) SELECT * FROM ours ORDER BY id DESC LIMIT 1;
EXPLAIN (COSTS OFF) SELECT stock.* FROM stock LEFT JOIN ours USING (id);

ROLLBACK;
DROP SCHEMA btree_test CASCADE;
