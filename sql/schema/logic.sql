-- What the relation $1 does besides holding rows.
SELECT pg_catalog.json_build_object(
    'source', CASE WHEN c.relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid, true) END,
    'defaults', (
        SELECT coalesce(pg_catalog.json_object_agg(a.attname, CASE
            WHEN a.attidentity <> '' THEN 'generated as identity'
            WHEN a.attgenerated <> '' THEN 'generated as ' || pg_get_expr(d.adbin, c.oid, true)
            ELSE pg_get_expr(d.adbin, c.oid, true) END), '{}')
        FROM pg_attribute a
        LEFT JOIN pg_attrdef d ON (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
        WHERE a.attrelid = c.oid AND NOT a.attisdropped AND (d.adbin IS NOT NULL OR a.attidentity <> '')
          AND has_table_privilege(c.oid, 'SELECT')),
    'checks', ARRAY(SELECT pg_get_constraintdef(oid, true) FROM pg_constraint
                    WHERE conrelid = c.oid AND contype = 'c' AND has_table_privilege(c.oid, 'SELECT')
                    ORDER BY conname),
    'triggers', ARRAY(SELECT pg_get_triggerdef(oid, true) FROM pg_trigger
                      WHERE tgrelid = c.oid AND NOT tgisinternal AND tgenabled <> 'D' ORDER BY tgname))
FROM pg_class c
WHERE c.oid = $1
