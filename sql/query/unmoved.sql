-- Whether every table that we hold a lock on still has the storage that our snapshot knows. One that
-- was truncated, rewritten or swapped in between the snapshot and the lock would look empty. One that
-- was attached to a parent would add its rows to it halfway.
SELECT NOT EXISTS (
    SELECT FROM pg_catalog.pg_locks l
    LEFT JOIN pg_catalog.pg_class c ON c.oid = l.relation
    WHERE l.pid = pg_catalog.pg_backend_pid() AND l.locktype = 'relation'
      AND (c.oid IS NULL AND (pg_catalog.pg_identify_object('pg_class'::regclass, l.relation, 0)).type <> 'index'
           OR c.relkind IN ('r', 'p') AND EXISTS (
               -- The function reads today's catalog, and the table is read under the snapshot.
               SELECT FROM (SELECT pg_catalog.pg_partition_ancestors(c.oid) OFFSET 1 LIMIT 1) today (parent)
               WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE (inhrelid, inhparent) = (c.oid, parent::oid)))
           OR c.relkind IN ('r', 'm') AND c.relfilenode NOT IN (0, pg_catalog.pg_relation_filenode(c.oid))))
