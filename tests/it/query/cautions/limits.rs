//! What checks may cost, and what they say when they cannot finish.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::{cautioned, codes, query, shop};
use crate::connections::cluster::Cluster;
use crate::support::Workspace;

/// Takes `seconds` once in each query that calls it, and passes for a function that may be run again.
const SLOW: &str = "CREATE FUNCTION slow(seconds float) RETURNS bool STABLE LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_sleep(seconds); RETURN true; END'";

fn unchecked(result: &Value) -> Value {
    let each = result["unchecked"].as_array().unwrap().iter();
    each.map(|it| json!([it["code"], it["reason"]])).collect()
}

#[test]
fn a_rerun_that_cannot_finish_is_said_and_checks_all_finishes_it() {
    let space = shop();
    space.sql().execute(SLOW);
    let sql = "SELECT sum(cost), (SELECT slow(1.2)) FROM meter";
    let result = query(&space, sql, &["--json"]).ok().json();
    assert_eq!(json!([codes(&result), unchecked(&result)]), json!([[], [["float_sum", "time"]]]));
    let result = query(&space, sql, &["--json", "--checks", "all"]).ok().json();
    assert_eq!(json!([codes(&result), unchecked(&result)]), json!([["float_sum"], []]));
}

#[test]
fn without_time_for_the_rerun_a_witness_is_still_a_caution() {
    let space = shop();
    space.sql().execute(SLOW);
    let sql = "SELECT count(*), (SELECT slow(1.2)) FROM sale WHERE state <> 'void'";
    cautioned(&space, sql, &[], "null_left_out: some rows would differ");
}

#[test]
fn a_slow_statement_leaves_the_next_its_caution() {
    let space = shop();
    space.sql().execute(SLOW);
    let slow = "SELECT count(*) FROM sale WHERE (SELECT slow(1.2)) AND units <> 9 AND returned <> 9 AND amount <> 9";
    let sql = format!("{slow}; SELECT count(*) FROM tag WHERE label = 'red'");
    cautioned(&space, &sql, &[], "other_spellings: 3 as written; 4");
}

#[test]
fn a_sample_that_shows_nothing_is_said() {
    let space = Workspace::new();
    space.sql().execute("CREATE TABLE big AS SELECT 'k' || n % 3 AS kind FROM generate_series(1, 310000) n; ANALYZE");
    let sql = "SELECT count(*) FROM big WHERE kind = 'k1'";
    cautioned(
        &space,
        sql,
        &[],
        "unchecked: other_spellings (only a sample was read); --checks all",
    );
    assert_eq!(
        query(&space, sql, &["--json", "--checks", "all"]).ok().json()["unchecked"],
        json!([])
    );
}

#[test]
fn a_login_with_column_grants_gets_the_caution_or_is_told() {
    let (cluster, space) = (Cluster::start(), Workspace::without_database());
    cluster.sql().execute(include_str!("shop.sql"));
    cluster.sql().execute(
        "CREATE ROLE clerk LOGIN; GRANT SELECT (state) ON sale TO clerk;
         GRANT SELECT (tail, seats) ON plane TO clerk; GRANT SELECT (tail) ON flight TO clerk",
    );
    let flags = ["-d", &format!("{}?user=clerk", cluster.url()), "--json", "--checks", "all"];
    let result =
        query(&space, "SELECT count(*) FROM sale WHERE state <> 'void'", &flags).ok().json();
    assert_eq!(codes(&result), ["null_left_out"]);
    let result =
        query(&space, "SELECT sum(seats) FROM plane JOIN flight USING (tail)", &flags).ok().json();
    assert_eq!(unchecked(&result), json!([["fan_out", "failed"]]));
}

#[test]
fn checks_read_only_the_partitions_that_the_statement_does() {
    let space = Workspace::new();
    space.sql().execute(
        "CREATE TABLE ev (day int, kind text, at timestamp) PARTITION BY LIST (day);
         CREATE TABLE by_kind (LIKE ev) PARTITION BY LIST (kind);
         DO $$BEGIN FOR d IN 0..69 LOOP
           EXECUTE format('CREATE TABLE ev_%s PARTITION OF ev FOR VALUES IN (%1$s)', d);
           EXECUTE format('CREATE TABLE kind_%s PARTITION OF by_kind FOR VALUES IN (''k%1$s'')', d);
         END LOOP; END$$;
         INSERT INTO ev VALUES (7, 'k2', '2026-01-01 09:00'), (7, 'K2', '2026-01-01 09:00'), (7, NULL, NULL)",
    );
    // A check that touched these would wait for them.
    let migration = space.sql();
    migration.execute("BEGIN; LOCK ev_8, kind_8");
    let flags = ["--json", "--checks", "all", "--timeout", "30s"];
    for (filter, code) in [
        ("kind = 'k2'", "other_spellings"),
        ("kind = 'k9'", "no_such_value"),
        ("kind NOT LIKE 'x'", "null_left_out"),
        ("at <= '2026-01-01'", "day_boundary"),
    ] {
        let result =
            query(&space, &format!("SELECT count(*) FROM ev WHERE day = 7 AND {filter}"), &flags)
                .ok()
                .json();
        assert_eq!(json!([codes(&result), unchecked(&result)]), json!([[code], []]));
    }
    let result =
        query(&space, "SELECT count(*) FROM by_kind WHERE kind = 'k7'", &flags).ok().json();
    assert_eq!(unchecked(&result), json!([["other_spellings", "locks"]]));
}

#[test]
fn concurrent_writes_and_parallel_float_sums_raise_no_caution() {
    let space = Workspace::new();
    space.sql().execute(&format!(
        "CREATE TABLE reading (grp int, state text, x float8) WITH (parallel_workers = 2);
         INSERT INTO reading SELECT n % 40, 'ok', sqrt(n) FROM generate_series(1, 40000) n;
         INSERT INTO reading VALUES (0, NULL, NULL); ANALYZE;
         ALTER DATABASE {0} SET parallel_setup_cost = 0; ALTER DATABASE {0} SET parallel_tuple_cost = 0",
        space.database_name()
    ));
    // The row with NULLs is a witness, so both readings run, and it adds to neither sum.
    let sql = "SELECT grp, count(x), sum(x) FROM reading WHERE state <> 'void' GROUP BY 1";
    let done = AtomicBool::new(false);
    let results: Vec<Value> = std::thread::scope(|scope| {
        scope.spawn(|| {
            let writer = space.sql();
            while !done.load(Ordering::Relaxed) {
                writer.execute("INSERT INTO reading SELECT 1, 'ok', random() FROM pg_sleep(0.002)");
            }
        });
        let runs = (0..10).map(|_| query(&space, sql, &["--json", "--checks", "all"]));
        let runs = Vec::from_iter(runs);
        done.store(true, Ordering::Relaxed);
        runs.into_iter().map(|ran| ran.ok().json()).collect()
    });
    assert!(results.windows(2).any(|pair| pair[0]["rows"] != pair[1]["rows"]));
    for result in results {
        assert_eq!(json!([result["cautions"], result["unchecked"]]), json!([[], []]));
    }
}
