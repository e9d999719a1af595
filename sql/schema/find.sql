-- The most common matching values of each column, a whole match first. The caller fills in the rows,
-- a query for each column's matches, and a test that spares most rows those queries.
-- Of a long value, enough comes back round the match to tell whether that is a secret.
SELECT tally.position, tally.key, tally.rows, tally.matching_values, tally.is_secret,
       substr(tally.value, start, 1000) AS excerpt,
       (match_at - start)::int AS match_offset,
       start > 1 OR length(tally.value) > 1000 AS is_cut
FROM (
    SELECT hit.position, hit.key, hit.value, count(*) AS rows, bool_or(hit.is_secret) AS is_secret,
           count(*) OVER (PARTITION BY hit.position) AS matching_values,
           row_number() OVER (PARTITION BY hit.position
                              ORDER BY length(hit.value) = length($3) DESC, count(*) DESC, hit.value) AS rank
    FROM {} CROSS JOIN LATERAL ({}) hit(position, key, value, is_secret)
    WHERE {}
    GROUP BY hit.position, hit.key, hit.value
) tally,
LATERAL (SELECT coalesce(strpos(tally.value, substring(tally.value FROM $2)), 1) AS match_at) found,
LATERAL (SELECT greatest(match_at - 500, 1) AS start) cut
WHERE tally.rank <= $5
