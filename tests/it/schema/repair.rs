//! Errors and empty results that say what to write instead.

use super::{assert_lacks, shop};
use crate::query::cautions::cautioned;

#[test]
fn a_wrong_name_is_answered_with_the_nearest_real_ones() {
    let space = shop();
    let ran = space.run(&["query", "select country from invoice"]).exits(1);
    let expected = format!(
        "error 42703: column \"country\" does not exist (db {})\n  select country from invoice\n         ^\n\
         hint: did you mean invoice.billing_country or customer.country?\n",
        space.database_name()
    );
    assert_eq!(ran.stderr, expected);

    for (sql, advice) in [
        ("SELECT 'é', i.totl FROM invoice i", "hint: did you mean i.total?"),
        (
            "SELECT i.email FROM invoice i JOIN customer c ON c.id = customer_id",
            "hint: did you mean c.email?",
        ),
        (r#"SELECT UnitPrice FROM archive."Order Line" l"#, r#"hint: did you mean l."UnitPrice"?"#),
        ("SELECT zzz FROM customer", "customer has: id, email, country, api_token"),
        ("SELECT id FROM invoice i, customer", "did you mean i.id or customer.id?"),
        (r#"SELECT 1 FROM invoice WHERE billing_country = "USA""#, "for text write 'USA'"),
        ("SELECT total * 2 AS twice FROM invoice WHERE twice > 1", "repeat its expression"),
        ("SELECT total FROM (SELECT id FROM invoice) s", "invoice.total is not in reach"),
        ("SELECT 1 FROM invoice JOIN customer USING (customer_id)", "customer has: id, email"),
        ("TABLE invoices", "did you mean invoice?"),
        (r#"TABLE "Invoice""#, "did you mean invoice?"),
        ("TABLE archive.invoice", "did you mean invoice?"),
        ("EXPLAIN SELECT 1 FROM customer, order_line", r#"did you mean archive."Order Line"?"#),
        ("WITH recent AS (SELECT 1) TABLE recnt", "did you mean recent?"),
        ("TABLE pg_stat_activty", "did you mean pg_stat_activity"),
        ("TABLE zzz", "tables: customer, invoice, archive."),
        ("SELECT x.id FROM invoice i", "a name that FROM gives: i"),
        ("SELECT lenght('a')", "did you mean length()"),
        ("SELECT tax(1)", "did you mean archive.tax()?"),
        ("SELECT sum(totl) AS totl FROM invoice", "hint: did you mean invoice.total?"),
        (
            "SELECT country FROM customer UNION SELECT country FROM invoice",
            "or use invoice.billing_country",
        ),
        ("SELECT month(now())", "extract(month FROM time)"),
        ("SELECT ifnull(1, 2)", "coalesce(a, b)"),
        ("SELECT round(1.5::float8, 1)", "round(numeric, integer)"),
        (
            "SELECT 1 FROM invoice WHERE state = 'Paid'",
            "state is one of: 'open', 'paid', 'void'\nhint: did you mean 'paid'?",
        ),
    ] {
        space.run(&["query", sql]).exits(1).says(advice);
    }
}

#[test]
fn the_servers_own_detail_and_hint_are_kept() {
    let space = shop();
    space.run(&["query", "SELECT '{1'::json"]).exits(1).says("detail: ");
    let ran =
        space.run(&["query", "--json", "SELECT totl FROM invoice"]).exits(1).says("server hint: ");
    assert_eq!(ran.json()["error"]["hint"], "did you mean invoice.total?");
    assert_eq!(ran.json()["error"]["position"], 8);

    // The unknown name is in the function's SQL, so nothing in the user's is to blame.
    space.sql().execute(
        "CREATE FUNCTION broken() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN totl; END'",
    );
    let ran = space.run(&["query", "SELECT broken() FROM invoice"]).exits(1);
    assert!(!ran.stderr.contains("did you mean"), "{ran:?}");
}

#[test]
fn no_rows_from_a_value_that_is_not_there_shows_those_that_are() {
    let space = shop();
    let seen = "is not among the values seen in invoice.billing_country:";
    for step in ["SELECT", "ANALYZE"] {
        space.sql().execute(step);
        let sql = "SELECT id FROM invoice WHERE billing_country = 'United States'";
        cautioned(
            &space,
            sql,
            &[],
            &format!("'United States' {seen} 'USA', 'Canada', 'Korea, South'"),
        )
        .prints("");
    }
    let joined = "SELECT 1 FROM customer c JOIN invoice i ON i.customer_id = c.id WHERE i.billing_country IN ($1, 'x')";
    cautioned(&space, joined, &["-p", "canada"], &format!("{seen} 'Canada', 'USA'"));

    cautioned(&space, "SELECT 1 FROM invoice WHERE 'void' = state", &[], "state: 'paid'");

    let private = "SELECT 1 FROM customer WHERE api_token = 'x' OR email = 'y'";
    assert_lacks(&cautioned(&space, private, &[], "shaped like").stderr, &["hunter2", "example"]);

    for blameless in [
        "SELECT 1 FROM invoice WHERE billing_country = 'USA' AND total < 0",
        "SELECT 1 FROM invoice WHERE billing_country = 'US' || 'A' AND id = 0",
        "SELECT 1 FROM invoice WHERE lower(billing_country) = 'usa' AND false",
    ] {
        let ran = space.run(&["query", blameless]).ok();
        assert!(!ran.stderr.contains("not among"), "{ran:?}");
    }
}

#[test]
fn a_timeout_names_the_costly_step_or_the_lock() {
    let space = shop();
    let timed = |sql: &str| space.run(&["query", sql, "-p", "0", "--timeout", "1s"]).exits(4);
    timed("SELECT count(*) FROM invoice a, invoice b, invoice c, invoice d WHERE a.id > $1")
        .says("plan: most of the work is ")
        .says(" on invoice")
        .says("--timeout");

    let migration = space.sql();
    migration.execute("BEGIN; LOCK invoice");
    let pid = migration.value("SELECT pg_backend_pid()");
    timed("SELECT 1 FROM invoice WHERE id > $1")
        .says(&format!("for a lock on invoice, held by process {pid}"));
}
