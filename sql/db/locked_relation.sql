-- The relation that most likely kept the SQL in $1 from its locks, which the server's error does not
-- name, and how long a statement may wait here.
WITH RECURSIVE locked AS (
    -- Only this lock stops a reader, and it does so while it is still awaited.
    SELECT relation, coalesce(pid, 0) AS pid, granted FROM pg_catalog.pg_locks
    WHERE locktype = 'relation' AND mode = 'AccessExclusiveLock'
      AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())
), reached_through (relation, oid) AS (
    -- A query also locks the indexes and partitions of what it names, and the tables under its views.
    SELECT relation, relation FROM locked
    UNION
    SELECT r.relation, above.oid
    FROM reached_through r, LATERAL (
        SELECT indrelid FROM pg_catalog.pg_index WHERE indexrelid = r.oid
        UNION ALL
        SELECT inhparent FROM pg_catalog.pg_inherits WHERE inhrelid = r.oid
        UNION ALL
        SELECT w.ev_class FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_rewrite w ON w.oid = d.objid
        WHERE d.classid = 'pg_catalog.pg_rewrite'::regclass
          AND d.refclassid = 'pg_catalog.pg_class'::regclass AND d.refobjid = r.oid
    ) above (oid)
), likeliest AS (
    SELECT l.relation::int8 AS oid, l.relation::regclass::text AS name, l.pid,
           pg_catalog.regexp_split_to_array(pg_catalog.lower(c.relname::text COLLATE "default"), '\W+')
               <@ (SELECT pg_catalog.regexp_split_to_array(pg_catalog.lower($1 || ' '), '\W+')) AS is_named
    FROM locked l JOIN reached_through r USING (relation) JOIN pg_catalog.pg_class c ON c.oid = r.oid
    ORDER BY is_named DESC, l.granted DESC, l.relation = r.oid DESC, l.relation
    LIMIT 1
)
SELECT pg_catalog.json_build_object(
    'relation', (SELECT pg_catalog.to_json(l) FROM likeliest l),
    'limit_ms', (SELECT (pg_catalog.min(extract(epoch FROM setting)) * 1000)::int8
                 FROM (VALUES (pg_catalog.current_setting('lock_timeout')::interval),
                              (pg_catalog.current_setting('statement_timeout')::interval)) limits (setting)
                 WHERE setting > '0'))
