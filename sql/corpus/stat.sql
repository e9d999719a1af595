SELECT path, folder, title, size_bytes, line_count::bigint, modified_at, content_hash, encoding,
       nullif(meta, '{}') AS meta, extracted_from, cardinality(pages) AS pages,
       nullif(textless_pages, '{}') AS textless_pages
FROM {documents} d
WHERE path = $1
