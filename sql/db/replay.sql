-- How far a standby has got. A primary gives no row.
SELECT pg_catalog.json_build_object(
    'is_paused', pg_catalog.pg_is_wal_replay_paused(),
    -- Any login sees that a receiver is connected, but not its status.
    'is_streaming', EXISTS (SELECT FROM pg_catalog.pg_stat_wal_receiver
                            WHERE coalesce(status, 'streaming') = 'streaming'),
    'received_lsn', coalesce(pg_catalog.pg_last_wal_receive_lsn(), '0/0') - '0/0'::pg_lsn,
    'replayed_lsn', coalesce(pg_catalog.pg_last_wal_replay_lsn(), '0/0') - '0/0'::pg_lsn,
    'last_commit', pg_catalog.date_trunc('second', last_commit)::text,
    'age_seconds', greatest(0, extract(epoch FROM
        now() - coalesce(last_commit, pg_catalog.pg_postmaster_start_time())))::int8)
FROM pg_catalog.pg_last_xact_replay_timestamp() last_commit
WHERE pg_catalog.pg_is_in_recovery()
