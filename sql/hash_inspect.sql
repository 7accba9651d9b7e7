--
-- fasthash_verify() and fasthash_stats(): arguments, privileges, and rows
-- that the index lacks.
--
\i sql/hash_helpers.psql

CREATE TABLE t AS SELECT generate_series(1, 10) AS k;
CREATE INDEX i ON t USING fasthash (k);
CREATE INDEX theirs ON t USING hash (k);
CREATE INDEX sibling ON t USING fastbtree (k);
CREATE TABLE parent (k int) PARTITION BY HASH (k);
CREATE INDEX parted ON parent USING fasthash (k);

SELECT * FROM fasthash_stats('i') \gx
SELECT fasthash_verify('t');
SELECT fasthash_verify('theirs');
SELECT fasthash_verify('parted');
SELECT fasthash_verify(0);
SELECT fasthash_stats('sibling');
SELECT fasthash_stats('pg_stat_activity');
SELECT fasthash_stats('parted');

CREATE ROLE regress_fasthash_owner;
CREATE ROLE regress_fasthash_other;
SET ROLE regress_fasthash_other;
SELECT fasthash_verify('i');
SELECT fasthash_stats('i');
RESET ROLE;
GRANT pg_stat_scan_tables TO regress_fasthash_other;
SET ROLE regress_fasthash_other;
SELECT entries, fasthash_verify('i', true) FROM fasthash_stats('i');
RESET ROLE;

-- Index expressions run as the table's owner, with a safe search path, and
-- what they set does not last.
CREATE FUNCTION key_of(k int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS
    $$BEGIN RETURN k; END$$;
CREATE INDEX computed ON t USING fasthash (key_of(k)) WHERE k = 1;
ALTER TABLE t OWNER TO regress_fasthash_owner;
CREATE OR REPLACE FUNCTION key_of(k int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    RAISE WARNING 'run by % with path %', current_user, current_setting('search_path');
    PERFORM set_config('application_name', 'changed', false);
    RETURN k;
END $$;
SELECT fasthash_verify('computed', true);
SELECT current_setting('application_name') = 'changed' AS changed;

-- If the expression changes its mind, the row is no longer found.
CREATE OR REPLACE FUNCTION key_of(k int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS
    $$BEGIN RETURN k + 1; END$$;
SELECT fasthash_verify('computed');
SELECT fasthash_verify('computed', true);
\echo :LAST_ERROR_SQLSTATE

DROP TABLE t, parent;
DROP FUNCTION key_of;
DROP ROLE regress_fasthash_owner, regress_fasthash_other;
