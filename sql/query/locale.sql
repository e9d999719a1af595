-- The column that holds an ICU or built-in locale differs between releases.
SELECT pg_catalog.json_build_object(
    'time_zone', pg_catalog.current_setting('TimeZone'),
    'collation', coalesce(d ->> 'datlocale', d ->> 'daticulocale', d ->> 'datcollate'))
FROM pg_catalog.pg_database own, pg_catalog.to_json(own) AS d
WHERE datname = pg_catalog.current_database()
