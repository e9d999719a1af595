//! Databases with too much in them, or with others at work in them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::{assert_has, assert_lacks, schema, shop};
use crate::support::Workspace;

/// In batches, because each new table holds a lock until the commit.
fn create(space: &Workspace, count: u32, statement: impl Fn(u32) -> String) {
    let (sql, all) = (space.sql(), Vec::from_iter((0..count).map(statement)));
    all.chunks(50).for_each(|batch| sql.execute(&batch.join(";")));
}

/// Letters, so that the tables do not look like one series.
fn word(n: u32) -> String {
    format!("{n:04}").bytes().map(|digit| (digit + 49) as char).collect()
}

#[test]
fn empty_tables_children_and_tenants_fold_and_the_rest_stay_whole() {
    let space = shop();
    create(&space, 120, |n| format!("CREATE TABLE spare_{} (a{n} int)", word(n)));
    space.sql().execute("CREATE TABLE reading (at date, level int)");
    create(&space, 400, |n| {
        format!(
            "CREATE TABLE reading_{n} () INHERITS (reading); INSERT INTO reading_{n} VALUES ('2026-01-01', {n})"
        )
    });
    create(&space, 150, |n| {
        format!(
            "CREATE SCHEMA tenant_{n}; CREATE TABLE tenant_{n}.ticket AS SELECT 1 id, 'open' stage"
        )
    });
    let text = schema(&space, &[]);
    assert!(text.len() <= 8192, "{}", text.len());
    assert_has(
        &text,
        &[
            "{USA 150, Canada 100",
            "reading 400 rows",
            "400 tables inheriting from it",
            "tenant_0.ticket and 149 like it, 150 rows in all",
            "121 empty",
        ],
    );
}

#[test]
fn wide_tables_without_keys_each_keep_their_key_and_joins() {
    let space = Workspace::new();
    create(&space, 23, |n| {
        let filler = String::from_iter(
            (0..40).map(|c| format!(", n * {c} AS measure_{}", word(n * 40 + c))),
        );
        format!(
            "CREATE TABLE {0} AS SELECT n AS {0}_id {filler}, 1 + n % 20 AS {1}_id, 'st' || n % 2 AS status FROM generate_series(1, 50) n",
            word(n + 1000),
            word((n + 1) % 23 + 1000),
        )
    });
    let text = schema(&space, &[]);
    assert!(text.len() <= 8192, "{}", text.len());
    for fact in ["one per (", "_id⇢"] {
        assert_eq!(text.matches(fact).count(), 23, "{fact} in {text}");
    }
}

#[test]
fn a_large_database_is_a_map_with_its_central_tables_described_and_its_bookkeeping_last() {
    let space = Workspace::new();
    space.sql().execute(
        "CREATE TABLE app_migrations AS SELECT generate_series(1, 5000) AS id;
         CREATE TABLE zone (id int PRIMARY KEY, depth int); INSERT INTO zone VALUES (1, 1)",
    );
    create(&space, 180, |n| {
        let name = format!("thing{}", word(n));
        format!(
            "CREATE TABLE {name} (id int PRIMARY KEY, zone_id int REFERENCES zone, {name}_size int);
             INSERT INTO {name} SELECT generate_series(1, 9), 1"
        )
    });
    let text = schema(&space, &[]);
    assert!(text.len() <= 8192, "{}", text.len());
    assert_has(&text, &["\nzone 1 row, one per (id): id", "depth", ", app_migrations"]);
    assert_lacks(&text, &["\napp_migrations"]);
    (0..180).for_each(|n| assert_has(&text, &[&format!("thing{}", word(n))]));
}

#[test]
fn two_thousand_tables_fit_and_the_cut_is_said() {
    let space = shop();
    create(&space, 2000, |n| format!("CREATE TABLE log_{0} AS SELECT 1 AS {0}", word(n + 1000)));
    let text = schema(&space, &[]);
    assert!(text.len() <= 8192, "{}", text.len());
    assert_has(
        &text,
        &["2003 tables", "invoice 300 rows", "by name only", "ctxd-skill schema NAME"],
    );
    assert!(schema(&space, &["--max-bytes", "1KiB"]).len() <= 1024);
    assert_eq!(schema(&space, &["--max-bytes", "0", "--no-values"]).lines().count(), 2004);
    assert_has(&schema(&space, &["invoice"]), &["USA"]);
}

#[test]
fn tables_that_come_and_go_cost_only_themselves() {
    let space = shop();
    let done = AtomicBool::new(false);
    let runs = thread::scope(|scope| {
        scope.spawn(|| {
            let sql = space.sql();
            while !done.load(Ordering::Relaxed) {
                sql.execute("CREATE TABLE brief (id int PRIMARY KEY, name text); CREATE INDEX ON brief (lower(name)); INSERT INTO brief VALUES (1, 'a')");
                sql.execute("DROP TABLE brief");
            }
        });
        let runs = Vec::from_iter((0..25).map(|_| space.run(&["schema", "--budget", "60s"])));
        done.store(true, Ordering::Relaxed);
        runs
    });
    runs.into_iter().for_each(|ran| assert_has(&ran.ok().stdout, &["invoice 300 rows"]));
}

#[test]
fn a_locked_table_is_named_and_holds_up_nothing() {
    let space = shop();
    space.sql().execute(
        "CREATE INDEX ON invoice (lower(billing_country));
         CREATE TABLE event (day date) PARTITION BY RANGE (day); CREATE TABLE event_all PARTITION OF event DEFAULT;
         INSERT INTO event VALUES ('2026-01-01')",
    );
    let migration = space.sql();
    migration.execute("BEGIN; LOCK invoice, event");
    assert_has(
        &schema(&space, &[]),
        &["billing_country text,", "{Chile 200}", "(locked by another session): event, invoice"],
    );
}

#[test]
fn comments_are_shown_and_one_that_cannot_be_decoded_costs_only_itself() {
    let space = Workspace::with_database_options("ENCODING 'WIN1251' LOCALE 'C'");
    let long = format!("{}in cents", "as the till rang it up, ".repeat(20));
    space.sql().execute(&format!(
        r"CREATE TABLE sale AS SELECT 1 id, 2 amount; COMMENT ON COLUMN sale.amount IS '{long}';
          COMMENT ON COLUMN sale.id IS E'lost\x98'; COMMENT ON SCHEMA public IS 'The tills';
          COMMENT ON DATABASE {} IS 'A copy of last night'",
        space.database_name()
    ));
    let text = schema(&space, &[]);
    assert_has(&text, &[&long, "The tills", "A copy of last night", "1 comment left out"]);
    assert_lacks(&text, &["lost"]);
}
