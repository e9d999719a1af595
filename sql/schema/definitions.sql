-- The columns, keys and indexes of the relations in $1. Whatever names a column or a table that the
-- login may not read is left out, and so are the expressions of those in $2, which are locked.
SELECT pg_catalog.json_build_object(
    'oid', c.oid::int8,
    'row_security', c.relrowsecurity AND row_security_active(c.oid),
    'has_children', c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid),
    'partition_key', CASE WHEN c.relkind = 'p' AND c.oid <> ALL ($2) THEN pg_get_partkeydef(c.oid) END,
    'columns', ARRAY(
        SELECT pg_catalog.json_build_object(
            'name', a.attname,
            'sql_name', pg_catalog.quote_ident(a.attname),
            'type', format_type(a.atttypid, a.atttypmod),
            -- From version 18, NOT NULL may be NOT VALID.
            'nullable', NOT a.attnotnull OR EXISTS (
                SELECT FROM pg_constraint
                WHERE conrelid = c.oid AND contype = 'n' AND NOT convalidated AND a.attnum = ANY (conkey)),
            'number', a.attnum,
            'base_type', CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod) END,
            'enum_labels', (SELECT pg_catalog.json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum
                            WHERE enumtypid IN (base.oid, base.typelem)),
            'has_loose_equality', element.typname IN ('citext', 'interval', 'numrange')
                OR element.oid <> base.oid AND element.typname = 'numeric'
                OR a.attcollation IN (SELECT oid FROM pg_collation WHERE NOT collisdeterministic),
            'class', CASE
                WHEN base.oid = ANY ('{int2,int4,int8,numeric,float4,float8}'::regtype[]) THEN 'number'
                WHEN base.oid = ANY ('{date,timestamp,timestamptz}'::regtype[]) THEN 'time'
                WHEN base.oid = ANY ('{json,jsonb}'::regtype[]) THEN 'json'
                WHEN base.typcategory IN ('S', 'E') THEN 'text'
                WHEN base.oid = 'bool'::regtype THEN 'boolean'
                WHEN base.oid = 'uuid'::regtype THEN 'uuid'
                WHEN base.typcategory = 'A' AND base.typlen = -1 THEN 'array'
                WHEN base.typcategory IN ('D', 'I', 'N', 'R', 'T') THEN 'short'
                ELSE 'other' END)
        FROM pg_attribute a
        JOIN pg_type t ON t.oid = a.atttypid
        JOIN pg_type base ON base.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
        JOIN pg_type element ON element.oid = coalesce(nullif(base.typelem, 0), base.oid)
        WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
          AND has_column_privilege(c.oid, a.attnum, 'SELECT')
        ORDER BY a.attnum),
    'indexes', ARRAY(
        SELECT pg_catalog.json_build_object(
            'name', x.relname,
            'columns', parts.names,
            'primary', i.indisprimary,
            'unique', i.indisunique,
            'method', (SELECT amname FROM pg_am WHERE oid = x.relam),
            'predicate', CASE WHEN i.indpred IS NOT NULL AND c.oid <> ALL ($2) THEN pg_get_expr(i.indpred, c.oid, true) END)
        FROM pg_index i
        JOIN pg_class x ON x.oid = i.indexrelid
        CROSS JOIN LATERAL (
            SELECT pg_catalog.array_agg(coalesce(pg_catalog.quote_ident(a.attname), 
                                                 CASE WHEN c.oid <> ALL ($2) THEN pg_get_indexdef(x.oid, k + 1, true) END, '')
                             ORDER BY k) AS names,
                   bool_and(has_column_privilege(c.oid, a.attnum, 'SELECT')) AS readable
            FROM pg_catalog.generate_series(0, i.indnkeyatts - 1) k
            LEFT JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.oid, i.indkey[k])
        ) parts
        WHERE i.indrelid = c.oid AND i.indisvalid AND (c.oid <> ALL ($2) OR i.indexprs IS NULL AND i.indpred IS NULL)
          AND (has_table_privilege(c.oid, 'SELECT')
               OR parts.readable AND i.indexprs IS NULL AND i.indpred IS NULL)
        ORDER BY i.indkey[0], x.relname))
FROM pg_class c
-- The test fails for a relation that has just been dropped.
WHERE c.oid = ANY ($1) AND has_any_column_privilege(c.oid, 'SELECT')
