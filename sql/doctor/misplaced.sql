-- The relations in our schema that are not ours, and whether public has one of the same name.
SELECT pg_catalog.quote_ident(c.relname) AS sql_name,
       EXISTS (SELECT FROM pg_class WHERE relname = c.relname AND relnamespace = to_regnamespace('public'))
           AS is_shadowed
FROM pg_class c
WHERE c.relnamespace = to_regnamespace('ctxd') AND c.relkind IN ('r', 'p', 'v', 'm', 'f')
  AND NOT c.relispartition
  AND c.relname NOT IN ('migrations', 'folders', 'documents', 'refusals', 'blocks', 'terms', 'files')
ORDER BY c.relname
