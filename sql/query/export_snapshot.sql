-- A snapshot cannot be exported inside a savepoint.
RELEASE outermost;
SELECT pg_catalog.to_json(pg_catalog.pg_export_snapshot());
SAVEPOINT s
