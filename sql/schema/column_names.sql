-- The readable columns of the relations in $1.
SELECT pg_catalog.json_build_array(attrelid::int8, attname)
FROM pg_attribute
WHERE attrelid = ANY ($1) AND attnum > 0 AND NOT attisdropped
  AND has_column_privilege(attrelid, attnum, 'SELECT')
