-- Whether every table that we hold a lock on still has the storage that our snapshot knows. One that
-- was truncated, rewritten or swapped in between the snapshot and the lock would look empty. One that
-- has become a partition would add its rows to its parent halfway.
SELECT NOT EXISTS (
    SELECT FROM pg_catalog.pg_locks l
    LEFT JOIN pg_catalog.pg_class c ON c.oid = l.relation
    WHERE l.pid = pg_catalog.pg_backend_pid() AND l.locktype = 'relation'
      AND (c.oid IS NULL AND (pg_catalog.pg_identify_object('pg_class'::regclass, l.relation, 0)).type <> 'index'
           OR c.relkind IN ('r', 'p') AND NOT c.relispartition AND pg_catalog.pg_partition_root(c.oid) <> c.oid
           OR c.relkind IN ('r', 'm') AND c.relfilenode NOT IN (0, pg_catalog.pg_relation_filenode(c.oid))))
