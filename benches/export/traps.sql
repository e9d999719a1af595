-- Ten aggregates over events, each with one planted trap. The comment above each is the code that it should get.

-- null_left_out
SELECT count(*) FROM events WHERE attrs ->> 'region' <> 'r0';
-- day_boundary
SELECT count(*) FROM events WHERE ts BETWEEN '2026-01-01' AND '2026-02-28';
-- integer_division
SELECT count(attrs) / count(*) FROM events;
-- tie_at_limit
SELECT service, count(*) FROM events GROUP BY 1 ORDER BY 2 DESC LIMIT 1;
-- fan_out
SELECT sum(latency_ms) FROM events JOIN (VALUES (404, 'web'), (500, 'web'), (500, 'core')) owner(status, team) USING (status);
-- no_such_value
SELECT count(*) FROM events WHERE service = 'Checkout';
-- not_in_null
SELECT count(*) FROM events WHERE user_id NOT IN (SELECT (attrs ->> 'retry')::int FROM events WHERE id <= 100);
-- overcount
SELECT count(status = 500) FROM events;
-- time_reading
SELECT max(ts AT TIME ZONE '+05:30') FROM events;
-- float_sum
SELECT sum(latency_ms::real) FROM events;
