-- Types, collations and operator classes for t/090_differential.pl.  They are
-- made after the extension, which therefore starts without classes for them.

CREATE EXTENSION citext;
CREATE EXTENSION cube;
CREATE EXTENSION earthdistance;
CREATE EXTENSION hstore;
CREATE EXTENSION intarray;
CREATE EXTENSION isn;
CREATE EXTENSION lo;
CREATE EXTENSION ltree;
CREATE EXTENSION seg;

-- A server without ICU has only ordinary collations to offer.
SELECT count(*) > 0 AS has_icu FROM pg_collation WHERE collname = 'und-x-icu' \gset
\if :has_icu
CREATE COLLATION german (provider = icu, locale = 'de');
CREATE COLLATION no_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE COLLATION no_accents (provider = icu, locale = 'und-u-ks-level1-kn', deterministic = false);
\else
CREATE COLLATION german FROM "C";
CREATE COLLATION no_case FROM "C";
CREATE COLLATION no_accents FROM "POSIX";
\endif

-- A label that is added later sorts out of the order of the OIDs.
CREATE TYPE mood AS ENUM ('sad', 'happy');
ALTER TYPE mood ADD VALUE 'calm' BEFORE 'happy';

CREATE TYPE pair AS (x numeric, y float8);

-- A class that turns the order of its operators round.
CREATE FUNCTION backward_cmp(a int, b int) RETURNS int
LANGUAGE sql IMMUTABLE AS 'SELECT btint4cmp(b, a)';
CREATE OPERATOR CLASS backward_ops FOR TYPE int USING btree AS
    OPERATOR 1 >, OPERATOR 2 >=, OPERATOR 3 =, OPERATOR 4 <=, OPERATOR 5 <,
    FUNCTION 1 backward_cmp(int, int);

-- A type that can pass for text, but has an equality of its own and no hash.
CREATE TYPE caseless;
CREATE FUNCTION caseless_in(cstring) RETURNS caseless
LANGUAGE internal IMMUTABLE STRICT AS 'textin';
CREATE FUNCTION caseless_out(caseless) RETURNS cstring
LANGUAGE internal IMMUTABLE STRICT AS 'textout';
CREATE TYPE caseless (INPUT = caseless_in, OUTPUT = caseless_out, LIKE = text,
                      CATEGORY = 'S', COLLATABLE = true);
CREATE CAST (caseless AS text) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (text AS caseless) WITHOUT FUNCTION AS ASSIGNMENT;
CREATE FUNCTION caseless_cmp(caseless, caseless) RETURNS int
LANGUAGE c IMMUTABLE STRICT AS 'citext', 'citext_cmp';

SELECT format('CREATE FUNCTION caseless_%s(caseless, caseless) RETURNS bool
               LANGUAGE c IMMUTABLE STRICT AS ''citext'', ''citext_%1$s''', name),
       format('CREATE OPERATOR %s (LEFTARG = caseless, RIGHTARG = caseless,
                                   FUNCTION = caseless_%s, COMMUTATOR = %s)',
              operator, name, translate(operator, '<>', '><'))
FROM (VALUES ('lt', '<'), ('le', '<='), ('eq', '='), ('ge', '>='), ('gt', '>')) o(name, operator)
\gexec

CREATE OPERATOR CLASS caseless_ops DEFAULT FOR TYPE caseless USING btree AS
    OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
    FUNCTION 1 caseless_cmp(caseless, caseless);

-- Each class of btree and hash, with its operators in order of strategy, and
-- the other types that its family can compare with for equality.
CREATE VIEW model_classes AS
SELECT amname, opcname, t.typname, opcdefault, c.oid < 16384 AS is_core,
       (SELECT string_agg(oprname, ' ' ORDER BY amopstrategy)
        FROM pg_amop JOIN pg_operator o ON o.oid = amopopr
        WHERE (amopfamily, amoplefttype, amoprighttype) = (opcfamily, opcintype, opcintype))
           AS operators,
       (SELECT string_agg(DISTINCT r.typname, ' ')
        FROM pg_amop JOIN pg_type r ON r.oid = amoprighttype
        WHERE (amopfamily, amoplefttype) = (opcfamily, opcintype) AND r.oid <> opcintype)
           AS relatives
FROM pg_opclass c JOIN pg_am a ON a.oid = opcmethod JOIN pg_type t ON t.oid = opcintype
WHERE amname IN ('btree', 'hash')
ORDER BY 1, 2, 3;
