-- A crash empties every unlogged table. This one is unlogged as the copies are, so that it never
-- lists one that has lost its rows.
SELECT pg_advisory_xact_lock(0);
CREATE SCHEMA IF NOT EXISTS registry;
CREATE UNLOGGED TABLE IF NOT EXISTS registry.copies (
    -- Names the copy's schema, and the advisory lock that its users share.
    id bigint PRIMARY KEY,
    -- A hash of the file's path, its content and all that decides how it is read.
    key bigint NOT NULL,
    name text NOT NULL,
    -- Empty for a pipe.
    path bytea NOT NULL,
    digest text NOT NULL,
    -- The file's size and times, which spare reading it to learn its digest.
    stamp text,
    rows bigint NOT NULL,
    details text NOT NULL,
    has_text boolean NOT NULL,
    bytes bigint NOT NULL,
    used_at timestamptz NOT NULL DEFAULT now()
);
