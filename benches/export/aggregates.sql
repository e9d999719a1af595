-- Ten follow-up questions, each with one exact answer in PostgreSQL and in DuckDB.
SELECT count(*) FROM events WHERE status = 500;
SELECT count(DISTINCT user_id) FROM events WHERE status = 404;
SELECT sum(latency_ms) FROM events WHERE service = 'checkout';
SELECT max(n) FROM (SELECT count(*) AS n FROM events GROUP BY service, status) AS groups;
SELECT max(n) FROM (SELECT count(*) AS n FROM events GROUP BY ts::date) AS days;
SELECT max(total) FROM (SELECT sum(latency_ms) AS total FROM events GROUP BY user_id) AS users;
SELECT count(*) FROM events WHERE message LIKE '%failed%';
SELECT count(*) FROM events WHERE (attrs ->> 'region') = 'r1';
SELECT percentile_disc(0.95) WITHIN GROUP (ORDER BY latency_ms) FROM events;
SELECT count(*) FROM (SELECT user_id FROM events GROUP BY 1 HAVING count(*) FILTER (WHERE status = 500) > 20) AS users;
