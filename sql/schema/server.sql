SELECT pg_catalog.json_build_object(
    'time_zone', current_setting('TimeZone'),
    'encoding', current_setting('server_encoding'),
    'has_shards', to_regclass('pg_catalog.pg_dist_shard') IS NOT NULL)
