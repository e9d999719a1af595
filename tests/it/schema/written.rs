//! How values are written: the shapes of ids, lists in strings, dates in text, and JSON.

use super::{assert_has, assert_lacks, database, schema};

fn profile_of(sql: &str) -> String {
    schema(&database(sql), &[])
}

#[test]
fn an_id_shows_as_its_shapes_with_the_prefix_that_all_share() {
    let text = profile_of(
        "CREATE TABLE refunds AS
         SELECT n AS id, CASE WHEN n % 4 = 0 THEN 'ord' ELSE 'ORD-' END || 1000 + n AS sale, 'BIN-' || 1000 + n AS bin,
                CASE n % 4 WHEN 0 THEN '' WHEN 1 THEN NULL ELSE md5(n::text) END AS remark
         FROM generate_series(1, 2000) n",
    );
    assert_has(
        &text,
        &[
            "sale text all like 'AAA-9999' (1500) or 'aaa9999' (500)",
            "bin text all like 'BIN-9999'",
            "[500 null, 25% '']",
        ],
    );
}

#[test]
fn a_list_in_a_string_or_an_array_is_counted_by_item() {
    let text = profile_of(
        "CREATE TABLE parcels AS
         SELECT n AS id, array_to_string(marks, CASE WHEN n <= 16 THEN ', ' ELSE ';' END) AS tags, marks,
                chr(65 + n % 7) || repeat(' ', n % 2) AS grade
         FROM generate_series(1, 32) n, LATERAL (
             SELECT ARRAY['new'] || array_agg(word ORDER BY bit) AS marks
             FROM unnest(ARRAY['bulk', 'ice cold', 'eco', 'rush'], ARRAY[1, 2, 4, 8]) t (word, bit) WHERE n & bit > 0) m",
    );
    let items = "lists of {new 32, bulk 16, eco 16, ice cold 16, rush 16}";
    assert_has(
        &text,
        &[&format!("tags text {items} parted by ', ' or ';'"), &format!("text[] {items}")],
    );
    assert_lacks(&text, &["grade text lists"]);
}

#[test]
fn dates_in_text_get_their_range_and_order_only_where_the_values_prove_it() {
    let text = profile_of(
        "CREATE TABLE sales AS
         SELECT to_char(day, 'DD/MM/YYYY') AS uk, to_char(day, 'MM/DD/YYYY') AS us, to_char(day, 'YY-MM-DD') AS due,
                to_char(date '2025-01-01' + n % 12, 'DD/MM/YYYY') AS early,
                to_char(day, CASE WHEN n % 2 = 0 THEN 'DD/MM/YYYY' ELSE 'MM/DD/YYYY' END) AS mixed
         FROM generate_series(0, 199) n, LATERAL (SELECT date '2025-01-30' + n AS day) d",
    );
    assert_has(
        &text,
        &[
            "uk text dates 2025-01-30..2025-08-17 (day first) all like '99/99/9999'",
            "us text dates 2025-01-30..2025-08-17 (month first)",
            "due text all like '99-99-99'",
            "early text 12 values dates (day or month first)",
            "dates (some day first and some month first)",
        ],
    );
}

#[test]
fn a_range_ends_where_min_and_max_do_and_a_measure_s_is_rounded_outward() {
    let space = database(
        "CREATE TABLE odd AS
         SELECT date '2025-01-01' + n AS late, date '2025-01-01' + n AS early, n * 1.5 AS size, 1950 + n AS built,
                90071992547409920 + n AS batch_id, 61100 + n * 7 AS pay, 12.5 + n AS humid,
                timestamptz '2025-10-26 00:30+00' + n * interval '50 s' AS at
         FROM generate_series(1, 60) n
         UNION ALL SELECT '20205-01-01', '2030-01-01 BC', 'NaN', NULL, NULL, NULL, NULL, NULL",
    );
    let zone = format!("ALTER DATABASE {} SET TimeZone = 'Europe/Berlin'", space.database_name());
    space.sql().execute(&zone);
    assert_has(
        &schema(&space, &[]),
        &[
            "2025-01-02..20205-01-01",
            "2030-01-01 BC..2025-03-02",
            "size numeric ~1..NaN",
            "built int 1951..2010",
            "90071992547409921..90071992547409980",
            "pay int ~60000..70000",
            "humid numeric ~10..80",
            "2025-10-26 02:30:50+02..2025-10-26 02:20:00+01",
        ],
    );
}

#[test]
fn figures_that_text_alone_cannot_give_are_marked() {
    let text = profile_of(
        "CREATE EXTENSION citext;
         CREATE TABLE docs AS
         SELECT (ARRAY['Ab', 'ab'])[1 + n % 2]::citext AS tag, (ARRAY[1.5, 1.50])[1 + n % 2] AS rate,
                jsonb_build_object('a', jsonb_build_object('b', 1), 'pad', CASE WHEN n > 20 THEN pad END) AS body,
                jsonb_build_array(jsonb_build_object('k', 'x'), jsonb_build_object('k', 'x', 'late', true)) AS list
         FROM generate_series(1, 40) n, LATERAL (SELECT string_agg(md5((n * m)::text), '') FROM generate_series(1, 200) m) p (pad)",
    );
    assert_has(
        &text,
        &[
            "tag{ab ~100%}",
            "rate numeric{1.50 40}",
            "a.b=1 ~50%",
            "list jsonb{[].k=x, [].late=true}",
        ],
    );
}
