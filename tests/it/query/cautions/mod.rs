//! Results that are wrong and say so, and their corrected twins, which say nothing.

mod cases;
mod fan_out;
mod limits;
mod readings;

use serde_json::{Value, json};

use super::query;
use crate::connections::cluster::Cluster;
use crate::support::{Ran, Workspace, eventually};

const VARIABLES: &[&str] =
    &["-v", "least=1", "-v", "paid=paid", "-v", "statuses={Open}", "-v", "day=2026-01-31"];

/// No check then depends on how busy the machine is.
const THOROUGH: &[&str] = &["--checks", "all"];

fn store() -> Workspace {
    let space = Workspace::new();
    space.sql().execute(include_str!("store.sql"));
    space
}

fn shop() -> Workspace {
    let space = Workspace::new();
    space.sql().execute(include_str!("shop.sql"));
    space
}

/// The lines that checks have added to a receipt.
fn findings(receipt: &str) -> Vec<String> {
    let is_theirs =
        |line: &&str| ["caution ", "unchecked: ", "note: "].iter().any(|it| line.starts_with(it));
    receipt.lines().filter(is_theirs).map(str::to_owned).collect()
}

fn codes(result: &Value) -> Vec<&str> {
    let cautions = result["cautions"].as_array().unwrap().iter();
    cautions.map(|caution| caution["code"].as_str().unwrap()).collect()
}

/// On a busy machine a probe may run out of time, and then its code goes unchecked.
#[track_caller]
pub fn cautioned(space: &Workspace, sql: &str, flags: &[&str], text: &str) -> Ran {
    let mut ran = None;
    eventually(&format!("{sql} says {text}"), || {
        let ran = ran.insert(query(space, sql, flags).ok());
        ran.stderr.contains(text) || ran.stdout.contains(text)
    });
    ran.unwrap()
}

#[test]
fn each_trap_gets_its_caution_and_its_twin_none_with_keys_and_without() {
    let space = store();
    let flags = [VARIABLES, THOROUGH, &["--json"]].concat();
    for keys in ["SELECT", include_str!("keys.sql")] {
        space.sql().execute(keys);
        for case in include_str!("traps.txt").split("\n\n").skip(1) {
            let [code, trap, twin] = Vec::from_iter(case.lines())[..] else { panic!("{case}") };
            let trapped = query(&space, trap, &flags).ok().json();
            assert_eq!(codes(&trapped), [code], "{trap}");
            let clean = query(&space, twin, &flags).ok().json();
            assert!(codes(&clean).is_empty() && clean["unchecked"] == json!([]), "{twin}: {clean}");
        }
    }
}

#[test]
fn a_caution_gives_its_evidence_and_changes_nothing() {
    let space = store();
    for (sql, evidence) in [
        (
            "SELECT sum(total) FROM orders JOIN line USING (order_id)",
            "caution fan_out: sum(total) counts 600 rows of orders 1,500 times",
        ),
        (
            "SELECT count(*) FROM customer WHERE customer_id NOT IN (SELECT customer_id FROM orders)",
            "0 as written; 50 without the list's NULLs",
        ),
        (
            "SELECT count(*) FROM customer WHERE country = 'USA'",
            "54 as written; 60 with 1 other spelling in customer.country (country IN ('USA', 'usa'))",
        ),
        (
            "SELECT count(*) FROM orders WHERE placed_at <= '2026-01-02'",
            "4 as written; 9 with the whole of 2026-01-02 (placed_at < '2026-01-03')",
        ),
        ("SELECT count(customer_id) / count(*) FROM orders", "0 as written; 0.99 with"),
        ("SELECT price, stock FROM product ORDER BY price LIMIT 3", "LIMIT 3 cut 7 rows tied"),
        ("SELECT count(*) FROM orders where\u{a0}paid", "a no-break space (U+00A0)"),
    ] {
        let rows = space.sql().copy(sql, "");
        cautioned(&space, sql, &[], evidence).prints(&rows);
        cautioned(&space, sql, &["-o", "out.tsv"], evidence);
        assert_eq!(space.read("out.tsv"), rows);
        let report = cautioned(&space, &format!("SELECT 1; {sql}; SELECT 3"), &[], evidence).stdout;
        assert!(report.split("## ").nth(2).unwrap().contains(evidence), "{report}");
        assert!(
            !query(&space, sql, &["--no-checks"]).ok().prints(&rows).stderr.contains("caution")
        );
    }
}

#[test]
fn private_values_show_as_their_shape_and_no_values_shows_none() {
    let space = store();
    let ran =
        cautioned(&space, "SELECT 1 FROM customer WHERE email = 'nobody'", &[], "shaped like");
    assert!(!ran.stderr.contains("example"), "{ran:?}");
    let sql = "SELECT count(*) FROM customer WHERE country = 'Peru'";
    assert!(!cautioned(&space, sql, &["--no-values"], "no_such_value").stderr.contains("Chile"));
    cautioned(&space, sql, &[], "'Chile'");
}

#[test]
fn row_security_is_told_by_query_schema_and_doctor() {
    let (cluster, space) = (Cluster::start(), Workspace::without_database());
    cluster.sql().execute(
        "CREATE ROLE clerk LOGIN; CREATE ROLE keeper;
         CREATE TABLE half AS SELECT n, n % 2 AS side FROM generate_series(1, 300) n;
         CREATE TABLE shut AS TABLE half; CREATE TABLE free AS TABLE half;
         ALTER TABLE half ENABLE ROW LEVEL SECURITY; ALTER TABLE shut ENABLE ROW LEVEL SECURITY;
         CREATE POLICY odd ON half USING (side = 1);
         CREATE VIEW through AS TABLE half; ALTER VIEW through OWNER TO keeper;
         GRANT SELECT ON ALL TABLES IN SCHEMA public TO clerk, keeper; ANALYZE",
    );
    let clerk = ["-d", &format!("{}?user=clerk", cluster.url())];
    let ran = cautioned(&space, "TABLE half", &clerk, "150 of about 300 rows are visible");
    assert!(!ran.says("policy odd").stderr.contains("complete"));
    query(&space, "SELECT count(*) FROM shut", &clerk).ok().prints("0\n").says("row_security");
    query(&space, "SELECT count(*) FROM through", &clerk).ok().says("row_security");
    query(&space, "TABLE free", &clerk).ok().says("300 rows, complete");
    query(&space, "TABLE half", &["-d", &cluster.url()]).ok().says("300 rows, complete");

    let profile = space.run(&[&["schema"], &clerk[..]].concat()).ok().stdout;
    assert_eq!(profile.matches("! row security limits this login").count(), 3, "{profile}");
    let checks = space.run(&[&["doctor"], &clerk[..]].concat()).ok().stdout;
    assert!(checks.contains("row security") && checks.contains("half"), "{checks}");
}

#[test]
fn a_probe_never_repeats_a_volatile_function_and_its_failure_fails_nothing() {
    let space = store();
    space.sql().execute(
        "CREATE FUNCTION noisy(n int) RETURNS int VOLATILE LANGUAGE plpgsql AS 'BEGIN RETURN n; END'",
    );
    let fan_out = "SELECT sum(total) FROM orders JOIN line USING (order_id) WHERE";
    cautioned(&space, &format!("{fan_out} abs(quantity) > 0"), &[], "fan_out");
    query(&space, &format!("{fan_out} noisy(quantity) > 0"), &[])
        .says("unchecked: fan_out (the query is volatile");
    for sql in [
        &format!("{fan_out} noisy(quantity) > 0"),
        // Only a probe would reach the row that divides by zero.
        "SELECT count(*) FROM product WHERE stock < 0 AND stock NOT IN (SELECT 1 / (3 - quantity) FROM line)",
    ] {
        let ran = query(&space, sql, &[]).ok().prints(&space.sql().copy(sql, ""));
        assert!(!ran.stderr.contains("caution") && !ran.stderr.contains("error"), "{ran:?}");
    }
}

#[test]
fn a_slow_query_says_so() {
    let space = store();
    query(&space, "SELECT pg_sleep(5.1), count(*) FROM line", &[])
        .ok()
        .says("caution slow: the query took");
}

#[test]
fn a_limit_is_reported_however_it_is_written() {
    let space = store();
    for limit in [
        "LIMIT 200",
        "LIMIT (200)",
        "LIMIT 2*100",
        "LIMIT '200'",
        "LIMIT :n",
        "FETCH FIRST 200 ROWS ONLY",
    ] {
        let ran = query(&space, &format!("SELECT * FROM line {limit}"), &["-v", "n=200"]).ok();
        assert!(!ran.says("equal to the query's LIMIT").stderr.contains("complete"), "{limit}");
    }
    query(&space, "SELECT * FROM line LIMIT 2*1000", &[]).ok().says("1500 rows, complete");
}

#[test]
fn warnings_come_before_notices_and_the_rest_are_counted() {
    let space = Workspace::new();
    space.sql().execute(
        "CREATE FUNCTION chatty() RETURNS int LANGUAGE plpgsql AS $$BEGIN
           FOR n IN 1..20 LOOP RAISE NOTICE 'step %', n; END LOOP; RAISE WARNING 'rates are stale'; RETURN 1;
         END$$",
    );
    let said = query(&space, "SELECT chatty()", &[]).ok().says(" more").stderr;
    assert!(said.find("rates are stale").unwrap() < said.find("step 1").unwrap(), "{said}");
}
