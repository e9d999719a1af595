-- For each partition in $1, the condition that its rows meet and no others. A lone default partition has none.
SELECT pg_catalog.to_json(coalesce(pg_get_partition_constraintdef(oid), 'true'))
FROM pg_class
WHERE oid = ANY ($1) AND relispartition
