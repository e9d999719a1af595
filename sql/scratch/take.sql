UPDATE registry.copies SET used_at = now(), stamp = coalesce($2, stamp)
WHERE id = $1
RETURNING name, rows, details, has_text
