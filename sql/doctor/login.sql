-- What this login can do, counting every role that it may SET ROLE to.
WITH mine AS (
    SELECT oid, rolname, rolsuper, rolcreaterole, rolcreatedb
    FROM pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER')
), user_schema AS (
    SELECT oid, nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)'
), user_relation AS (
    SELECT c.oid, n.oid AS schema_oid, n.nspname, c.relispartition
    FROM pg_class c JOIN user_schema n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
), user_table AS (
    SELECT * FROM user_relation WHERE NOT relispartition
), is_super AS (
    SELECT EXISTS (SELECT FROM mine WHERE rolsuper) AS yes
)
SELECT pg_catalog.json_build_object(
    'user', session_user,
    'sql_user', pg_catalog.quote_ident(session_user),
    'sql_database', pg_catalog.quote_ident(current_database()),
    'encoding', current_setting('server_encoding'),
    'standby', pg_is_in_recovery(),
    -- As the login starts, before this transaction lowered any of them.
    'limits', (SELECT pg_catalog.json_object_agg(name, reset_val::int8) FROM pg_settings
               WHERE name IN ('temp_file_limit', 'statement_timeout', 'idle_in_transaction_session_timeout')),
    'sees_other_sessions', pg_has_role('pg_read_all_stats', 'USAGE'),
    'superuser', (SELECT yes FROM is_super),
    'creates_roles', EXISTS (SELECT FROM mine WHERE rolcreaterole),
    'creates_databases', EXISTS (SELECT FROM mine WHERE rolcreatedb),
    'server_roles', ARRAY(
        SELECT rolname FROM mine
        WHERE rolname IN ('pg_execute_server_program', 'pg_read_server_files', 'pg_write_server_files',
                          'pg_signal_backend')
        ORDER BY 1),
    'tables', (SELECT count(*) FROM user_table),
    'readable_tables', (
        SELECT count(*) FROM user_table
        WHERE has_schema_privilege(schema_oid, 'USAGE') AND has_any_column_privilege(oid, 'SELECT')),
    'writable_tables', (
        SELECT count(*) FROM user_relation t
        WHERE (SELECT yes FROM is_super) OR EXISTS (
            SELECT FROM mine
            WHERE has_any_column_privilege(mine.oid, t.oid, 'INSERT, UPDATE')
               OR has_table_privilege(mine.oid, t.oid, 'DELETE, TRUNCATE'))),
    'creates_tables', EXISTS (
        SELECT FROM mine, user_schema s
        WHERE has_schema_privilege(mine.oid, s.oid, 'CREATE')
           OR has_database_privilege(mine.oid, current_database(), 'CREATE')),
    'guarded', ARRAY(
        SELECT oid::regclass::text FROM user_table
        WHERE row_security_active(oid) AND has_schema_privilege(schema_oid, 'USAGE')
          AND has_any_column_privilege(oid, 'SELECT')
        ORDER BY 1),
    'sql_schemas', ARRAY(SELECT DISTINCT pg_catalog.quote_ident(nspname) FROM user_table ORDER BY 1))
