/*NO LOAD BALANCE*/
-- Who waits for whom. Any login may see that, but not what another login's session is doing.
-- $1 to $3 are transactions of ours, as identify.sql gave them. The first line keeps Pgpool-II on the primary.
WITH ours AS MATERIALIZED (
    SELECT pid
    FROM ROWS FROM (pg_catalog.unnest($1), pg_catalog.unnest($2), pg_catalog.unnest($3)) t (pid, began, server_began)
    JOIN pg_catalog.pg_stat_activity a USING (pid)
    WHERE server_began::timestamptz = pg_catalog.pg_postmaster_start_time()
      AND coalesce(a.xact_start = began::timestamptz, true)
), contended AS MATERIALIZED (
    -- On a standby only the replay of the primary's changes may lock a relation in this mode.
    SELECT pid, locktype, mode, database, relation, granted,
           (locktype, mode) = ('relation', 'AccessExclusiveLock') AND pg_catalog.pg_is_in_recovery() AS is_replay
    FROM pg_catalog.pg_locks
    WHERE NOT granted OR mode = 'AccessExclusiveLock'
), waiting AS MATERIALIZED (
    -- Each call stops the lock manager for a moment, so none is made while sessions only wait for rows.
    -- pg_blocking_pids knows only sessions, and replay is none. It waits for every holder.
    SELECT pid, mode, relation,
           CASE WHEN is_replay
                THEN ARRAY(SELECT held.pid FROM pg_catalog.pg_locks held
                           WHERE held.granted AND (held.database, held.relation) = (c.database, c.relation))
                ELSE pg_catalog.pg_blocking_pids(pid) END AS blockers
    FROM contended c
    WHERE NOT granted
      AND EXISTS (SELECT FROM contended
                  WHERE NOT granted AND (locktype IN ('relation', 'virtualxid') OR pid IN (TABLE ours)))
)
SELECT pg_catalog.json_build_object(
    'pid', pid,
    'is_ours', pid IN (TABLE ours),
    'is_replay', pid IN (SELECT pid FROM contended WHERE is_replay),
    'replay_position', CASE WHEN pid IN (SELECT pid FROM contended WHERE is_replay) AND w.pid IS NULL THEN (
        SELECT replayed FROM pg_catalog.pg_last_wal_replay_lsn() replayed
        WHERE replayed < pg_catalog.pg_last_wal_receive_lsn() AND NOT pg_catalog.pg_is_wal_replay_paused()
          AND pg_catalog.current_setting('recovery_min_apply_delay') = '0') END,
    'blockers', coalesce(w.blockers, '{}'),
    'wanted_mode', w.mode,
    'wanted_relation', w.relation::regclass::text,
    'user', a.usename,
    'application', nullif(a.application_name, ''),
    'state', a.state,
    'transaction_seconds', greatest(0, extract(epoch FROM pg_catalog.clock_timestamp() - a.xact_start))::int8)
FROM pg_catalog.pg_stat_activity a LEFT JOIN waiting w USING (pid)
WHERE pid IN (TABLE ours UNION SELECT pid FROM contended UNION SELECT pg_catalog.unnest(blockers) FROM waiting)
