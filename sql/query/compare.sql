-- The row counts of two results, and the first row of each that the other lacks, as a JSON array that
-- starts with the row's place. The nth copy of a row in one is paired with its nth copy in the other.
SELECT count(written), count(other),
       to_json(min(written) FILTER (WHERE differs)), to_json(min(other) FILTER (WHERE differs)),
       {is_secret}
FROM (
    SELECT min(shown) FILTER (WHERE is_written) AS written, min(shown) FILTER (WHERE NOT is_written) AS other,
           count(*) = 1{floats_differ} AS differs
    FROM (
        SELECT *, row_number() OVER (PARTITION BY texts, numbers, is_written ORDER BY floats) AS copy
        FROM ({readings}) readings(is_written)) numbered
    GROUP BY texts, numbers, copy) paired
