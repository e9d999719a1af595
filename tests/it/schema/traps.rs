//! The `!` lines, and families of like tables.

use serde_json::{Value, json};

use super::{assert_has, assert_lacks, database, line, schema, traps};

#[test]
fn what_was_counted_is_a_trap() {
    let space = database(
        "CREATE TABLE payment AS
         SELECT n AS id, 'req-' || least(n, 988) AS request_key,
                CASE WHEN n % 100 = 0 THEN 'Void' WHEN n % 10 = 0 THEN 'void' ELSE 'settled' END AS state,
                timestamp '2026-01-01' + n * interval '6 hours' AS at,
                CASE WHEN n % 50 = 0 THEN '1900-01-01' ELSE date '2026-01-01' + n END AS cleared,
                date '1970-01-01' + (n - 1) * 30 AS period
         FROM generate_series(1, 1000) n;
         CREATE TABLE payment_old AS SELECT id, request_key, state, at, period FROM payment WHERE id <= 99;
         CREATE MATERIALIZED VIEW takings AS SELECT state, count(*) FROM payment GROUP BY 1",
    );
    let text = schema(&space, &[]);
    assert_has(
        &text,
        &["state{settled 900, void 90, Void 10}", "at timestamp 2026-01-01..2026-09-08"],
    );
    assert_eq!(
        traps(&text),
        [
            "request_key is nearly unique: 12 rows repeat one",
            "state has values that differ only in case or spacing: 'void' 90 / 'Void' 10",
            "cleared is 1900-01-01 in 20 rows; the rest is 2026-01-02..2028-09-26",
            "a stopped copy of payment: 99 of its 99 rows are among the 1000 there; at ends 2026-01-25 here and 2026-09-08 there",
            "a materialized view: its rows are as old as its last refresh",
        ]
    );
}

#[test]
fn what_the_values_may_mean_is_no_trap() {
    let space = database(
        "CREATE TABLE goods AS
         SELECT n AS id, date '2025-01-01' + n AS day, (ARRAY['glider', 'jet'])[1 + n % 2] AS kind,
                (8 + n % 7) * (1 + n % 2 * 99) AS seats, CASE WHEN n < 100 THEN 'Red' ELSE 'Yellow' END AS colour,
                CASE WHEN n % 40 = 0 THEN 'Bolton' ELSE 'Boston' END AS city,
                CASE WHEN n < 59 THEN 1 + n % 7 ELSE -1 - n % 7 END AS change, CASE WHEN n > 100 THEN n END AS vat
         FROM generate_series(1, 200) n;
         CREATE TABLE stock AS SELECT id, day - 400 AS day, kind, seats, colour, city, change, vat FROM goods WHERE id <= 50",
    );
    let text = schema(&space, &[]);
    assert_has(&text, &["city{Boston 195, Bolton 5}"]);
    assert_eq!(traps(&text), [""; 0]);
}

#[test]
fn one_table_a_year_is_one_family_in_which_spellings_meet() {
    let survey = |year: u32, rows: u32, answer: &str| {
        format!(
            r#"CREATE TABLE "{year}" AS SELECT n AS id, date '{year}-01-01' + n AS asked, '{answer}' AS agrees FROM generate_series(1, {rows}) n;"#
        )
    };
    let space = database(
        &[survey(2012, 40, "yes"), survey(2020, 3, "YES"), survey(2023, 90, "Yes")].concat(),
    );
    let text = schema(&space, &[]);
    assert_has(
        line(&text, r#""2012""#),
        &[
            "and 2 like it, 133 rows in all, one per (id) in each",
            "2012-01-02..2023-04-01",
            "{Yes 90, yes 40, YES 3}",
        ],
    );
    assert_has(&text, &[r#"with the same columns: "2012" 40, "2020" 3, "2023" 90"#]);
    assert_eq!(
        traps(&text),
        ["agrees has values that differ only in case or spacing: 'Yes' 90 / 'yes' 40 / 'YES' 3"]
    );
    let json: Value = schema(&space, &["--json"]).parse().unwrap();
    assert_eq!(json["families"][0]["columns"][2]["profile"]["counts"], json!([90, 40, 3]));
    assert_eq!(json["tables"][0]["estimated_rows"], 40);
    assert_has(&schema(&space, &["2012"]), &["40 rows", "{yes 40}"]);
}

#[test]
fn lists_that_merely_have_the_same_columns_are_no_family() {
    let space = database(
        "CREATE TABLE colours AS SELECT 1 AS id, 'red' AS name; CREATE TABLE sizes AS SELECT 1 AS id, 'tall' AS name;
         CREATE TABLE sales_north AS SELECT 1 AS id, 5 AS total; CREATE TABLE sales_south AS SELECT 1 AS id, 7 AS total",
    );
    assert_has(
        &schema(&space, &[]),
        &["\ncolours 1 row", "\nsizes 1 row", "sales_north and 1 like it, 2 rows"],
    );
}

#[test]
fn a_read_that_its_limit_cut_claims_no_end_and_no_copy() {
    let space = database(
        "CREATE TABLE log WITH (autovacuum_enabled = off) AS
         SELECT n AS id, timestamp '2025-01-01' + n * interval '1 min' AS at, n % 3 AS level FROM generate_series(1, 30000) n;
         CREATE TABLE mirror WITH (autovacuum_enabled = off) AS TABLE log; ANALYZE;
         UPDATE pg_class SET reltuples = 10 WHERE relname = 'mirror'",
    );
    let text = schema(&space, &[]);
    assert_has(&text, &["2025-01-01..2025-01-21", "only the first rows were read", ": mirror"]);
    assert_lacks(line(&text, "mirror,"), &["2025", " rows"]);
    assert_lacks(&text, &["copy"]);
}
