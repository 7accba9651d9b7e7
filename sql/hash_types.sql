--
-- Every type that core's hash supports, keys of any length, and the validator.
--
\i sql/hash_helpers.psql

-- Each default class of hash has a valid counterpart.
SELECT theirs.opcname
FROM pg_opclass theirs
WHERE opcmethod = (SELECT oid FROM pg_am WHERE amname = 'hash') AND NOT EXISTS
      (SELECT FROM pg_opclass ours JOIN pg_am am ON am.oid = ours.opcmethod
       WHERE amname = 'fasthash' AND
             (ours.opcintype, ours.opcdefault) = (theirs.opcintype, theirs.opcdefault) AND
             CASE WHEN amname = 'fasthash' THEN amvalidate(ours.oid) END);

CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN code AS varchar(8);

-- Rows a and b are equal, though often not alike, and c is different.  One of
-- them is there for the build, and the others are inserted.
CREATE FUNCTION pg_temp.finds(type text, a text, b text, c text, probe text DEFAULT NULL)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    rows bigint;
BEGIN
    EXECUTE format('CREATE TEMP TABLE t AS SELECT %L::%s AS k', a, type);
    CREATE INDEX i ON t USING fasthash (k);
    EXECUTE format('INSERT INTO t VALUES (%L), (%L)', b, c);
    PERFORM fasthash_verify('i', true);
    rows := pg_temp.agreed(format('SELECT ctid FROM t WHERE k = %L::%s', a, coalesce(probe, type)));
    DROP TABLE t;
    RETURN rows;
END $$;

SELECT count(*) AS types, string_agg(type, ', ') FILTER (WHERE rows <> 2) AS wrong
FROM (VALUES
    ('int2', '-1', '-01', '1'), ('int4', '0', '-0', '1'),
    ('int8', '4294967297', '4294967297', '0'),
    ('float4', '0', '-0', '1'), ('float8', 'NaN', '-NaN', '0'),
    ('numeric', '1.50', '1.5', '15'), ('oid', '1', '1', '2'),
    ('text', '', '', ' '), ('varchar', 'a', 'a', 'A'), ('char(4)', 'a', 'a  ', ' a'),
    ('name', 'a', 'a', 'b'), ('"char"', 'a', 'a', 'b'), ('code', 'a', 'a', 'b'),
    ('bytea', '\x00', '\000', '\x0000'),
    ('uuid', 'a0eebc999c0b4ef8bb6d6bb9bd380a11', 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11',
     'a0eebc999c0b4ef8bb6d6bb9bd380a12'),
    ('date', '2020-01-01', '20200101', 'infinity'),
    ('time', '12:00', '12:00:00', '0:00'), ('timetz', '12:00+1', '12:00+01', '12:00+2'),
    ('timestamp', 'epoch', '1970-01-01', '-infinity'),
    ('timestamptz', '2020-01-01 01:00+1', '2020-01-01 00:00+0', 'epoch'),
    ('interval', '1 day', '24 hours', '1 hour'),
    ('inet', '::1', '0::1', '127.0.0.1'), ('cidr', '127/8', '127.0.0.0/8', '127.0/16'),
    ('macaddr', '08002b010203', '08:00:2b:01:02:03', '08002b010204'),
    ('macaddr8', '08002b0102030405', '08:00:2b:01:02:03:04:05', '08002b0102030406'),
    ('jsonb', '{"a": 1.0, "b": 2}', '{"b": 2, "a": 1}', '{}'),
    ('int[]', '{1,NULL}', '{1, NULL}', '{NULL,1}'), ('oidvector', '1 2', '1 2', '2 1'),
    ('int4range', '[1,3)', '[1,2]', 'empty'), ('int4multirange', '{[1,3)}', '{[1,2),[2,3)}', '{}'),
    ('mood', 'sad', 'sad', 'glad'), ('pair', '(1,a)', '(01,a)', '(1,b)'),
    ('pg_lsn', '0/1', '00/01', '1/0'), ('tid', '(1,1)', '(1,1)', '(1,2)'),
    ('xid', '5', '5', '6'), ('xid8', '5', '5', '6'), ('cid', '5', '5', '6')
) v(type, a, b, c), pg_temp.finds(type, a, b, c) rows;

-- A probe of another type in the family.
SELECT type, probe, pg_temp.finds(type, a, a, c, probe)
FROM (VALUES ('int2', 'int8', '-7', '7'), ('int4', 'int2', '-7', '7'), ('int8', 'int4', '-7', '7'),
             ('float4', 'float8', '0.5', '1'), ('float8', 'float4', '0.5', '1'),
             ('name', 'text', 'a', 'b')) v(type, probe, a, c);

-- Keys made of two small numbers do not collide, as they do in core's hash.
SELECT count(DISTINCT hashint8(k)) AS theirs, count(DISTINCT fasthash_int8(k)) AS ours
FROM (SELECT a::int8 << 32 | b AS k FROM generate_series(0, 127) a, generate_series(0, 127) b) s;

-- Long keys, compressed and out of line.
CREATE TABLE t (k text);
CREATE INDEX i ON t USING fasthash (k);
CREATE VIEW big AS SELECT string_agg(md5(g::text), '' ORDER BY g) AS v FROM generate_series(1, 1000) g;
INSERT INTO t SELECT v FROM big UNION ALL SELECT v || '!' FROM big UNION ALL SELECT repeat('z', 50000);
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = (SELECT v FROM big)');
SELECT pg_temp.agreed($$SELECT * FROM t WHERE k = repeat('z', 50000)$$);
REINDEX INDEX i;
SELECT pg_temp.agreed('SELECT * FROM t WHERE k = (SELECT min(k) FROM t)');

-- The validator names each thing that is wrong with a class.
RESET client_min_messages;
CREATE OPERATOR CLASS no_function FOR TYPE int4 USING fasthash AS OPERATOR 3 =;
CREATE OPERATOR CLASS no_operator FOR TYPE int4 USING fasthash AS FUNCTION 1 hashint4(int4);
CREATE OPERATOR CLASS wrong_strategy FOR TYPE int4 USING fasthash AS
    OPERATOR 1 =, FUNCTION 1 hashint4(int4);
CREATE OPERATOR CLASS wrong_function FOR TYPE int4 USING fasthash AS
    OPERATOR 3 =, FUNCTION 1 hashtext(text);
CREATE OPERATOR CLASS two_types FOR TYPE int4 USING fasthash AS
    OPERATOR 3 =, FUNCTION 1 hashint4(int4), FUNCTION 1 (int4, int8) hashint4(int4);
CREATE OPERATOR CLASS wrong_result FOR TYPE int4 USING fasthash AS
    OPERATOR 3 =, FUNCTION 1 hashint4(int4), FUNCTION 2 hashint4(int4);
CREATE OPERATOR CLASS sound FOR TYPE int4 USING fasthash AS
    OPERATOR 3 =, FUNCTION 1 hashint4(int4);
SELECT opcname, amvalidate(oid)
FROM (SELECT oid, opcname FROM pg_opclass
      WHERE opcname IN ('no_function', 'no_operator', 'wrong_strategy', 'wrong_function',
                        'two_types', 'wrong_result', 'sound')
      ORDER BY oid) s;

SET client_min_messages = warning;

-- Keys cannot be kept unique without an operator.
CREATE TABLE incomparable AS SELECT 1 AS k FROM generate_series(1, 2);
CREATE UNIQUE INDEX ON incomparable USING fasthash (k no_operator);
DROP TABLE incomparable;

-- Only an event trigger may call its function.
SELECT fasthash_command_start();

DROP OPERATOR FAMILY no_function USING fasthash;
DROP OPERATOR FAMILY no_operator USING fasthash;
DROP OPERATOR FAMILY wrong_strategy USING fasthash;
DROP OPERATOR FAMILY wrong_function USING fasthash;
DROP OPERATOR FAMILY two_types USING fasthash;
DROP OPERATOR FAMILY wrong_result USING fasthash;
DROP OPERATOR FAMILY sound USING fasthash;
DROP VIEW big;
DROP TABLE t;
DROP TYPE mood, pair;
DROP DOMAIN code;
