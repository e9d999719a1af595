-- What ANALYZE last saw in the relations in $1. pg_stats itself leaves out what the login may not read.
SELECT pg_catalog.json_build_object(
    'oid', c.oid::int8,
    'column', s.attname,
    'null_share', s.null_frac,
    'distinct', s.n_distinct,
    'common', coalesce(CASE WHEN is_plain THEN s.most_common_vals::text::text[] END, '{}'),
    'shares', coalesce(s.most_common_freqs, '{}'),
    'ends', CASE WHEN is_plain AND bounds IS NOT NULL
                 THEN ARRAY[bounds[1], bounds[pg_catalog.cardinality(bounds)]] ELSE '{}' END)
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
CROSS JOIN LATERAL (
    -- A query on a parent also reads its children, so their joint statistics come first.
    SELECT DISTINCT ON (attname) *, histogram_bounds::text::text[] AS bounds
    FROM pg_stats
    WHERE schemaname = n.nspname AND tablename = c.relname
    ORDER BY attname, inherited DESC
) s
JOIN pg_attribute a ON (a.attrelid, a.attname) = (c.oid, s.attname)
JOIN LATERAL (SELECT typcategory IN ('S', 'E', 'N', 'D', 'B') AS is_plain FROM pg_type WHERE oid = a.atttypid) t ON true
WHERE c.oid = ANY ($1)
