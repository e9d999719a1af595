-- Takes every lock at once or none, for half a minute. To queue for one behind a long reader would
-- queue every other reader behind us.
DO $$
DECLARE
    deadline timestamptz := clock_timestamp() + interval '30 s';
BEGIN
    LOOP
        BEGIN
            LOCK ctxd.folders, ctxd.documents, ctxd.refusals, ctxd.blocks, ctxd.terms, ctxd.files NOWAIT;
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            IF clock_timestamp() > deadline THEN
                RAISE;
            END IF;
            PERFORM pg_sleep(0.05);
        END;
    END LOOP;
END
$$
