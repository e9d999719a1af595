-- A document that is stored with gaps has no reason. The first extractor did not tell a blank page
-- from a scanned one, and left meta NULL.
SELECT path, reason, NULL::jsonb AS gaps FROM {refusals} r WHERE has_text AND ctxd.under(path, $1)
UNION ALL
SELECT path, NULL, coalesce(meta, '{"unread": ["pages without text"]}')
FROM {documents} d WHERE textless_pages IS NOT NULL AND ctxd.under(path, $1)
