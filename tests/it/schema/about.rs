//! The profile for a question.

use super::{assert_has, assert_lacks, database, line, schema};
use crate::support::Workspace;

const CLINIC: &str = "
    CREATE TABLE sites (id int, city text, kind text);
    INSERT INTO sites VALUES (1, 'Leeds', 'branch'), (2, 'Hull; East', NULL), (3, 'NULL', 'training');
    CREATE TABLE invoices AS
    SELECT n AS id, 1 + n % 3 AS site_id, date '2025-01-01' + n AS issued,
           (ARRAY['posted', 'POSTED', 'void'])[1 + n % 3] AS status FROM generate_series(1, 300) n;
    CREATE TABLE invoices_old AS SELECT * FROM invoices WHERE id <= 100;
    CREATE TABLE fx_rates AS SELECT date '2025-01-01' + n AS day, 1 + n / 1000.0 AS per_gbp FROM generate_series(1, 300) n;
    CREATE TABLE movements AS
    SELECT n AS id, (ARRAY['EXPIRED', 'SOLD'])[1 + n % 2] AS cause FROM generate_series(1, 40) n;
    CREATE TABLE fridges AS SELECT n AS id, n % 7 AS celsius FROM generate_series(1, 40) n;
    CREATE TABLE support_agents (id int, name text);
    INSERT INTO support_agents VALUES (1, 'Nora Bauer'), (2, 'Kai Sato');
    CREATE TABLE app_settings (key text, value text);
    INSERT INTO app_settings VALUES ('smtp_login', 'hunter'), ('theme', 'dark');
";

const NOTES: &str = "\
Revenue is posted invoices, converted with fx_rates.

## fridges

Readings are hourly.
";

fn clinic() -> Workspace {
    let space = Workspace::new();
    space.sql().execute(CLINIC);
    space
}

#[test]
fn a_question_gets_its_tables_and_those_they_point_at_and_only_the_names_of_others() {
    let text = schema(&clinic(), &["--about", "How many Invoices were void?"]);
    assert_has(
        &text,
        &[
            "status{POSTED 100, posted 100, void 100}",
            "rows (id|city): 1|Leeds",
            "! a stopped copy of invoices",
            "5 tables by name only: fx_rates, fridges, movements, app_settings, support_agents",
        ],
    );
    assert_lacks(&text, &["celsius", "left out"]);
}

#[test]
fn a_value_or_a_rule_leads_to_a_table_that_the_question_does_not_name() {
    let space = clinic();
    assert_has(&schema(&space, &["--about", "expired stock"]), &["cause{EXPIRED 20, SOLD 20}"]);
    assert_lacks(&schema(&space, &["--about", "invoices"]), &["per_gbp"]);
    space.write(".ctxd/notes.md", NOTES);
    for question in ["invoices", "revenue"] {
        let text = schema(&space, &["--about", question]);
        assert_has(&text, &["per_gbp numeric", "Readings are hourly", "notes are all shown"]);
        assert_lacks(&text, &["celsius"]);
    }
}

#[test]
fn json_and_patterns_follow_the_question() {
    let space = clinic();
    let names = |args: &[&str]| {
        let json: serde_json::Value =
            serde_json::from_str(&schema(&space, &[&["--json"], args].concat())).unwrap();
        let tables = json["tables"].as_array().unwrap().iter();
        Vec::from_iter(tables.map(|it| it["name"].as_str().unwrap())).join(" ")
    };
    assert_eq!(names(&["--about", "invoice"]), "invoices invoices_old sites");
    assert_eq!(names(&["f*", "--about", "invoices and fridges"]), "fridges");
}

#[test]
fn words_that_match_nothing_cost_no_call_and_too_many_are_refused() {
    let space = clinic();
    let text = schema(&space, &["--about", "zebras'; DROP TABLE--"]);
    assert_has(&text, &["celsius", "per_gbp", "no table has those words"]);
    assert_eq!(schema(&space, &["--about", " "]), schema(&space, &[]));
    let refused = space.run(&["schema", "--about", &"word ".repeat(14_000)]);
    assert_has(&refused.stderr, &["longer than 64 KiB", "only its nouns"]);
}

#[test]
fn among_more_tables_than_fit_a_small_one_is_found_by_its_name_or_a_column() {
    let space = clinic();
    space.sql().execute(
        "DO $$ BEGIN FOR n IN 1..30 LOOP
             EXECUTE format('CREATE TABLE %I AS SELECT generate_series(1, 2000) AS %I', 'log' || chr(96 + n % 26 + 1) || n, 'c' || n);
         END LOOP; END $$",
    );
    for question in ["fridges", "celsius"] {
        let text = schema(&space, &["--about", question, "--max-bytes", "1KiB"]);
        assert_has(&text, &["celsius int{1 6"]);
    }
}

#[test]
fn of_a_list_of_rules_only_those_that_share_a_word_with_the_question_lead_anywhere() {
    let space = clinic();
    space.write(
        ".ctxd/notes.md",
        "- Revenue is invoices, converted\n  with fx_rates.\n- Spoilage is in movements.\n",
    );
    let text = schema(&space, &["--about", "revenue"]);
    assert_has(&text, &["per_gbp numeric"]);
    assert_lacks(&text, &["cause"]);
    assert_has(&schema(&space, &["--about", "spoilage"]), &["cause{EXPIRED"]);
}

#[test]
fn every_table_on_the_way_between_two_matches_is_described_whatever_joins_them() {
    let space = database(
        "CREATE TABLE productcategory (productcategoryid int PRIMARY KEY);
         CREATE TABLE shelf (id int PRIMARY KEY, productcategoryid int REFERENCES productcategory);
         INSERT INTO productcategory VALUES (1); INSERT INTO shelf VALUES (1, 1);
         CREATE TABLE bin AS SELECT n AS id, 1 AS shelf_id FROM generate_series(1, 9) n;
         CREATE TABLE lot AS SELECT n AS id, 1 + n % 9 AS bin_id FROM generate_series(1, 30) n;
         CREATE TABLE receipt AS SELECT n AS id, 1 + n % 30 AS lot_id, n % 4 AS rejectedqty, 1 AS dock_id FROM generate_series(1, 90) n;
         CREATE TABLE dock AS SELECT 1 AS id, 5 AS width;
         CREATE TABLE shortcut (receipt_id int, productcategoryid int REFERENCES productcategory);
         CREATE TABLE fridges AS SELECT 1 AS celsius",
    );
    let text = schema(&space, &["--about", "rejections by product categories"]);
    for table in ["productcategory", "shelf", "bin", "lot", "receipt", "shortcut"] {
        assert_has(line(&text, table), &["id"]);
    }
    assert_has(
        &text,
        &[
            "lot 30 rows, one per (id): id int",
            "dock 1 row, one per (id): id, width\n",
            "by name only: fridges",
        ],
    );
}

#[test]
fn a_rule_on_a_table_far_above_is_shown_and_notes_that_are_left_out_are_named() {
    let space = Workspace::new();
    space.sql().execute(
        "CREATE TABLE tiers (id int PRIMARY KEY, label text); INSERT INTO tiers VALUES (1, 'gold'), (2, 'demo');
         CREATE TABLE owners (id int PRIMARY KEY, tier_id int REFERENCES tiers);
         CREATE TABLE policies (id int PRIMARY KEY, owner_id int REFERENCES owners);
         CREATE TABLE terms (id int PRIMARY KEY, policy_id int REFERENCES policies);
         CREATE TABLE premiums (term_id int REFERENCES terms, amount int);
         INSERT INTO owners VALUES (1, 1); INSERT INTO policies VALUES (1, 1); INSERT INTO terms VALUES (1, 1);
         INSERT INTO premiums VALUES (1, 5);
         CREATE TABLE fridges AS SELECT 1 AS celsius",
    );
    let long = "Keep cold. ".repeat(100);
    space.write(".ctxd/notes.md", format!("## owners\n\nSkip trials.\n\n## fridges\n\n{long}\n"));
    let text = schema(&space, &["--about", "premiums"]);
    assert_has(
        &text,
        &["Skip trials", "\npolicies 1 row", "\ntiers 2 rows", "also has notes on fridges"],
    );
    assert_lacks(&text, &["Keep cold"]);
}

#[test]
fn long_rows_are_shown_for_a_table_that_is_asked_for_and_not_for_one_beside_it() {
    let space = Workspace::new();
    space.sql().execute(
        "CREATE TABLE rooms AS SELECT n AS id, 'Lecture theatre ' || n AS label FROM generate_series(1, 40) n;
         CREATE TABLE classes AS SELECT n AS id, 1 + n % 40 AS room_id FROM generate_series(1, 200) n",
    );
    let beside = schema(&space, &["--about", "classes"]);
    assert_has(&beside, &["\nrooms 40 rows"]);
    assert_lacks(&beside, &["40|Lecture"]);
    assert_has(&schema(&space, &["--about", "classes by room"]), &["40|Lecture theatre 40"]);
}

#[test]
fn a_table_that_only_the_rows_lead_to_is_read_too() {
    let space = Workspace::new();
    space.sql().execute(
        "CREATE TABLE batches (id int PRIMARY KEY, cause text);
         INSERT INTO batches SELECT n, (ARRAY['EXPIRED', 'SOLD'])[1 + n % 2] FROM generate_series(1, 40) n;
         CREATE TABLE audits (batch int REFERENCES batches);
         INSERT INTO audits SELECT generate_series(1, 25);
         CREATE TABLE hub (id int PRIMARY KEY);
         INSERT INTO hub SELECT generate_series(1, 500)",
    );
    // More than could fit in the text, and each ranks above `audits`.
    for n in 0..40 {
        space.sql().execute(&format!(
            "CREATE TABLE t{n} (c{n} int REFERENCES hub); INSERT INTO t{n} TABLE hub; ANALYZE t{n}"
        ));
    }
    let text = schema(&space, &["--about", "expired", "--max-bytes", "1KiB"]);
    assert_has(&text, &["\nbatches 40 rows", "\naudits 25 rows"]);
}
