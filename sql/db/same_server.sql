SELECT pg_catalog.current_setting('ctxd.lock_timeout')::interval
