-- What advice needs to know about the relations named in $1, a JSON array of names split at their dots, and
-- which of the functions named in $2 are volatile or return sets. It locks none of the relations.
SELECT pg_catalog.json_build_object(
    'volatile', ARRAY(SELECT proname FROM pg_catalog.pg_proc WHERE proname = ANY ($2::name[]) AND provolatile = 'v'),
    'set_returning', ARRAY(SELECT proname FROM pg_catalog.pg_proc WHERE proname = ANY ($2::name[]) AND proretset),
    'tables', ARRAY(
        SELECT pg_catalog.json_build_object(
            'written', written,
            'oid', c.oid::int8,
            'name', c.relname,
            'sql_name', c.oid::regclass::text,
            'has_pages', c.relkind IN ('r', 'p', 'm'),
            'is_partitioned', c.relkind = 'p',
            'children', family.children,
            'partition_keys', ARRAY(
                SELECT DISTINCT a.attname FROM pg_catalog.pg_partitioned_table p
                JOIN pg_catalog.pg_attribute a ON a.attrelid = p.partrelid AND a.attnum = ANY (p.partattrs)
                WHERE p.partrelid = ANY (family.parents)),
            'may_have_shards', pg_catalog.to_regclass('pg_catalog.pg_dist_shard') IS NOT NULL,
            'rows', family.rows,
            'columns', ARRAY(
                SELECT pg_catalog.json_build_array(
                    a.attname, pg_catalog.quote_ident(a.attname), a.attnum, t.typcategory,
                    coalesce(nullif(t.typbasetype, 0), t.oid)::int8, NOT a.attnotnull,
                    pg_catalog.has_column_privilege(c.oid, a.attnum, 'SELECT'),
                    CASE WHEN t.typcategory = 'E' THEN ARRAY(
                        SELECT enumlabel FROM pg_catalog.pg_enum
                        WHERE enumtypid IN (t.oid, t.typbasetype) ORDER BY enumsortorder) END)
                FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
                WHERE a.attrelid = c.oid AND a.attnum > 0 ORDER BY a.attnum),
            'keys', ARRAY(
                SELECT pg_catalog.to_json((indkey::int2[])[0:indnkeyatts - 1]) FROM pg_catalog.pg_index
                WHERE indrelid = c.oid AND indisunique AND indisvalid AND indpred IS NULL),
            'foreign_keys', ARRAY(
                SELECT pg_catalog.json_build_array(conkey, confrelid::int8, convalidated)
                FROM pg_catalog.pg_constraint WHERE conrelid = c.oid AND contype = 'f'),
            'columns_read', below.columns_read,
            'is_volatile', c.relkind = 'v' AND below.is_volatile)
        FROM pg_catalog.json_array_elements($1) written
        JOIN LATERAL (
            SELECT * FROM pg_catalog.pg_class
            WHERE oid = (SELECT pg_catalog.to_regclass(pg_catalog.string_agg(pg_catalog.quote_ident(part), '.'))
                         FROM pg_catalog.json_array_elements_text(written) part)
            -- Keeps the planner from reading the whole of pg_class.
            OFFSET 0) c ON true,
        LATERAL (
            WITH RECURSIVE reach(oid, number) AS (
                SELECT c.oid, 0 WHERE c.relkind IN ('v', 'm')
                UNION
                SELECT d.refobjid, d.refobjsubid FROM reach
                JOIN pg_catalog.pg_rewrite w ON w.ev_class = reach.oid
                JOIN pg_catalog.pg_depend d ON (d.classid, d.objid) = ('pg_catalog.pg_rewrite'::regclass, w.oid)
            )
            SELECT ARRAY(SELECT DISTINCT oid FROM reach WHERE c.relkind = 'v') AS behind_view,
                   ARRAY(
                       SELECT DISTINCT a.attname FROM reach
                       JOIN pg_catalog.pg_attribute a ON (a.attrelid, a.attnum) = (reach.oid, reach.number)
                       WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_rewrite WHERE ev_class = reach.oid)) AS columns_read,
                   -- No dependency is recorded on a built-in function, so only a view's own tree shows one.
                   EXISTS (
                       SELECT FROM pg_catalog.pg_rewrite w,
                                   pg_catalog.regexp_matches(w.ev_action::text, 'funcid (\d+)', 'g') called
                       WHERE w.ev_class = ANY (ARRAY(SELECT oid FROM reach))
                         AND (SELECT provolatile FROM pg_catalog.pg_proc WHERE oid = called[1]::oid) = 'v') AS is_volatile) below,
        LATERAL (
            WITH RECURSIVE tree(oid, kind, rows, is_child) AS (
                SELECT oid, relkind, reltuples, false FROM pg_catalog.pg_class WHERE oid = ANY (c.oid || below.behind_view)
                UNION
                SELECT child.*, true FROM tree
                JOIN pg_catalog.pg_inherits ON inhparent = tree.oid AND (c.relhassubclass OR c.relkind = 'v'),
                LATERAL (SELECT oid, relkind, reltuples FROM pg_catalog.pg_class WHERE oid = inhrelid OFFSET 0) child
            )
            SELECT count(*) FILTER (WHERE is_child) AS children, array_agg(oid) FILTER (WHERE kind = 'p') AS parents,
                   coalesce(sum(greatest(rows, pg_catalog.pg_stat_get_live_tuples(oid)))
                                FILTER (WHERE kind <> 'p' AND c.relkind <> 'v'), 0)::int8 AS rows
            FROM tree) family))
