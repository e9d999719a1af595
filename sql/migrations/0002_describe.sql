-- Some documents after the path $1, of those whose path matches $2.
SELECT d.path,
       (SELECT coalesce(string_agg(b.text, '' ORDER BY b.first_line), '')
        FROM ctxd.blocks b WHERE b.document_id = d.id) AS text
FROM ctxd.documents d
WHERE d.path > $1 AND d.path ~* $2
ORDER BY d.path
LIMIT 200
