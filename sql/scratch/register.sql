INSERT INTO registry.copies (id, key, name, path, digest, stamp, rows, details, has_text, bytes)
SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, sum(pg_total_relation_size(oid))
FROM pg_class
WHERE relnamespace = $10::text::regnamespace
