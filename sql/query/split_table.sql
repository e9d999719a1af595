-- What holds the wanted rows of $1: itself, or the partitions that planning has locked, which leaves out
-- those that it pruned. With each, its pages and what, if anything, makes page ranges wrong for it.
SELECT pg_catalog.json_build_array(
       c.oid::int8,
       pg_catalog.pg_relation_size(c.oid) / pg_catalog.current_setting('block_size')::int,
       CASE
           WHEN c.relkind = 'v' THEN 'is a view'
           WHEN c.relkind = 'f' THEN 'is a foreign table or has one as a partition'
           WHEN c.relkind NOT IN ('r', 'm') OR am.amname <> 'heap' THEN 'is not stored in ordinary pages'
           WHEN c.relhassubclass THEN 'is an inheritance parent'
           WHEN pg_catalog.row_security_active(root.oid) THEN 'has row security'
       END)
FROM pg_catalog.pg_class root
JOIN pg_catalog.pg_class c
  ON c.oid = ANY (CASE WHEN root.relkind = 'p'
                       THEN ARRAY(SELECT relation FROM pg_catalog.pg_locks WHERE pid = pg_catalog.pg_backend_pid())
                       ELSE ARRAY[root.oid] END)
LEFT JOIN pg_catalog.pg_am am ON am.oid = c.relam
WHERE root.oid = pg_catalog.to_regclass($1)
  -- pg_partition_ancestors would leave out one that is being detached, which the snapshot may still see.
  AND (root.relkind <> 'p' OR c.relispartition AND c.relkind IN ('r', 'f'))
