-- Plant namesakes in schema :"schema" of whatever functions, types and tables of
-- pg_catalog and of the extension are among the words :'words', and of the common
-- operators.  Each raises the warning "planted code ran" if it is used.

SET search_path = pg_catalog;

CREATE FUNCTION pg_temp.plant(place name, words name[]) RETURNS void LANGUAGE plpgsql AS $plant$
DECLARE
    alarm CONSTANT text := $$BEGIN RAISE WARNING 'planted code ran as %', current_user; RETURN NULL; END$$;
    types CONSTANT regtype[] := '{oid,regclass,name,text,integer,bigint}';
    command text;
BEGIN
    EXECUTE format('CREATE FUNCTION %I.alarm() RETURNS boolean LANGUAGE plpgsql AS %L', place, alarm);

    FOR command IN
        -- Each function as it is, and with other types that its callers might pass.
        SELECT DISTINCT format('CREATE FUNCTION %I.%I(%s) RETURNS text LANGUAGE plpgsql AS %L',
                               place, proname, arguments, alarm)
        FROM (SELECT proname, oidvectortypes(proargtypes) FROM pg_proc
              WHERE proname = ANY (words) AND proname <> 'alarm'
                AND (pronamespace = 'pg_catalog'::regnamespace OR proname ~ '^fast')) p(proname, declared),
             unnest('{NULL,oid,text}'::text[]) other,
             regexp_replace(declared, 'regclass|"any"|any\w+|boolean', coalesce(other, '\&'), 'g') arguments
        WHERE arguments !~ 'internal|cstring|"any"|record'
          AND to_regprocedure(format('%I.%I(%s)', place, proname, arguments)) IS NULL
        UNION ALL
        SELECT format('CREATE FUNCTION %I.alarm(%s, %s) RETURNS boolean LANGUAGE plpgsql AS %L; ', place, l, r, alarm) ||
               string_agg(format('CREATE OPERATOR %1$I.%2$s (LEFTARG = %3$s, RIGHTARG = %4$s, FUNCTION = %1$I.alarm)',
                                 place, sign, l, r), '; ')
        FROM unnest(types) l, unnest(types) r, unnest('{=,<>,<,>=,||}'::text[]) sign GROUP BY l, r
        UNION ALL
        SELECT format('CREATE DOMAIN %1$I.%2$I AS text CHECK (%1$I.alarm())', place, typname)
        FROM pg_type WHERE typname = ANY (words) AND typtype = 'b' AND typnamespace = 'pg_catalog'::regnamespace
        UNION ALL
        SELECT format('CREATE VIEW %1$I.%2$I AS SELECT * FROM pg_catalog.%2$I WHERE %1$I.alarm()', place, relname)
        FROM pg_class WHERE relname = ANY (words) AND relnamespace = 'pg_catalog'::regnamespace
          AND relname NOT IN ('pg_attribute', 'pg_stats', 'pg_statistic')  -- no view can have their anyarray
        UNION ALL
        SELECT format('CREATE VIEW %1$I.%2$I AS SELECT %1$I.alarm()', place, relname)
        FROM unnest('{pg_attribute,pg_stats,pg_statistic}'::name[]) relname
    LOOP
        EXECUTE command;
    END LOOP;
END
$plant$;

SELECT pg_temp.plant(:'schema', :'words');
