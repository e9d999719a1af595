-- A query whose trial has run out of time must not go on, and take a core from the trials after it.
DO $$
BEGIN
    EXECUTE format('ALTER DATABASE %I SET client_connection_check_interval = 1000', current_database());
EXCEPTION WHEN undefined_object OR invalid_parameter_value THEN
    -- Before PostgreSQL 14, and on some platforms, the server cannot tell that its client has gone.
    NULL;
END
$$
