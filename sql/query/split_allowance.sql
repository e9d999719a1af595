-- Whether this login may export a snapshot, and how many more connections could each hold our locks.
-- All sessions share the lock table, so the jobs get a third of it at most.
SELECT pg_catalog.json_build_array(
    pg_catalog.has_function_privilege('pg_catalog.pg_export_snapshot()', 'EXECUTE'),
    pg_catalog.current_setting('max_locks_per_transaction')::int8 * pg_catalog.current_setting('max_connections')::int8
        / 3 / greatest(1, count(*)))
FROM pg_catalog.pg_locks
WHERE pid = pg_catalog.pg_backend_pid()
