-- Twelve shops, of which eight have sales, with NULLs, numbers as text and a week that spans two years.
CREATE TABLE shop (id int PRIMARY KEY, town text);
INSERT INTO shop SELECT n, 'town' || n FROM generate_series(1, 12) n;
CREATE TABLE sale (
    sale_no int PRIMARY KEY, shop_id int REFERENCES shop, state text, amount numeric(10, 2), tip numeric(10, 2),
    sold_at timestamptz, packed_at timestamptz, units int, returned int, weight text, attrs jsonb);
INSERT INTO sale
SELECT n, n % 8 + 1, (ARRAY['paid', 'paid', 'void', NULL])[n / 8 % 4 + 1], 10 + n % 5 * 10, CASE WHEN n % 4 = 0 THEN 2 END,
       sold, sold + interval '27 hours 10 minutes', 4 + n % 3, n % 3, n * 5, jsonb_build_object('score', n * 5)
FROM generate_series(1, 240) n, LATERAL (SELECT timestamptz '2024-12-20 00:00+00' + n * interval '4 hours') t(sold);
CREATE TABLE rating (shop_id int PRIMARY KEY, stars numeric);
INSERT INTO rating VALUES (1, 4.9), (2, NULL), (3, 3.1), (4, 4.0);
CREATE TABLE closed AS SELECT generate_series(2, 3) AS shop_no;
CREATE TABLE meter WITH (parallel_workers = 0) AS SELECT n AS id, 19.99::real AS cost FROM generate_series(1, 200000) n;
-- With no keys. One flight in five is of a plane that is not listed.
CREATE TABLE plane AS SELECT 'N' || n AS tail, 100 AS seats, 1 + n % 2 AS maker_id FROM generate_series(1, 8) n;
CREATE TABLE maker AS SELECT n AS maker_id, 'maker' || n AS maker FROM generate_series(1, 2) n;
CREATE TABLE flight AS SELECT n AS id, 'N' || 1 + n % 10 AS tail, n % 2 AS gate FROM generate_series(1, 100) n;
-- Two real cities that are a letter apart, among many.
CREATE TABLE address AS
SELECT CASE WHEN n = 1 THEN 'Milwaukee' WHEN n < 30 THEN 'Milwaukie' ELSE 'City ' || n % 40 END AS city
FROM generate_series(1, 400) n;
CREATE TABLE offer (price text COLLATE "C");
INSERT INTO offer VALUES ('$999.00'), ('$1,200.50'), ('-$5,000.00'), ('€7'), ('.75'), ('1.5e3');
CREATE EXTENSION citext;
CREATE TABLE tag AS
SELECT n AS id, label, label::citext AS caseless FROM unnest('{red,red,red,Red}'::text[]) WITH ORDINALITY t(label, n);
ANALYZE;
