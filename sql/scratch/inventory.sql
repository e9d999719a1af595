-- Every copy, the least recently used first. One that a crash took out of the registry has no path.
SELECT substr(nspname, 6)::bigint AS id, path, digest, coalesce(bytes, 0) AS bytes,
       coalesce(extract(epoch FROM now() - used_at)::bigint, 0) AS idle_seconds
FROM pg_namespace
LEFT JOIN registry.copies ON nspname = 'copy_' || id
WHERE nspname ~ '^copy_[0-9]+$'
ORDER BY used_at
