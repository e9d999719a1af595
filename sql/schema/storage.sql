-- How each of the user's relations is stored, leaving its partitions and children aside. $1 measures the files.
WITH locked AS MATERIALIZED (
    -- Only this lock stops a reader, and it does so while it is still awaited.
    SELECT relation AS oid FROM pg_locks
    WHERE mode = 'AccessExclusiveLock' AND relation IS NOT NULL
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
), own AS MATERIALIZED (
    SELECT c.oid, c.relkind, c.relam, c.oid IN (TABLE locked) AS is_locked
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$)'
)
SELECT pg_catalog.json_build_array(own.oid::int8, pg_catalog.json_build_object(
    'parents', ARRAY(SELECT inhparent::int8 FROM pg_inherits WHERE inhrelid = own.oid ORDER BY inhseqno),
    'views', ARRAY(SELECT DISTINCT w.ev_class::int8 FROM pg_depend d
                   JOIN pg_rewrite w ON w.oid = d.objid JOIN pg_class v ON v.oid = w.ev_class
                   WHERE (d.refclassid, d.refobjid, d.classid) = ('pg_class'::regclass, own.oid, 'pg_rewrite'::regclass)
                     AND v.relkind = 'v' AND v.oid <> own.oid),
    'columns_hash', (SELECT coalesce(hashtextextended(string_agg(attname || ' ' || atttypid, ',' ORDER BY attnum), 0), 0)
                     FROM pg_attribute WHERE attrelid = own.oid AND attnum > 0 AND NOT attisdropped),
    'is_referenced', own.oid IN (SELECT confrelid FROM pg_constraint WHERE contype = 'f'),
    'is_locked', is_locked,
    'locks', 1 + (SELECT count(*) FROM pg_index WHERE indrelid = own.oid),
    -- The bound of a default partition prunes nothing where the key has several columns.
    'can_prune', own.oid IN (SELECT partrelid FROM pg_partitioned_table
                             WHERE partstrat <> 'h' AND (partnatts = 1 OR partdefid = 0)),
    -- Unlike relpages it is never stale. Under Citus it says nothing of the rows on the workers.
    'bytes', CASE
        WHEN relkind = 'p' THEN 0
        WHEN relkind IN ('r', 'm') AND $1 AND NOT is_locked
         AND relam = (SELECT oid FROM pg_am WHERE amname = 'heap')
         AND (SELECT count(*) <= 10000 FROM own)
         AND NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')
        THEN pg_relation_size(own.oid) END))
FROM own
ORDER BY own.oid
