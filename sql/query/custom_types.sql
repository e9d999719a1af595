-- The name of each type in $1 and, for an array, its delimiter and its element below any domains.
SELECT pg_catalog.json_build_array(t.oid::int8, coalesce(e.typname || '[]', t.typname), e.typdelim, base.oid::int8)
FROM pg_catalog.pg_type t
LEFT JOIN pg_catalog.pg_type e ON e.oid = t.typelem AND e.typarray = t.oid
LEFT JOIN LATERAL (
    WITH RECURSIVE chain(oid, next) AS (
        SELECT e.oid, e.typbasetype
        UNION ALL
        SELECT d.oid, d.typbasetype FROM chain JOIN pg_catalog.pg_type d ON d.oid = chain.next
    )
    SELECT oid FROM chain WHERE next = 0
) base ON true
WHERE t.oid = ANY ($1)
