UPDATE ctxd.documents d SET title = new.title, headings = new.headings, meta = new.meta
FROM unnest($1::uuid[], $2, $3, $4) new (id, title, headings, meta)
WHERE d.id = new.id
