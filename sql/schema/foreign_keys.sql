-- The foreign keys from or to the relations in $1, where the login may read both ends.
SELECT pg_catalog.json_build_object(
    'from_oid', k.conrelid::int8,
    'to_oid', k.confrelid::int8,
    'table', k.conrelid::regclass::text,
    'columns', pairs.sources,
    'references', k.confrelid::regclass::text,
    'referenced_columns', pairs.targets,
    'validated', k.convalidated,
    'to_primary_key', coalesce((SELECT indisprimary FROM pg_index WHERE indexrelid = k.conindid), false))
FROM pg_constraint k
CROSS JOIN LATERAL (
    SELECT pg_catalog.array_agg(pg_catalog.quote_ident(s.attname) ORDER BY n) AS sources,
           pg_catalog.array_agg(pg_catalog.quote_ident(t.attname) ORDER BY n) AS targets,
           bool_and(has_column_privilege(s.attrelid, s.attnum, 'SELECT')
                    AND has_column_privilege(t.attrelid, t.attnum, 'SELECT')) AS readable
    FROM pg_catalog.generate_subscripts(k.conkey, 1) n
    JOIN pg_attribute s ON (s.attrelid, s.attnum) = (k.conrelid, k.conkey[n])
    JOIN pg_attribute t ON (t.attrelid, t.attnum) = (k.confrelid, k.confkey[n])
) pairs
-- Each partition has a copy of its parent's keys.
WHERE k.contype = 'f' AND k.conparentid = 0
  AND (k.conrelid = ANY ($1) OR k.confrelid = ANY ($1)) AND pairs.readable
  AND NOT EXISTS (SELECT FROM pg_class WHERE oid IN (k.conrelid, k.confrelid)
                                         AND NOT has_schema_privilege(relnamespace, 'USAGE'))
ORDER BY k.conrelid::regclass::text, k.conkey
