-- What tells this transaction from any other, also behind a pooler. From here on a lock is taken only
-- if it is free, and the lock_timeout that applied is put aside for restore_lock_timeout.sql.
SELECT pg_catalog.pg_backend_pid(), pg_catalog.now(), pg_catalog.pg_postmaster_start_time(),
       pg_catalog.pg_is_in_recovery(),
       pg_catalog.set_config('ctxd.lock_timeout', pg_catalog.current_setting('lock_timeout'), true),
       pg_catalog.set_config('lock_timeout', '1', true)
