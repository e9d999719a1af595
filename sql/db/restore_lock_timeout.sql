SELECT WHERE pg_catalog.set_config('lock_timeout', pg_catalog.current_setting('ctxd.lock_timeout'), true) IS NULL
