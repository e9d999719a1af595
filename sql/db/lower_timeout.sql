-- A stricter limit, such as the administrator's, stays.
SELECT pg_catalog.set_config('{name}', '{ms}', true)
WHERE pg_catalog.current_setting('{name}')::interval NOT BETWEEN '1 ms' AND '{ms} ms';
