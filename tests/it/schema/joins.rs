//! Keys and joins in databases that declare none.

use serde_json::{Value, json};

use super::{assert_has, assert_lacks, database, line, schema, tables, traps};

/// Every inferred join, as `table.columns>table.columns`.
fn joins(sql: &str) -> Vec<String> {
    let tables = tables(&database(sql), &[]);
    let list = |names: &Value| names.to_string().replace(['"', '[', ']'], "");
    let all = tables.as_object().unwrap().values();
    let text = |join: &Value| {
        let parts =
            ["table", "columns", "references", "referenced_columns"].map(|it| list(&join[it]));
        format!("{}.{}>{}.{}", parts[0], parts[1], parts[2], parts[3])
    };
    all.flat_map(|table| table["inferred_joins"].as_array().unwrap()).map(text).collect()
}

const MESSY: &str = "
    CREATE TABLE sites AS SELECT 'site-' || n AS code, 'Site ' || n AS title FROM generate_series(1, 30) n;
    CREATE TABLE staff AS
    SELECT n AS id, nullif(n / 4, 0) AS manager_id, lpad((n * 37)::text, 5, '0') AS postal_code, n % 5 AS children
    FROM generate_series(1, 60) n;
    CREATE TABLE visit AS
    SELECT CASE WHEN s = 30 THEN 'old-blog' ELSE 'site-' || s END AS site, date '2026-01-01' + d AS day, 1 + s * d % 7 AS hits
    FROM generate_series(1, 30) s, generate_series(0, 19) d;
    CREATE TABLE visit_note AS SELECT site, day, 'n' || hits AS body FROM visit, generate_series(1, 2) WHERE hits = 3;
    CREATE TABLE payment AS
    SELECT n AS id, 1 + n % 50 AS staff_id, lpad(((1 + n % 60) * 37)::text, 5, '0') AS billing_postal_code
    FROM generate_series(1, 1000) n;
    CREATE TABLE staff_sites AS SELECT 1 + n % 9 AS staff_id, 'site-' || n AS site_code FROM generate_series(1, 29) n;
";

#[test]
fn keys_and_joins_are_inferred_and_chance_overlaps_are_not() {
    let space = database(MESSY);
    let tables = tables(&space, &[]);
    for (table, grain) in [
        ("sites", json!(["code"])),
        ("payment", json!(["id"])),
        ("visit", json!(["site", "day"])),
        ("staff_sites", json!(["staff_id", "site_code"])),
        ("visit_note", Value::Null),
    ] {
        assert_eq!(tables[table]["grain"], grain, "{table}");
    }
    assert_eq!(
        joins(MESSY),
        [
            "payment.staff_id>staff.id",
            "staff.manager_id>staff.id",
            "staff_sites.staff_id>staff.id",
            "staff_sites.site_code>sites.code",
            "visit.site>sites.code",
            "visit_note.site>sites.code",
            "visit_note.site,day>visit.site,day",
        ]
    );
    assert_eq!(tables["visit"]["inferred_joins"][0]["unmatched_share"], 0.0333);
    assert_has(&schema(&space, &[]), &["staff_id⇢staff.id (≤20 each)"]);
    assert_has(&schema(&space, &["visit"]), &["⇢sites.code (20 unmatched: old-blog 20)"]);
}

#[test]
fn a_join_whose_names_agree_is_shown_however_many_rows_miss_it() {
    let space = database(
        "CREATE TABLE boats AS SELECT 'HN-' || n AS hullnum, n % 9 AS berths FROM generate_series(1, 400) n;
         CREATE TABLE orders AS SELECT n AS id FROM generate_series(1001, 1300) n;
         CREATE TABLE trips AS SELECT n AS id, 'HN-' || 301 + n % 1000 AS hullnum, 'ORD-' || 1001 + n % 300 AS order_ref
         FROM generate_series(1, 2000) n",
    );
    let text = schema(&space, &[]);
    assert_has(
        line(&text, "trips"),
        &["⇢boats.hullnum", "1800 unmatched", "⇢orders.id (2000 unmatched"],
    );
    assert_eq!(
        traps(&text),
        [
            "hullnum matches no row of boats in 1800 of 2000 rows that have one; an inner join drops them",
            "order_ref matches no row of orders in 2000 of 2000 rows that have one; an inner join drops them",
        ]
    );
}

#[test]
fn tables_that_number_their_own_rows_or_share_dates_or_blanks_do_not_join() {
    let found = joins(
        "CREATE TABLE regions AS SELECT n AS id, n AS tree_id FROM generate_series(1, 90) n;
         CREATE TABLE racks AS SELECT n AS id, 1 + n % 30 AS tree_id, '' AS remark FROM generate_series(1, 70) n;
         CREATE TABLE north AS SELECT n AS tree_id, n % 7 AS girth FROM generate_series(1, 200) n;
         CREATE TABLE south AS SELECT n AS tree_id, n % 5 AS height FROM generate_series(1, 120) n;
         CREATE TABLE rain AS SELECT date '2025-01-01' + n AS day, n % 9 AS mm FROM generate_series(1, 300) n;
         CREATE TABLE sales AS SELECT n AS id, date '2025-01-02' + n % 200 AS day, 2020 + n % 3 AS year, 1 + n % 12 AS month
         FROM generate_series(1, 900) n;
         CREATE TABLE prices AS SELECT year, month, year + month AS level FROM generate_series(2020, 2024) year, generate_series(1, 12) month;
         CREATE TABLE hosts AS SELECT n AS id, CASE WHEN n > 1 THEN md5(n::text) ELSE '' END AS uuid FROM generate_series(1, 50) n;
         CREATE TABLE tracks AS SELECT n AS id FROM generate_series(1, 300) n;
         CREATE TABLE discs AS SELECT n AS id, 1 + n % 12 AS track_number, 1 + n % 9 AS tracks FROM generate_series(1, 80) n",
    );
    assert_eq!(found, [""; 0]);
}

#[test]
fn a_join_whose_names_do_not_agree_needs_values_that_cannot_match_by_chance() {
    let found = joins(
        "CREATE TABLE ports AS SELECT 'P' || chr(65 + n / 26) || chr(65 + n % 26) AS locode FROM generate_series(0, 99) n;
         CREATE TABLE charges AS SELECT unnest(ARRAY['CUS', 'FRT', 'DOC']) AS code;
         CREATE TABLE visits AS SELECT n AS id FROM generate_series(1, 500) n UNION ALL SELECT 900000;
         CREATE TABLE users AS SELECT md5(n::text)::uuid AS id, n AS age FROM generate_series(1, 40) n;
         CREATE TABLE profiles AS SELECT id FROM users WHERE age < 30;
         CREATE TABLE bills AS
         SELECT n AS id, 100 + n % 90 AS vat, 1 + n % 480 AS buyer_id,
                'PA' || chr(65 + n % 4) AS origin, CASE n WHEN 1 THEN 'IC' WHEN 2 THEN 'TST' ELSE 'CUS' END AS kind
         FROM generate_series(1, 900) n",
    );
    assert_eq!(found, ["bills.origin>ports.locode", "profiles.id>users.id"]);
}

#[test]
fn short_directed_and_run_together_names_find_their_table_though_a_nearer_one_fits() {
    let found = joins(
        "CREATE SCHEMA hk;
         CREATE TABLE property AS SELECT n AS prop_id FROM generate_series(1, 8) n;
         CREATE TABLE depmst AS SELECT n AS deptno, n % 3 AS floor FROM generate_series(1, 80) n;
         CREATE TABLE auth_user AS SELECT n AS id FROM generate_series(1, 40) n;
         CREATE TABLE hk.lost_property AS SELECT n AS id FROM generate_series(1, 300) n;
         CREATE TABLE hk.shift AS SELECT n AS id, 1 + n % 8 AS prop_id, 1 + n % 9 AS userid FROM generate_series(1, 64) n;
         CREATE TABLE moves AS SELECT 1 + n % 8 AS from_property, 1 + n % 70 AS deptno FROM generate_series(1, 99) n",
    );
    assert_eq!(
        found,
        [
            "moves.from_property>property.prop_id",
            "moves.deptno>depmst.deptno",
            "hk.shift.prop_id>property.prop_id",
            "hk.shift.userid>auth_user.id",
        ]
    );
}

#[test]
fn a_table_that_extends_another_does_not_take_its_joins() {
    let found = joins(
        "CREATE TABLE buyers AS SELECT n AS id FROM generate_series(1, 50) n;
         CREATE TABLE vetting AS SELECT n AS buyer_id, n % 2 AS passed FROM generate_series(1, 50) n;
         CREATE TABLE sales AS SELECT n AS id, 1 + n % 40 AS buyer_id FROM generate_series(1, 90) n",
    );
    assert_eq!(found, ["sales.buyer_id>buyers.id", "vetting.buyer_id>buyers.id"]);
}

#[test]
fn a_table_that_no_pattern_names_is_still_joined() {
    let space = database(
        "CREATE TABLE sale_book AS SELECT 50000 + n AS id FROM generate_series(1, 900) n;
         CREATE TABLE parcel AS SELECT 'p' || n AS label, 50001 + n % 800 AS sale_id FROM generate_series(1, 850) n",
    );
    let text = schema(&space, &["parcel"]);
    assert_has(&text, &["sale_id int⇢sale_book.id (≤2 each)"]);
    assert_lacks(&text, &["\nsale_book"]);
    assert_has(&schema(&space, &[]), &["id int 50001..50900"]);
}

#[test]
fn a_row_may_point_at_another_of_its_table() {
    let found = joins(
        "CREATE TABLE accounts AS
         SELECT n AS id, CASE WHEN n BETWEEN 2 AND 4 THEN n - 1 END AS merged_into,
                CASE WHEN n > 30 THEN n - 30 END AS parent_account_id, 1 + n % 9 AS account_no
         FROM generate_series(1, 40) n",
    );
    assert_eq!(
        found,
        ["accounts.merged_into>accounts.id", "accounts.parent_account_id>accounts.id"]
    );
}

#[test]
fn a_constraint_that_was_never_validated_is_checked_against_the_rows() {
    let space = database(
        "CREATE TABLE buyer (id int PRIMARY KEY); INSERT INTO buyer SELECT generate_series(1, 1000);
         CREATE TABLE sale (id int UNIQUE, made_for int, sent_to int);
         INSERT INTO sale SELECT nullif(n, 7), n, n FROM generate_series(1, 1003) n;
         ALTER TABLE sale ADD FOREIGN KEY (made_for) REFERENCES buyer NOT VALID",
    );
    let mut broken = vec!["made_for"];
    if space.sql().value("SHOW server_version_num").as_str() >= "180000" {
        space.sql().execute(
            "ALTER TABLE sale ADD FOREIGN KEY (sent_to) REFERENCES buyer NOT ENFORCED, ADD NOT NULL id NOT VALID",
        );
        broken.push("sent_to");
    }
    let text = schema(&space, &["sale"]);
    for column in broken {
        assert_has(&text, &[&format!("! {column} matches no row of buyer in 3 of 1003 rows")]);
    }
    assert_has(&text, &["[1 null]"]);
    assert_lacks(&text, &["one per (id)", "not null"]);
    let sale = &tables(&space, &[])["sale"];
    assert_eq!(
        (&sale["foreign_keys"][0]["validated"], &sale["columns"][0]["nullable"]),
        (&json!(false), &json!(true))
    );
    assert_has(&schema(&space, &["sale", "--no-values"]), &["→buyer (unchecked)"]);
}

#[test]
fn a_link_table_with_a_repeated_row_still_joins_both_its_sides() {
    let found = joins(
        "CREATE TABLE posts AS SELECT generate_series(1, 50) AS id;
         CREATE TABLE tags AS SELECT generate_series(1, 10) AS id;
         CREATE TABLE posts_tags AS SELECT posts.id AS post_id, tags.id AS tag_id FROM posts, tags;
         INSERT INTO posts_tags VALUES (1, 1)",
    );
    assert_eq!(found, ["posts_tags.post_id>posts.id", "posts_tags.tag_id>tags.id"]);
}
