//! How values are written: the forms of ids, lists in strings, dates in text, and what joins need.

use super::{assert_has, assert_lacks, schema};
use crate::support::Workspace;

fn profile_of(sql: &str) -> String {
    let space = Workspace::new();
    space.sql().execute(sql);
    schema(&space, &[])
}

#[test]
fn an_id_in_several_forms_is_counted_by_form_and_joined_by_its_number() {
    let text = profile_of(
        "CREATE TABLE orders AS SELECT n AS id FROM generate_series(1001, 1300) n;
         CREATE TABLE refunds AS
         SELECT n AS id, CASE WHEN n % 4 = 0 THEN 'ord' ELSE 'ORD-' END || 1000 + n AS order_ref,
                'BIN-' || 1000 + n AS bin_ref
         FROM generate_series(1, 200) n",
    );
    assert_has(
        &text,
        &[
            "order_ref text all like 'ORD-1001' (150) or 'ord1004' (50)",
            "bin_ref text all like 'BIN-1001'",
            "! order_ref matches orders.id only by the number in it",
            "then all match",
        ],
    );
    assert_lacks(&text, &["bin_ref matches"]);
}

#[test]
fn a_list_in_a_string_or_an_array_is_counted_by_item() {
    let text = profile_of(
        "CREATE TABLE parcels AS SELECT n AS id, array_to_string(marks, CASE WHEN n <= 16 THEN ', ' ELSE ';' END) AS tags, marks
         FROM generate_series(1, 32) n, LATERAL (
             SELECT ARRAY['new'] || array_agg(word ORDER BY bit) AS marks
             FROM unnest(ARRAY['bulk', 'cold', 'eco', 'rush'], ARRAY[1, 2, 4, 8]) t (word, bit) WHERE n & bit > 0) m",
    );
    let items = "lists of {new 32, bulk 16, cold 16, eco 16, rush 16}";
    assert_has(
        &text,
        &[&format!("tags text {items} parted by ', ' or ';'"), &format!("text[] {items}")],
    );
}

#[test]
fn dates_in_text_get_their_range_and_order_only_where_the_values_prove_it() {
    let text = profile_of(
        "CREATE TABLE sales AS
         SELECT to_char(day, 'DD/MM/YYYY') AS uk, to_char(day, 'MM/DD/YYYY') AS us,
                to_char(date '2025-01-01' + n % 12, 'DD/MM/YYYY') AS early,
                to_char(day, CASE WHEN n % 2 = 0 THEN 'DD/MM/YYYY' ELSE 'MM/DD/YYYY' END) AS mixed
         FROM generate_series(0, 199) n, LATERAL (SELECT date '2025-01-30' + n AS day) d",
    );
    assert_has(
        &text,
        &[
            "uk text dates 2025-01-30..2025-08-17 all like '30/01/2025' (day first)",
            "us text dates 2025-01-30..2025-08-17 all like '01/30/2025' (month first)",
            "early text dates all like '01/01/2025' (day or month first)",
            "mixed text dates all like '30/01/2025' (some day first and some month first)",
        ],
    );
}

#[test]
fn a_join_to_its_own_table_says_how_many_steps_reach_the_end() {
    let text = profile_of(
        "CREATE TABLE accounts AS
         SELECT n AS id, CASE WHEN n BETWEEN 2 AND 4 THEN n - 1 END AS merged_into,
                CASE WHEN n > 30 THEN n - 30 END AS parent_id,
                CASE n WHEN 7 THEN 8 WHEN 8 THEN 7 END AS replaced_by
         FROM generate_series(1, 40) n",
    );
    assert_has(
        &text,
        &[
            "merged_into⇢accounts.id (≤1 each; chains of up to 3)",
            "parent_id⇢accounts.id (≤1 each; no chains)",
            "replaced_by⇢accounts.id (≤1 each; long chains or loops)",
        ],
    );
}

#[test]
fn a_few_far_values_do_not_make_a_dense_key_match_every_number() {
    let text = profile_of(
        "CREATE TABLE visits AS SELECT n AS id FROM generate_series(1, 500) n UNION ALL SELECT 900000;
         CREATE TABLE cards AS SELECT 1000 + n * 37 AS id FROM generate_series(1, 100) n;
         CREATE TABLE bills AS SELECT n AS id, 100 + n % 90 AS vat, 1000 + (1 + n % 50) * 37 AS paid_with
         FROM generate_series(1, 200) n",
    );
    assert_has(&text, &["vat int 100..189", "paid_with⇢cards.id"]);
}

#[test]
fn a_role_joins_the_staff_and_not_a_table_that_happens_to_be_as_long() {
    let text = profile_of(
        "CREATE TABLE employees AS SELECT n AS id FROM generate_series(1, 200) n;
         CREATE TABLE campaigns AS SELECT n AS id FROM generate_series(1, 60) n;
         CREATE TABLE deals AS SELECT n AS id, 1 + n % 60 AS owner_id, 1 + n % 150 AS approved_by
         FROM generate_series(1, 900) n",
    );
    assert_has(&text, &["owner_id int 1..60", "approved_by⇢employees.id"]);
}

#[test]
fn a_label_that_ends_as_another_starts_is_a_trap_and_one_that_overlaps_is_not() {
    let text = profile_of(
        "CREATE TABLE calls AS
         SELECT n AS id, date '2025-01-01' + n AS day,
                CASE WHEN n % 2 = 0 THEN 'web' WHEN n < 100 THEN 'phone' ELSE 'voice' END AS gapped,
                CASE WHEN n < 100 THEN 'done' ELSE 'closed' END AS state,
                CASE WHEN n < 100 OR n = 150 THEN 'low' ELSE 'high' END AS level
         FROM generate_series(1, 200) n",
    );
    assert_has(&text, &["! in state, 'done' gives way to 'closed' at day 2025-04-11"]);
    assert_lacks(&text, &["in level,", "in gapped,"]);
}

#[test]
fn short_and_directed_names_join_their_own_table_though_a_nearer_one_fits() {
    let text = profile_of(
        "CREATE SCHEMA hk;
         CREATE TABLE property AS SELECT n AS prop_id FROM generate_series(1, 8) n;
         CREATE TABLE hk.lost_property AS SELECT n AS id FROM generate_series(1, 300) n;
         CREATE TABLE hk.shift AS SELECT n AS id, 1 + n % 8 AS prop_id FROM generate_series(1, 64) n;
         CREATE TABLE moves AS SELECT 1 + n % 8 AS from_property, 1 + n % 7 AS to_property, (ARRAY['A', 'B'])[1 + n % 2] AS cause_cd
         FROM generate_series(1, 99) n;
         CREATE TABLE cause AS VALUES ('A'), ('B'); ALTER TABLE cause RENAME column1 TO cause_cd",
    );
    let joins = [
        " prop_id⇢property.prop_id",
        "from_property⇢property.",
        "to_property⇢property.",
        "⇢cause.cause_cd",
    ];
    assert_has(&text, &joins);
    assert_lacks(&text, &["⇢hk.lost_property"]);
}

#[test]
fn a_sign_that_changed_for_one_kind_of_row_and_a_column_that_came_late_are_traps() {
    let text = profile_of(
        "CREATE TABLE ledger AS
         SELECT n AS id, date '2025-01-01' + n AS booked, CASE WHEN n % 3 = 0 THEN 'refund' ELSE 'sale' END AS kind,
                CASE WHEN n % 3 = 0 AND n > 150 THEN -n ELSE n END AS amount,
                CASE WHEN n > 100 THEN n / 5.0 END AS vat, CASE WHEN n % 2 = 0 THEN n / 5.0 END AS tip
         FROM generate_series(1, 300) n",
    );
    assert_has(
        &text,
        &[
            "! where kind is 'refund', amount changes sign with booked: positive until 2025-05-31, negative from 2025-06-03",
            "! vat is NULL in all 100 rows with booked before 2025-04-12",
        ],
    );
    assert_lacks(&text, &["tip is NULL"]);
}

#[test]
fn rows_stored_twice_are_a_trap_unless_chance_explains_them() {
    let text = profile_of(
        "CREATE TABLE jobs AS
         SELECT n AS id, k % 97 AS room, date '2025-01-01' + k % 89 AS day, k % 83 AS cleaner, k % 2 AS is_app,
                (20 + k % 11) * (1 + k % 2 * 59) AS duration, (ARRAY['desk', 'app'])[1 + k % 2] AS source,
                timestamp '2025-06-01' + n * interval '1 min' AS synced_at
         FROM generate_series(1, 430) n, LATERAL (SELECT 1 + n % 400 AS k) k;
         CREATE TABLE votes AS
         SELECT n AS id, abs(hashint4(n)) % 9 AS a, abs(hashint4(n + 999)) % 9 AS b, abs(hashint4(-n)) % 9 AS c, n % 2 AS d
         FROM generate_series(1, 300) n",
    );
    assert_has(
        &text,
        &[
            "! 30 rows repeat another in all but id and synced_at\n",
            "60 times as large where source is 'app'",
        ],
    );
    assert_eq!(text.matches("repeat another").count(), 1, "{text}");
}

#[test]
fn a_range_ends_where_min_and_max_do() {
    let text = profile_of(
        "CREATE TABLE odd AS SELECT date '2025-01-01' + n AS late, date '2025-01-01' + n AS early, n * 1.5 AS size
         FROM generate_series(1, 60) n UNION ALL SELECT '20205-01-01', '2030-01-01 BC', 'NaN'",
    );
    assert_has(&text, &["2025-01-02..20205-01-01", "2030-01-01 BC..2025-03-02", "1.5..NaN"]);
}

#[test]
fn nothing_is_claimed_that_the_rows_leave_open_or_that_is_no_fault() {
    let text = profile_of(
        "CREATE TABLE dues AS SELECT to_char(date '2025-01-01' + n, 'YY-MM-DD') AS due FROM generate_series(0, 199) n;
         CREATE TABLE visits AS SELECT date '2025-01-01' + n AS day, CASE WHEN n > 50 THEN n END AS seats, 1003 - n * 10 AS balance
         FROM generate_series(1, 200) n UNION ALL SELECT '-infinity', 1, NULL;
         CREATE TABLE goods AS SELECT (ARRAY['cable', 'laptop'])[1 + n % 2] AS category, (8 + n % 7) * (1 + n % 2 * 99) AS price
         FROM generate_series(1, 200) n;
         CREATE TABLE parent (id int PRIMARY KEY, kind text); CREATE TABLE heir () INHERITS (parent);
         INSERT INTO parent VALUES (1, 'a'), (2, 'b'); INSERT INTO heir VALUES (1, 'c')",
    );
    assert_has(&text, &["all like '25-01-01'", "parent 3 rows"]);
    assert_lacks(
        &text,
        &[
            "dates",
            "is NULL in all",
            "changes sign",
            "mix units",
            "3 rows, one per (id)",
            "id int unique",
        ],
    );
}

#[test]
fn a_key_with_no_word_for_an_id_is_joined_by_its_very_name() {
    let text = profile_of(
        "CREATE TABLE depmst AS SELECT n AS deptno, n % 3 AS floor FROM generate_series(1, 80) n;
         CREATE TABLE codes AS SELECT n AS sts, chr(64 + n) AS meaning FROM generate_series(1, 5) n;
         CREATE TABLE log AS SELECT n AS seq, n % 2 AS ok FROM generate_series(1, 900) n;
         CREATE TABLE emp AS SELECT n AS id, 1 + n % 70 AS deptno, 1 + n % 4 AS sts, 1 + n % 9 AS seq FROM generate_series(1, 140) n",
    );
    assert_has(&text, &["deptno⇢depmst.deptno (≤2 each)", "⇢codes.sts"]);
    assert_lacks(&text, &["⇢log"]);
}

#[test]
fn stray_spaces_make_no_list_and_one_shared_code_makes_no_join() {
    let space = Workspace::new();
    space.sql().execute(
        "CREATE TABLE charges (code text PRIMARY KEY); INSERT INTO charges VALUES ('CUS'), ('FRT'), ('DOC');
         CREATE TABLE tickets AS
         SELECT n AS id, CASE n WHEN 1 THEN 'IC' WHEN 2 THEN 'TST' ELSE 'CUS' END AS kind,
                chr(65 + n % 7) || repeat(' ', n % 2) AS grade, CASE WHEN n % 9 = 0 THEN n - 4 END AS reopened_from
         FROM generate_series(1, 300) n",
    );
    let text = schema(&space, &[]);
    assert_has(&text, &["grade{", "reopened_from⇢tickets.id"]);
    assert_lacks(&text, &["lists of", "⇢charges"]);
}
