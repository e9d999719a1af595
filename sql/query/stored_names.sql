-- Which of the bare names in $1 lead to a table, a view or any other relation.
SELECT pg_catalog.to_json(name) FROM pg_catalog.unnest($1::text[]) name
WHERE pg_catalog.to_regclass(pg_catalog.quote_ident(name)) IS NOT NULL
