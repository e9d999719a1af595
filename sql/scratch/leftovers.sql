-- What to drop: the databases of servers that have ended, and the logins that can read no copy.
SELECT format('DROP DATABASE IF EXISTS %I', datname)
FROM pg_database d
WHERE datname ~ '^ctxd_scratch_' AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE datid = d.oid)
UNION ALL
SELECT format('DROP ROLE IF EXISTS %I', rolname)
FROM pg_roles r
WHERE rolname ~ '^ctxd_copies_' AND NOT EXISTS (SELECT FROM pg_shdepend WHERE refobjid = r.oid)
