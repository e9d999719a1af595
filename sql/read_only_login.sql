-- Makes a login that can read and nothing else. Run it with psql, in the database to be read, as a
-- superuser or as an owner of its tables who may create roles. List your own schemas in place of
-- `public`; `ctxd-skill doctor` prints this script with them filled in.
-- Then give the login a password with psql's `\password ctxd_readonly`.
CREATE ROLE ctxd_readonly LOGIN;
ALTER ROLE ctxd_readonly SET default_transaction_read_only = on;
-- The limits that only the server can enforce. Raise the first if exports need longer.
ALTER ROLE ctxd_readonly SET statement_timeout = '10min';
ALTER ROLE ctxd_readonly SET idle_in_transaction_session_timeout = '1min';
GRANT CONNECT ON DATABASE :"DBNAME" TO ctxd_readonly;
GRANT USAGE ON SCHEMA public TO ctxd_readonly;
GRANT SELECT ON ALL TABLES IN SCHEMA public TO ctxd_readonly;
-- Covers the tables that the role running this script creates later.
ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO ctxd_readonly;
-- Only a superuser may bound the temporary files of a sort or a join. Anyone else gets a warning.
DO $$ BEGIN
    ALTER ROLE ctxd_readonly SET temp_file_limit = '5GB';
EXCEPTION WHEN insufficient_privilege THEN
    RAISE WARNING 'have a superuser run: ALTER ROLE ctxd_readonly SET temp_file_limit = ''5GB''';
END $$;
