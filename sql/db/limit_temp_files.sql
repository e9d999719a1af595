-- One large sort could otherwise fill the server's disk. Any limit of the administrator's stays.
SELECT pg_catalog.set_config('temp_file_limit', '5GB', true)
WHERE pg_catalog.current_setting('temp_file_limit') = '-1' AND {may_set};
