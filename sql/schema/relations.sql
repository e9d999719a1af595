-- Every relation that the login may read some column of: all of them, or those with a name in $1.
-- Nothing here locks a table, so a migration in progress does not hold it up.
WITH RECURSIVE descendant(root, oid) AS (
    SELECT inhparent, inhrelid FROM pg_inherits
    UNION
    SELECT d.root, i.inhrelid FROM descendant d JOIN pg_inherits i ON i.inhparent = d.oid
), own AS NOT MATERIALIZED (
    SELECT oid, relkind, relpages::int8 AS pages,
           CASE WHEN relkind = 'p' THEN NULL
                WHEN reltuples > 0 THEN reltuples::int8
                WHEN pg_stat_get_live_tuples(oid) > 0 THEN pg_stat_get_live_tuples(oid)
                WHEN reltuples = 0 AND relkind IN ('r', 'm') THEN 0
           END AS rows
    FROM pg_class
), below AS MATERIALIZED (
    SELECT d.root, sum(o.rows) AS rows, sum(greatest(o.pages, 0)) AS pages,
           count(*) FILTER (WHERE o.relkind <> 'p') AS leaves, bool_or(o.relkind = 'f') AS has_foreign
    FROM descendant d JOIN own o USING (oid)
    GROUP BY d.root
)
SELECT pg_catalog.json_build_object(
    'oid', c.oid::int8,
    'schema', n.nspname,
    'schema_oid', n.oid::int8,
    'name', c.relname,
    'sql_name', CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE pg_catalog.quote_ident(n.nspname) || '.' END
                || pg_catalog.quote_ident(c.relname),
    'visible', coalesce(pg_table_is_visible(c.oid), false),
    'kind', CASE c.relkind WHEN 'r' THEN 'table' WHEN 'p' THEN 'partitioned_table' WHEN 'v' THEN 'view'
                           WHEN 'm' THEN 'materialized_view' ELSE 'foreign_table' END,
    'estimated_rows', coalesce(o.rows + b.rows, b.rows, o.rows)::int8,
    'estimated_bytes', (greatest(o.pages, 0) + coalesce(b.pages, 0))::int8 * current_setting('block_size')::int8,
    'partitions', CASE c.relkind WHEN 'p' THEN coalesce(b.leaves, 0) END,
    'is_stored', c.relkind IN ('r', 'm', 'p') AND c.relispopulated AND b.has_foreign IS NOT TRUE,
    'origin', CASE
        WHEN n.nspname ~ '^(pg_|information_schema$|_timescaledb_)' THEN 'system'
        WHEN c.relispartition AND EXISTS (
            SELECT FROM pg_inherits i
            WHERE i.inhrelid = c.oid AND has_any_column_privilege(i.inhparent, 'SELECT')
        ) THEN 'partition'
        WHEN n.nspname = 'ctxd'
             AND c.relname IN ('migrations', 'folders', 'documents', 'refusals', 'blocks', 'terms')
          OR c.oid IN (
            SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e'
        ) THEN 'system'
        ELSE 'user' END)
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN own o ON o.oid = c.oid
LEFT JOIN below b ON b.root = c.oid
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relpersistence <> 't'
  AND ($1::text[] IS NULL OR c.relname = ANY ($1::text[]::name[]))
  AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
ORDER BY NOT pg_table_is_visible(c.oid), n.nspname, c.relname
