-- The row count of a result, a hash of its rows in any order, and its first row as compare.sql gives one.
SELECT count(*), sum(hashtextextended(concat(texts, numbers, floats::float4[]), 0)), to_json(min(shown)),
       {is_secret}
FROM ({readings}) reading
